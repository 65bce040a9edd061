// One process's use of a database file, from ATTACH to DETACH.
//
// SQLite's POSIX locks all vanish when any thread of the process closes any descriptor of the file, as a handler does by
// copying the project. So nothing here rests on them. Locks of our own (see `FileSet`) keep writers apart, keep
// checkpoints from readers, and tell every other SQLite that the log and its index are in use.
//
// Before each checkpoint, and each read or write that does not closely follow a write, the file is checked to be the one that was opened. A write that slips
// past a replacement goes only to the old log, which is never applied to the new file.

import { rmSync, writeFileSync } from 'node:fs';
import { warn } from '../../../engine/listener.js';
import { messageOf } from '../../../errors.js';
import { Checkpoints, stampPage } from './checkpoints.js';
import { isDamage } from './errors.js';
import { FileSet, replacedName } from './file-set.js';
import { atomically, type Connection, type Format, storedVersion } from './format.js';
import { waitFor } from './lock.js';
import type { StampKind } from './stamps.js';

/** Reads and writes this close after a write share its check, which costs a tenth of a commit on a fast disk. */
const BURST_MS = 10;

export class Attachment {
  /** The format that the file had when it was opened. */
  readonly version: number;
  readonly #connection: Connection;
  readonly #files: FileSet;
  readonly #checkpoints: Checkpoints;
  /** The file itself, without its log, when it was last verified. */
  #verified: { page?: number; kind?: StampKind; mark: string; dataVersion: number } | undefined;
  #loss: Error | undefined;
  #burstEnds = 0;
  #isVerified = false;
  #isAttached = false;
  #isClosed = false;

