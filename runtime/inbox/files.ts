import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { getMimeType } from 'hono/utils/mime';
import type { Artifact } from '../../schemas/values/artifact.js';
import { checkFiles } from '../engine/values/files.js';
import { fileName } from '../presentation/files.js';
import { MEBIBYTE } from './guards.js';
import { HttpError } from './http-error.js';

// The files of a request. A path comes only from the run's log, and nothing is shown of a file that has other bytes now.

export interface InspectedFile extends Artifact {
  state: 'intact' | 'changed' | 'unreadable' | 'unchecked';
  /** Its start, if it is intact and holds text. */
  text?: string;
}

/** No browser runs a script in these. SVG is not among them, and is previewed as the text that it is. */
const IMAGE_TYPES: readonly string[] = ['image/png', 'image/jpeg', 'image/gif', 'image/webp', 'image/avif'];

/** A page does not wait for more hashing than this. The other files are checked when they are asked for. */
const MOST_INSPECTED = 20;
const LARGEST_INSPECTED = 32 * MEBIBYTE;
export const PREVIEW_BYTES = 16_000;

export function inspectFiles(files: readonly Artifact[]): Promise<InspectedFile[]> {
  return Promise.all(
    files.map((file, index) =>
      index < MOST_INSPECTED && file.size <= LARGEST_INSPECTED
        ? inspect(file)
        : { ...file, state: 'unchecked' as const },
    ),
  );
}

async function inspect(file: Artifact): Promise<InspectedFile> {
  const before = await stateOf(file);
  if (before !== 'intact' || imageTypeOf(file)) return { ...file, state: before };
  const start = await buffer(createReadStream(file.path, { end: PREVIEW_BYTES - 1 })).catch(() => undefined);
  // It may have been replaced since it was hashed. If it has not, this reads nothing again.
  const state = await stateOf(file);
  return { ...file, state, text: state === 'intact' && start ? textIn(start) : undefined };
}

async function stateOf(file: Artifact): Promise<InspectedFile['state']> {
  const [check] = await checkFiles([file]);
  return check?.sha256 === file.sha256 ? 'intact' : check?.sha256 ? 'changed' : 'unreadable';
}

function textIn(bytes: Uint8Array): string | undefined {
  try {
    // As a stream, since the last character may have been cut.
    return bytes.includes(0) ? undefined : new TextDecoder('utf-8', { fatal: true }).decode(bytes, { stream: true });
  } catch {
    return undefined;
  }
}

export function imageTypeOf(file: Artifact): string | undefined {
  const type = getMimeType(fileName(file).toLowerCase());
  return IMAGE_TYPES.find((each) => each === type);
}

/** Always an attachment: as a page, a file could act in the name of whoever opened it. */
export async function fileResponse(file: Artifact): Promise<{ body: ReadableStream; headers: Record<string, string> }> {
  const state = await stateOf(file);
  if (state !== 'intact') {
    const fault = state === 'changed' ? 'has changed since this was asked' : 'is gone, or this server cannot read it';
    throw new HttpError(409, 'artifact-changed', `the file ${fault}`);
  }
  const name = encodeURIComponent(fileName(file).replace(/[\p{C}'*]/gu, '_')).replace(
    /[()]/g,
    (mark) => `%2${mark === '(' ? 8 : 9}`,
  );
  const headers = {
    'Content-Type': imageTypeOf(file) ?? 'application/octet-stream',
    'Content-Length': String(file.size),
    'Content-Disposition': `attachment; filename*=UTF-8''${name}`,
  };
  return { body: ReadableStream.from(verifiedChunks(file)), headers };
}

/** Each chunk is held until the next has come, so a file that changes under the download never arrives whole. */
async function* verifiedChunks({ path, sha256, size }: Artifact): AsyncGenerator<Uint8Array> {
  const hash = createHash('sha256');
  let held: Buffer | undefined;
  const chunks: AsyncIterable<Buffer> = createReadStream(path, { end: Math.max(size - 1, 0) });
  for await (const chunk of chunks) {
    if (held) yield held;
    hash.update(chunk);
    held = chunk;
  }
  if (hash.digest('hex') !== sha256) throw new Error(`${path} changed while it was being downloaded`);
  if (held) yield held;
}
