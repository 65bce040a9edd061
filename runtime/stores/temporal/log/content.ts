import type { Payload } from '@temporalio/common';
import type { RequestIndex, RunIndex } from '../../../engine/store.js';
import type { Sealer } from '../sealer.js';

/** All of a write that is the user's. */
export interface Body {
  readonly events: readonly unknown[];
  /** In a run's first write. */
  readonly runId?: string;
  readonly manifests?: Readonly<Record<string, unknown>>;
  readonly requests?: readonly RequestIndex[];
  /** Absent if it has not changed. */
  readonly index?: RunIndex;
}

/** A workflow task carries up to ten updates and may have 4 MB, and a codec may add half to each. */
const PIECE_BYTES = 256 * 1024;

/** A small body is one payload of JSON, which Temporal's UI can show. A large one is cut into pieces of bytes. */
export function sealBody(sealer: Sealer, text: string): Promise<Payload[]> {
  const bytes = Buffer.from(text);
  if (bytes.length <= PIECE_BYTES) return sealer.seal([JSON.parse(text)]);
  const pieces = Array.from({ length: Math.ceil(bytes.length / PIECE_BYTES) }, (_, index) =>
    bytes.subarray(index * PIECE_BYTES, (index + 1) * PIECE_BYTES),
  );
  return sealer.seal(pieces);
}

/** Opens the bodies of several writes with one call to each codec, which may be a remote one. */
export async function openBodies(sealer: Sealer, writes: readonly (readonly Payload[])[]): Promise<Body[]> {
  const opened = await sealer.open<Body | Uint8Array>(writes.flat());
  return writes.map(({ length }): Body => {
    const pieces = opened.splice(0, length);
    const [first = { events: [] }] = pieces;
    if (!(first instanceof Uint8Array)) return first;
    return JSON.parse(Buffer.concat(pieces.filter((piece) => piece instanceof Uint8Array)).toString());
  });
}

/** The sum of a run's bodies. */
export class Content {
  runId = '';
  startedAt = '';
  index: RunIndex | undefined;
  readonly events: unknown[] = [];
  readonly manifests = new Map<string, unknown>();
  /** In the order in which they opened. */
  readonly requests = new Map<string, RequestIndex>();

  add({ runId = this.runId, index = this.index, events, manifests = {}, requests = [] }: Body): void {
    this.runId = runId;
    this.index = index;
    this.startedAt = index?.startedAt ?? this.startedAt;
    for (const event of events) this.events.push(event);
    for (const [digest, manifest] of Object.entries(manifests)) this.manifests.set(digest, manifest);
    for (const request of requests) this.requests.set(request.id, request);
  }
}
