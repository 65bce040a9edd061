// A backup is a copy of the database of the runs with one more table, which holds the inbox's database as a blob. After
// the last page, where SQLite does not look, comes the SHA-256 of all that is before it.

import { createHash } from 'node:crypto';
import {
  appendFileSync,
  chmodSync,
  closeSync,
  copyFileSync,
  existsSync,
  fsyncSync,
  mkdirSync,
  mkdtempSync,
  openSync,
  readFileSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { messageOf, RemandError } from '../../../errors.js';
import { amendCopy, Database, type Format, IN_MEMORY } from '../database.js';
import { isDamage } from '../file/errors.js';
import { readHeader } from '../file/stamps.js';
import { RUNS_FORMAT } from '../format.js';
import { INBOX_FORMAT } from '../inbox-database.js';
import { isWhole } from './rows.js';

/** The two files of a project. Either may be missing. */
export interface DatabaseFiles {
  readonly runs: string;
  readonly inbox: string;
}

export interface BackupSummary {
  readonly runs: number;
  readonly tokens: number;
  /** Those that are yet to be delivered. */
  readonly webhooks: number;
}

/** Private copies of what a backup holds, in the current formats. A plain copy of `runs.db` has only `runs`. */
export interface OpenedBackup {
  readonly runs: Database;
  readonly inbox?: Database;
  readonly takenAt?: string;
}

const CHECKSUM_BYTES = 32;
const TABLE =
  'DROP TABLE IF EXISTS store.backup; CREATE TABLE store.backup (takenAt TEXT NOT NULL, inbox BLOB NOT NULL) STRICT';

/** `file` appears whole or not at all. Unless `overwrite`, one that exists is left, and this throws `EEXIST`. */
export function writeBackup(source: DatabaseFiles, file: string, overwrite = false): BackupSummary {
  return inScratchFolder(file, (folder) => {
    const [runsCopy, inboxCopy] = [join(folder, 'runs.db'), join(folder, 'inbox.db')];
    const takenAt = new Date().toISOString();
    // The inbox goes first, so that it never says that an event has been announced which the runs lack.
    const [tokens = 0, webhooks = 0] = copy(source.inbox, INBOX_FORMAT, inboxCopy, [
      'tokens WHERE revoked IS NULL AND NOT once',
      'outbox',
    ]);
    const [runs = 0] = copy(source.runs, RUNS_FORMAT, runsCopy, ['runs']);
    amendCopy(runsCopy, TABLE, 'INSERT INTO store.backup VALUES (?, ?)', takenAt, readFileSync(inboxCopy));
    appendFileSync(runsCopy, checksums(runsCopy, 0).computed);
    flush(runsCopy, 'r+');
    if (!overwrite) writeFileSync(file, '', { flag: 'wx', mode: 0o600 });
    renameSync(runsCopy, file);
    if (process.platform !== 'win32') flush(dirname(file), 'r');
    return { runs, tokens, webhooks };
  });
}

/** Checks a backup, and lends what it holds. The file itself is only read. Its copies are made beside `place`. */
export function withBackup<Result>(file: string, place: string, use: (backup: OpenedBackup) => Result): Result {
  return inScratchFolder(place, (folder) => {
    const opened: Database[] = [];
    const open = (path: string, format: Format): Database => {
      const database = new Database(path, format);
      opened.push(database);
      if (!isWhole(database)) throw damagedBackup(file);
      return database;
    };
    try {
      return use(unpack(file, folder, open));
    } finally {
      for (const database of opened) database.close();
    }
  });
}

function unpack(file: string, folder: string, open: (path: string, format: Format) => Database): OpenedBackup {
  const [runsCopy, inboxCopy] = [join(folder, basename(file)), join(folder, `${basename(file)}.inbox`)];
  copyFileSync(file, runsCopy);
  chmodSync(runsCopy, 0o600);
  // Whoever opens a backup as a database changes its bytes, and gives it a log.
  const { usesLog } = withDescriptor(runsCopy, 'r', readHeader);
  if (usesLog && existsSync(`${file}-wal`)) copyFileSync(`${file}-wal`, `${runsCopy}-wal`);
  const { computed, stored } = checksums(runsCopy, CHECKSUM_BYTES);
  try {
    if (isBlank(runsCopy, RUNS_FORMAT)) throw notABackup(file);
    const runs = open(runsCopy, RUNS_FORMAT);
    if (!runs.get("SELECT 1 FROM store.sqlite_schema WHERE name = 'backup'")) return { runs };
    const extra = runs.get<{ takenAt: string; inbox: Uint8Array }>('SELECT * FROM backup');
    if (!extra || !(usesLog || computed.equals(stored))) throw damagedBackup(file);
    writeFileSync(inboxCopy, extra.inbox);
    return { runs, inbox: open(inboxCopy, INBOX_FORMAT), takenAt: extra.takenAt };
  } catch (thrown) {
    if (!(thrown instanceof RemandError)) throw thrown;
    if (isDamage(thrown)) throw damagedBackup(file);
    if (thrown.code === 'store-foreign') throw notABackup(file);
    throw new RemandError(thrown.code, messageOf(thrown).replace(inboxCopy, file).replace(runsCopy, file));
  }
}

/** Copies a database in the format that it has, and counts some of the copy's rows. */
function copy(path: string, format: Format, to: string, counted: readonly string[]): number[] {
  const from = existsSync(path) && !isBlank(path, format) ? path : IN_MEMORY;
  return asItIs(from, format, (database) => {
    database.refuseIfMoved();
    database.copyTo(to);
    return counted.map((rows) => database.number(`SELECT count(*) FROM ${rows}`));
  });
}

function isBlank(path: string, format: Format): boolean {
  return asItIs(path, format, (database) => database.number('PRAGMA store.user_version') === 0);
}

function asItIs<Result>(path: string, format: Format, use: (database: Database) => Result): Result {
  const database = new Database(path, format, { upgrade: false });
  try {
    return use(database);
  } finally {
    database.close();
  }
}

/** `computed` is of all but the last `trailing` bytes, which are `stored`. */
function checksums(path: string, trailing: number): { computed: Buffer; stored: Buffer } {
  const end = Math.max(0, statSync(path).size - trailing);
  const [hash, chunk, stored] = [createHash('sha256'), Buffer.alloc(1 << 20), Buffer.alloc(trailing)];
  withDescriptor(path, 'r', (descriptor) => {
    for (let position = 0; position < end; position += chunk.length)
      hash.update(chunk.subarray(0, readSync(descriptor, chunk, 0, Math.min(chunk.length, end - position), position)));
    readSync(descriptor, stored, 0, trailing, end);
  });
  return { computed: hash.digest(), stored };
}

function flush(path: string, flags: string): void {
  withDescriptor(path, flags, fsyncSync);
}

function withDescriptor<Result>(path: string, flags: string, use: (descriptor: number) => Result): Result {
  const descriptor = openSync(path, flags);
  try {
    return use(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** The folder is beside `file`, so on the same disk, and closed to other users. */
function inScratchFolder<Result>(file: string, use: (folder: string) => Result): Result {
  mkdirSync(dirname(file), { recursive: true, mode: 0o770 });
  const folder = mkdtempSync(join(dirname(file), '.remand-scratch-'));
  try {
    return use(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function notABackup(file: string): RemandError {
  return new RemandError('store-foreign', `${file} is not a backup of Remand's, or a copy of its runs`);
}

function damagedBackup(file: string): RemandError {
  return new RemandError('store-unavailable', `the backup ${file} is damaged or cut short, and nothing was restored`);
}
