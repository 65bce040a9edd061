// SQLite applies whatever write-ahead log it finds beside a file, even one that was written for another. So the file has
// a table of one row, its stamp, which changes just before each checkpoint. Each log begins with a write of that row,
// which names the stamp before it. A log belongs to a file if it names the file's stamp.
//
// Stamps are read from the bytes, because SQLite cannot read a log without applying it. The offsets are those of
// https://www.sqlite.org/fileformat2.html.

import { randomBytes } from 'node:crypto';
import { readSync } from 'node:fs';

export const STAMP_TABLE = 'stamp';

/** `continued` is in a file whose later writes are in a log, and `closed` in a whole one. `opened` begins a log. */
const KINDS = ['opened', 'continued', 'closed'] as const;
export type StampKind = (typeof KINDS)[number];

export interface Stamp {
  readonly kind: StampKind;
  readonly id: string;
  readonly previousId: string;
  /** A copy that SQLite makes has the same stamp, in a file with another schema version. */
  readonly schemaVersion: number;
}

export interface FileHeader {
  readonly pageSize: number;
  readonly usesLog: boolean;
  readonly schemaVersion: number;
}

// No text can hold these bytes, so no value of a user's looks like a stamp.
const MARKER = Buffer.from('ff00726d6e6400ff', 'hex');
const ID_BYTES = 12;
const AT = { kind: 8, schemaVersion: 9, id: 13, previousId: 25, end: 37 };
const SCHEMA_VERSION_AT = 40;
const LOG_HEADER_BYTES = 32;
const FRAME_HEADER_BYTES = 24;

export function nextStamp(kind: StampKind, schemaVersion: number, previous: Uint8Array | undefined): Buffer {
  const stamp = Buffer.alloc(AT.end);
  MARKER.copy(stamp);
  stamp.writeUInt8(KINDS.indexOf(kind), AT.kind);
  stamp.writeInt32BE(schemaVersion, AT.schemaVersion);
  randomBytes(ID_BYTES).copy(stamp, AT.id);
  if (previous) stamp.set(previous.subarray(AT.id, AT.previousId), AT.previousId);
  return stamp;
}

export function readHeader(file: number): FileHeader {
  const header = readBytes(file, 0, 100);
  const size = header.readUInt16BE(16);
  return {
    pageSize: size === 1 ? 65536 : size,
    usesLog: header[18] === 2,
    schemaVersion: header.readInt32BE(SCHEMA_VERSION_AT),
  };
}

export function readStamp(file: number, page: number): Stamp | undefined {
  const end = page * readHeader(file).pageSize;
  return end < AT.end ? undefined : stampEnding(readBytes(file, end - AT.end, AT.end));
}

/** A log that does not begin with a stamp was begun by another program, or by release 0.1.0, and is trusted. */
export function isForeignLog(log: number, file: number): boolean {
  // Where no lock keeps a checkpoint out, one that comes between the reads must not be taken for a mismatch.
  for (;;) {
    const before = readBytes(log, 0, LOG_HEADER_BYTES);
    if (namesFile(log, file)) return false;
    if (before.equals(readBytes(log, 0, LOG_HEADER_BYTES))) return true;
  }
}

function namesFile(log: number, file: number): boolean {
  const [first] = frames(log);
  if (!first?.isCommit || !stampEnding(first.content)) return true;
  const { usesLog, schemaVersion } = readHeader(file);
  let [hasStamp, hasSchema] = [false, false];
  for (const { page, content } of usesLog ? frames(log) : []) {
    const stamp = stampEnding(content);
    if (stamp) hasStamp ||= [stamp.id, stamp.previousId].includes(readStamp(file, page)?.id ?? '');
    hasSchema ||= schemaVersion === (page === 1 ? content.readInt32BE(SCHEMA_VERSION_AT) : stamp?.schemaVersion);
    if (hasStamp && hasSchema) return true;
  }
  return false;
}

function* frames(log: number): Generator<{ page: number; isCommit: boolean; content: Buffer }> {
  const header = readBytes(log, 0, LOG_HEADER_BYTES);
  const [pageSize, salt] = [header.readUInt32BE(8), header.subarray(16, 24)];
  if (pageSize < 512 || pageSize > 65536) return;
  const size = FRAME_HEADER_BYTES + pageSize;
  for (let position = LOG_HEADER_BYTES; ; position += size) {
    const frame = readBytes(log, position, size);
    const page = frame.readUInt32BE(0);
    // A frame with another salt is left over from before the last checkpoint.
    if (page === 0 || !salt.equals(frame.subarray(8, 16))) return;
    yield { page, isCommit: frame.readUInt32BE(4) > 0, content: frame.subarray(FRAME_HEADER_BYTES) };
  }
}

/** SQLite fills a page from its end, so that is where a table's only row is. */
function stampEnding(bytes: Buffer): Stamp | undefined {
  const stamp = bytes.subarray(-AT.end);
  const kind = KINDS[stamp.readUInt8(AT.kind)];
  if (kind === undefined || !MARKER.equals(stamp.subarray(0, AT.kind))) return undefined;
  return {
    kind,
    id: stamp.toString('hex', AT.id, AT.previousId),
    previousId: stamp.toString('hex', AT.previousId),
    schemaVersion: stamp.readInt32BE(AT.schemaVersion),
  };
}

/** Beyond the end of the file, these are zeros. */
function readBytes(descriptor: number, position: number, length: number): Buffer {
  const bytes = Buffer.alloc(length);
  readSync(descriptor, bytes, 0, length, position);
  return bytes;
}
