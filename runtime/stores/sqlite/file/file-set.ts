import {
  chmodSync,
  closeSync,
  constants,
  existsSync,
  fstatSync,
  mkdirSync,
  openSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { warn } from '../../../engine/listener.js';
import { foreignError, isNotWritable } from './errors.js';
import { Lock } from './lock.js';
import { type FileHeader, isForeignLog, readHeader, readStamp, type Stamp } from './stamps.js';

const OWNER_WRITES = 0o200;

// SQLite locks these bytes to say that it has the file, and the log's index, open.
const SQLITE_SHARED = { start: 0x4000_0002, length: 510 };
const SQLITE_INDEX_IN_USE = 128;
/** Bytes that SQLite never locks. Every release of Remand must agree on them. */
const OWN_LOCKS = 0x4000_1000;

/** A database file, its write-ahead log and the log's index, as descriptors of our own beside SQLite's. */
export class FileSet {
  readonly path: string;
  readonly isWritable: boolean;
  /** Held while the files are opened or closed. */
  readonly opening: Lock;
  /** Held through each write. */
  readonly writing: Lock;
  /** Shared through each read, and taken whole for a checkpoint. */
  readonly reading: Lock;
  /** While anyone has this, no SQLite that closes the file merges or deletes the log. */
  readonly keepingLog: Lock;
  readonly #using: Lock;
  readonly #realPath: string;
  readonly #file: number;
  #log: number | undefined;
  #index: number | undefined;
  #usingIndex: Lock | undefined;
  #seen: { ino: number; dev: number; size?: number; mtimeMs?: number };

  constructor(path: string) {
    // Runs hold people's data, so a folder made for them is closed to other users.
    mkdirSync(dirname(path), { recursive: true, mode: 0o770 });
    const found = statSync(path, { throwIfNoEntry: false });
    // SQLite takes a file of one byte for an empty one, and would write over it.
    if (found?.isFile() && found.size === 1) throw foreignError(path, new Error('it has one byte'));
    try {
      this.#file = openSync(path, constants.O_RDWR | constants.O_CREAT, 0o644);
      this.isWritable = true;
    } catch (thrown) {
      if (!found?.isFile() || !isNotWritable(thrown)) throw thrown;
      this.#file = openSync(path, 'r');
      this.isWritable = false;
    }
    const { ino, dev } = fstatSync(this.#file);
    this.#seen = { ino, dev };
    this.path = path;
    this.#realPath = realpathSync(path);
    this.opening = new Lock(this.#file, OWN_LOCKS);
    this.writing = new Lock(this.#file, OWN_LOCKS + 2);
    this.reading = new Lock(this.#file, OWN_LOCKS + 4);
    this.#using = new Lock(this.#file, OWN_LOCKS + 6);
    this.keepingLog = new Lock(this.#file, SQLITE_SHARED.start, SQLITE_SHARED.length);
  }

  get isAlone(): boolean {
    return !this.#using.isHeldByAnother();
  }

  get hasLog(): boolean {
    return existsSync(`${this.#realPath}-wal`);
  }

  get isLogEmpty(): boolean {
    return this.#log === undefined || fstatSync(this.#log).size === 0;
  }

  get isLogDeleted(): boolean {
    // Asking for the log's own status would make Linux keep finer times for it, and each commit a fifth slower.
    return this.#index !== undefined && (!this.hasLog || fstatSync(this.#index).nlink === 0);
  }

  get isLogForeign(): boolean {
    return this.#log !== undefined && isForeignLog(this.#log, this.#file);
  }

  header(): FileHeader {
    return readHeader(this.#file);
  }

  stamp(page: number | undefined): Stamp | undefined {
    return page === undefined ? undefined : readStamp(this.#file, page);
  }

  /** What has happened to the file since the last look. A checkpoint, too, writes to it. */
  look(): 'same' | 'written' | 'replaced' {
    const [seen, now] = [this.#seen, statSync(this.path, { throwIfNoEntry: false })];
    if (now?.ino !== seen.ino || now.dev !== seen.dev) return 'replaced';
    this.#seen = now;
    return now.mtimeMs === seen.mtimeMs && now.size === seen.size ? 'same' : 'written';
  }

  /** Before SQLite opens the file: leaves no log or index beside it that is another file's. */
  clearWay(): void {
    const [log, index] = [`${this.#realPath}-wal`, `${this.#realPath}-shm`];
    const [hasIndex, hasLog] = [existsSync(index), existsSync(log)];
    const isStale = hasLog && this.#isStale(log);
    if (!this.isAlone && (isStale || (this.header().usesLog && !(hasLog && hasIndex)))) {
      const what = isStale ? 'it was overwritten' : 'its -wal or -shm file was removed';
      throw new Error(`${what} while another process had it open: stop that process first`);
    }
    if (hasIndex && (isStale || !hasLog)) rmSync(index, { force: true });
    if (isStale) {
      const kept = `${replacedName(this.#realPath)}-wal`;
      renameSync(log, kept);
      warn(
        `${this.path} was replaced or deleted. The last writes to the old file do not apply, and are kept in ${kept}`,
      );
    }
    if (this.isWritable) for (const path of [log, index]) this.#makeWritable(path);
  }

  /** SQLite makes a log even for a file that it then cannot open. */
  removeLog(): void {
    for (const suffix of ['-shm', '-wal']) rmSync(this.#realPath + suffix, { force: true });
  }

  /** After SQLite has opened the file, and made its log and index. */
  join(): void {
    this.#using.take('shared');
    if (!this.header().usesLog) return;
    this.#log = openSync(`${this.#realPath}-wal`, 'r');
    this.#index = openSync(`${this.#realPath}-shm`, 'r');
    this.#usingIndex = new Lock(this.#index, SQLITE_INDEX_IN_USE);
    this.#usingIndex.take('shared');
  }

  /** Lets SQLite merge and delete the log as it closes the file, unless another process is using it. */
  allowMerge(): void {
    this.#usingIndex?.release();
    this.keepingLog.release();
  }

  /** Gives up every lock. `opening` goes last, so that the next process to get it does not count this one. */
  close(): void {
    for (const descriptor of [this.#index, this.#log, this.#file]) if (descriptor !== undefined) closeSync(descriptor);
  }

  #isStale(path: string): boolean {
    const log = openSync(path, 'r');
    try {
      // SQLite would delete the log of a file that is empty.
      return fstatSync(this.#file).size === 0 ? fstatSync(log).size > 0 : isForeignLog(log, this.#file);
    } finally {
      closeSync(log);
    }
  }

  /** Reading a read-only database leaves read-only companions, which would keep it so after it has been mended. */
  #makeWritable(path: string): void {
    const companion = statSync(path, { throwIfNoEntry: false });
    if (companion && companion.uid === process.geteuid?.() && !(companion.mode & OWNER_WRITES))
      chmodSync(path, fstatSync(this.#file).mode);
  }
}

/** A name beside a database, for something that was in its place until now. */
export function replacedName(path: string): string {
  return `${path}.replaced-${new Date().toISOString().replaceAll(/[-:.]/g, '')}`;
}