  constructor(connection: Connection, path: string, format: Format) {
    const files = new FileSet(path);
    this.#connection = connection;
    this.#files = files;
    this.#checkpoints = new Checkpoints(connection, files, () => {
      this.#verify();
      // The checkpoint is about to change the file, perhaps too soon for its time to show it.
      this.#isVerified = false;
    });
    try {
      this.version = files.opening.hold(files.isWritable ? 'exclusive' : 'shared', () => this.#attach(format));
    } catch (thrown) {
      this.#detach({ mayMerge: !this.#loss });
      throw thrown;
    }
  }

  get isWritable(): boolean {
    return this.#files.isWritable;
  }

  /** The file was replaced, overwritten or deleted. */
  get isLost(): boolean {
    return this.#loss !== undefined;
  }

  get isInBurst(): boolean {
    return !this.#loss && performance.now() < this.#burstEnds;
  }

  /** The log has been deleted. What it held is safe once this has been closed, and the file may be attached again. */
  get needsReopening(): boolean {
    return !this.#loss && !this.isInBurst && this.#files.isLogDeleted;
  }

  read<Result>(action: () => Result): Result {
    return this.isInBurst ? this.#files.reading.hold('shared', action) : this.#guarded('reading', action);
  }

  /** Only while `isInBurst`. */
  writeAgain<Result>(work: () => Result): Result {
    return this.#files.writing.hold('exclusive', () => atomically(this.#connection, 'BEGIN IMMEDIATE', work));
  }

  write<Result>(work: () => Result): Result {
    if (!this.isWritable) throw new Error('attempt to write a readonly database');
    return this.#guarded('writing', () => {
      this.#checkpoints.beforeWrite(this.#verified?.kind);
      this.#burstEnds = performance.now() + BURST_MS;
      return atomically(this.#connection, 'BEGIN IMMEDIATE', work);
    });
  }

  /** For a transaction that the caller begins and ends. Gives a function that lets other writers in again. */
  lockForWriting(): () => void {
    this.write(() => {});
    this.#files.writing.take('exclusive');
    return () => this.#files.writing.release();
  }

  shrink(): boolean {
    this.#burstEnds = 0;
    return this.#guarded('writing', () => this.#checkpoints.shrink());
  }

  /** The last process to close the file leaves it whole, with no log. */
  close(): void {
    if (this.#isClosed) return;
    const files = this.#files;
    let mayMerge = false;
    try {
      this.#connection.rollBack();
      if (files.isWritable) files.opening.take('exclusive');
      this.#guarded('reading', () => this.#verify());
      if (!files.isWritable) return;
      if (files.isLogDeleted) this.#guarded('writing', () => this.#rescueLog());
      else if (files.isAlone) {
        this.#checkpoints.beforeLastClose();
        mayMerge = true;
      }
    } catch {
      // On a full disk, say, the log stays beside the file, where the next process finds it.
    } finally {
      this.#detach({ mayMerge });
    }
  }

  #attach(format: Format): number {
    const [connection, files] = [this.#connection, this.#files];
    files.keepingLog.take('shared');
    return files.reading.hold('shared', () => {
      files.clearWay();
      const hadLog = files.hasLog;
      try {
        connection.get('ATTACH ? AS store', files.path);
      } catch (thrown) {
        if (!hadLog && isDamage(thrown)) files.removeLog();
        throw thrown;
      }
      this.#isAttached = true;
      connection.exec('PRAGMA store.synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA wal_autocheckpoint = 0');
      const version = atomically(connection, 'BEGIN', () => storedVersion(connection, files.path, format));
      if (files.isWritable && !files.header().usesLog) this.#useLog();
      const page = stampPage(connection);
      files.join();
      if (!hadLog && files.stamp(page)?.kind === 'continued')
        warn(
          `${files.path} seems to be a copy without its -wal file, so it may lack the latest writes: use "remand backup"`,
        );
      this.#verify();
      return version;
    });
  }

  #useLog(): void {
    // A commit writes whole pages, and most commits change a few short rows in each of several.
    this.#connection.exec('PRAGMA store.page_size = 1024');
    this.#files.keepingLog.release();
    // Only a file that is made with `auto_vacuum` can give pages back without being written anew.
    // Changing the journal mode does not wait for other programs that are reading the file.
    waitFor(() => {
      try {
        this.#connection.exec('PRAGMA store.auto_vacuum = INCREMENTAL; PRAGMA store.journal_mode = WAL');
        return true;
      } catch (thrown) {
        if (/locked/.test(messageOf(thrown))) return false;
        throw thrown;
      }
    });
    this.#files.keepingLog.take('shared');
  }

  #guarded<Result>(purpose: 'reading' | 'writing', action: () => Result): Result {
    if (this.#loss) throw this.#loss;
    try {
      return this.#files[purpose].hold(purpose === 'reading' ? 'shared' : 'exclusive', () => {
        const change = this.#files.look();
        if (change === 'replaced') this.#lose('replaced or deleted', this.#saveCopy());
        if (change === 'written' || !this.#isVerified) this.#verify();
        return action();
      });
    } finally {
      if (this.#loss) this.#detach({ mayMerge: false });
    }
  }

  #verify(): void {
    const [files, last] = [this.#files, this.#verified];
    const markAt = (page: number | undefined): string => JSON.stringify([files.stamp(page)?.id, files.header()]);
    this.#isVerified = false;
    if (files.isLogForeign) this.#lose('overwritten');
    // With no log to compare it to, the file is another if it has changed though SQLite has seen nobody write.
    if (last && files.isLogEmpty && markAt(last.page) !== last.mark && !this.#wasWrittenSince(last.dataVersion))
      this.#lose('overwritten');
    const page = stampPage(this.#connection);
    this.#verified = {
      page,
      kind: files.stamp(page)?.kind,
      mark: markAt(page),
      dataVersion: dataVersion(this.#connection),
    };
    this.#isVerified = true;
  }

  #wasWrittenSince(version: number): boolean {
    try {
      return dataVersion(this.#connection) !== version;
    } catch {
      return false;
    }
  }

  #rescueLog(): void {
    if (!this.#checkpoints.mergeLog()) this.#lose('parted from its -wal file', this.#saveCopy());
  }

  /** This process may have the only descriptors that are left of the old file. */
  #saveCopy(): string | undefined {
    const copy = replacedName(this.#files.path);
    try {
      if (this.#files.isLogForeign) return undefined;
      copyAttached(this.#connection, copy);
      return copy;
    } catch {
      // Most often the whole folder has been deleted.
      return undefined;
    }
  }

  /** What the process knows of its runs is true of the old file only, so it never goes on with the new one. */
  #lose(how: string, copy?: string): never {
    const kept = copy === undefined ? '' : `. What it held is kept in ${copy}`;
    this.#loss = new Error(`it was ${how} while this process had it open, so the process must be restarted${kept}`);
    warn(`${this.#files.path}: ${this.#loss.message}`);
    throw this.#loss;
  }

  #detach({ mayMerge }: { mayMerge: boolean }): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    if (mayMerge) this.#files.allowMerge();
    try {
      if (this.#isAttached) this.#connection.exec('DETACH store');
    } finally {
      this.#files.close();
    }
  }
}

/** Changes when another connection has written. */
export function dataVersion(connection: Pick<Connection, 'get'>): number {
  return connection.get<{ data_version: number }>('PRAGMA store.data_version')?.data_version ?? Number.NaN;
}

/** Writes the attached database, as of one moment, to a new file that is closed to other users. */
export function copyAttached(connection: Connection, path: string): void {
  writeFileSync(path, '', { flag: 'wx', mode: 0o600 });
  try {
    connection.get('VACUUM store INTO ?', path);
  } catch (thrown) {
    rmSync(path, { force: true });
    throw thrown;
  }
}
