import { createInterface } from 'node:readline';
import { pipeline, Readable } from 'node:stream';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { parse } from 'csv-parse';
import { type AuditType, readRef } from '../../runtime/audit/row.js';
import type { Checkpoint } from '../../runtime/audit/verify.js';
import { messageOf } from '../../runtime/errors.js';
import { CommandError, EXIT } from '../process/exit.js';

/** The fields of one row of the file, by their names. */
interface Line {
  readonly number: number;
  readonly fields: Readonly<Record<string, unknown>>;
}

/** The header must be within this much of the start. */
const HEAD_CHARACTERS = 16_384;
/** Whatever a spreadsheet has put beside this name in the header is its delimiter. */
const DELIMITER = /[,;\t|](?=[ "]*digest[ "]*(?:[,;\t|]|$))|(?<=^[ "]*digest[ "]*)[,;\t|]/im;
const WITHOUT_DIGEST: readonly unknown[] = ['policy', 'pruned'] satisfies AuditType[];

/** Reads an export in either format, also once a spreadsheet or a shell has saved it in its own way. */
export async function* readCheckpoints(name: string, bytes: AsyncIterable<Uint8Array>): AsyncGenerator<Checkpoint> {
  let count = 0;
  try {
    for await (const line of linesOf(decode(bytes))) {
      const checkpoint = checkpointOf(line);
      if (!checkpoint) continue;
      count++;
      yield checkpoint;
    }
    if (count === 0) throw new Error('it has no run with a digest');
  } catch (thrown) {
    const message = `${name} cannot be verified as an export of "remand audit": ${messageOf(thrown)}`;
    throw new CommandError('export-invalid', message, EXIT.usage);
  }
}

/** The two fields that count are ASCII, so text in a legacy code page does no harm. */
async function* decode(bytes: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  for await (const chunk of bytes) {
    decoder ??= new TextDecoder(getBOMEncoding(chunk) ?? 'utf-8');
    yield decoder.decode(chunk, { stream: true });
  }
}

async function* linesOf(text: AsyncGenerator<string>): AsyncGenerator<Line> {
  let head = '';
  while (head.length < HEAD_CHARACTERS) {
    const { done, value } = await text.next();
    if (done) break;
    head += value;
  }
  if (head.trim() === '') throw new Error('it is empty');
  const whole = Readable.from(joined(head, text));
  if (head.trimStart().startsWith('{')) return yield* jsonLines(whole);
  const delimiter = DELIMITER.exec(head)?.[0];
  if (!delimiter) throw new Error('it is neither JSON lines, nor CSV with the columns "ref" and "digest"');
  yield* csvLines(whole, delimiter);
}

async function* joined(head: string, rest: AsyncIterable<string>): AsyncGenerator<string> {
  yield head;
  yield* rest;
}

async function* jsonLines(input: Readable): AsyncGenerator<Line> {
  let number = 0;
  for await (const line of createInterface({ input, crlfDelay: Infinity })) {
    number++;
    if (line.trim() === '') continue;
    const fields = parseLine(line, number);
    if (typeof fields.type !== 'string') throw new Error(`line ${number} has no "type"`);
    yield { number, fields };
  }
}

function parseLine(line: string, number: number): Line['fields'] {
  try {
    return Object(JSON.parse(line.trim()));
  } catch {
    throw new Error(`line ${number} is not JSON`);
  }
}

/** Passes over a title above the header, empty rows, and the header of another export that was added to the file. */
async function* csvLines(input: Readable, delimiter: string): AsyncGenerator<Line> {
  const options = { delimiter, record_delimiter: ['\r\n', '\n', '\r'], relax_column_count: true, relax_quotes: true };
  // An error in either stream ends the loop below.
  const records: AsyncIterable<string[]> = pipeline(input, parse(options), () => {});
  let columns: string[] | undefined;
  let number = 0;
  for await (const record of records) {
    number++;
    const cells = record.map((cell) => cell.trim());
    const names = cells.map((cell) => cell.toLowerCase());
    // People write the cells of a row, but never its `ref`, so none can pass for a header.
    const isHeader = columns
      ? names[columns.indexOf('ref')] === 'ref'
      : names.includes('ref') && names.includes('digest');
    if (isHeader) columns = names;
    else if (columns) yield { number, fields: Object.fromEntries(columns.map((name, at) => [name, cells[at]])) };
  }
}

/** Nothing for a row that is about no log. One that should have a digest and lacks it is never passed over. */
function checkpointOf({ number, fields }: Line): Checkpoint | undefined {
  const { type, ref, digest } = fields;
  const isBare = !ref && !digest;
  if (isBare && (WITHOUT_DIGEST.includes(type) || !(type || fields.runid))) return undefined;
  const place = typeof ref === 'string' ? readRef(ref) : undefined;
  if (!place) throw new Error(`row ${number} has no "ref" such as run:ID:12`);
  if (place.seq === 0) return place;
  if (typeof digest === 'string' && /^[\da-f]{64}$/i.test(digest)) return { ...place, digest: digest.toLowerCase() };
  throw new Error(`row ${number} has no "digest" of 64 hex digits`);
}
