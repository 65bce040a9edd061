import { createParser } from 'eventsource-parser';
import type { Chunk, LoggedEvent, WatchOptions } from '../engine/api.js';
import { ApiError, type Connection } from './connection.js';

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 10_000;
/** What a proxy or the inbox answers while a server restarts. */
const RESTARTING = [502, 503, 504];

type Update = LoggedEvent | Chunk;

/** Only a 204 says that the run is over. A failure of the first connection is thrown, since its address may be wrong. */
export async function* watchRun(
  connection: Connection,
  runPath: string,
  { after = 0, signal }: WatchOptions = {},
): AsyncGenerator<Update> {
  let [hasConnected, pauseMs] = [false, FIRST_PAUSE_MS];
  while (!signal?.aborted) {
    try {
      const { status, body } = await connection.open(`${runPath}/stream?after=${after}`, 'text/event-stream', {
        signal,
      });
      if (status === 204 || !body) return;
      hasConnected = true;
      const before = after;
      for await (const update of updatesIn(body)) {
        if (signal?.aborted) return;
        if (update.type !== 'chunk') after = update.seq;
        pauseMs = FIRST_PAUSE_MS;
        yield update;
      }
      // A stream that closes in good order has most likely reached the end of its run.
      if (after > before) continue;
    } catch (thrown) {
      if (signal?.aborted) return;
      if (!hasConnected || (thrown instanceof ApiError && !RESTARTING.includes(thrown.status))) throw thrown;
    }
    await pause(pauseMs, signal);
    pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS);
  }
}

/** Through a reader, since not every browser can iterate a stream. */
async function* updatesIn(body: ReadableStream<Uint8Array>): AsyncGenerator<Update> {
  const [reader, decoder] = [body.getReader(), new TextDecoder()];
  const updates: Update[] = [];
  const parser = createParser({ onEvent: ({ data }) => updates.push(JSON.parse(data)) });
  try {
    for (let read = await reader.read(); !read.done; read = await reader.read()) {
      parser.feed(decoder.decode(read.value, { stream: true }));
      yield* updates.splice(0);
    }
  } finally {
    await reader.cancel().catch(() => {});
  }
}

function pause(milliseconds: number, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', end);
      resolve();
    };
    const timer = setTimeout(end, signal?.aborted ? 0 : milliseconds);
    signal?.addEventListener('abort', end);
  });
}
