import type { Context } from 'hono';
import { streamSSE } from 'hono/streaming';
import type { z } from 'zod';
import { parseArgument } from '../../engine/values/parse.js';
import { RemandError } from '../../errors.js';
import type { Environment } from '../environment.js';
import { streamQuery } from './contract.js';

/** Keeps proxies from closing a quiet stream, and is when a quiet stream learns that its token was revoked. */
const HEARTBEAT_MS = 5000;
/** How long one check of the caller is trusted. A model's chunks come too fast to check before each. */
const TRUSTED_MS = 1000;

/** A run's events and chunks as server-sent events. The id of an event is its `seq`, and a chunk has none. */
export async function streamRun(
  context: Context<Environment>,
  runId: string,
  query: z.ZodType<z.output<typeof streamQuery>> = streamQuery,
): Promise<Response> {
  const { engine, site, identifyAgain, stopping } = context.var;
  // A browser reconnects to the same address, whose `after` is stale by then, so its `Last-Event-ID` overrules that.
  const lastId = context.req.header('last-event-id');
  const given = { ...context.req.query(), ...(lastId ? { after: lastId } : {}) };
  const { after = 0 } = parseArgument(query, given, 'option-invalid');
  const ending = new AbortController();
  const end = (): void => ending.abort();
  const watch = await engine.watch(runId, after, ending.signal);
  // This is the one answer after which an `EventSource` does not connect again.
  if (!watch) return context.body(null, 204);
  // Nobody reads the body of a HEAD, so nothing would end its stream.
  if (context.req.method === 'HEAD') end();
  for (const signal of [context.req.raw.signal, stopping]) {
    if (signal?.aborted) end();
    signal?.addEventListener('abort', end, { signal: ending.signal });
  }

  let checkedAt = Date.now();
  const mayGoOn = async (): Promise<boolean> => {
    if (Math.abs(Date.now() - checkedAt) >= TRUSTED_MS) {
      const viewer = await identifyAgain();
      if (!viewer || !watch.allows(viewer)) end();
      checkedAt = Date.now();
    }
    return !ending.signal.aborted;
  };

  const response = streamSSE(context, async (stream) => {
    stream.onAbort(end);
    // A write waits for as long as the client does not read.
    ending.signal.addEventListener('abort', () => stream.abort());
    const beat = async (): Promise<unknown> => (await mayGoOn()) && stream.write(':\n\n');
    const heartbeat = setInterval(beat, HEARTBEAT_MS);
    try {
      await beat();
      for await (const update of watch.updates) {
        if (!(await mayGoOn())) break;
        const id = update.type === 'chunk' ? undefined : String(update.seq);
        await stream.writeSSE({ id, data: JSON.stringify(update) });
      }
    } catch (thrown) {
      // A stream has no way to carry an error. The client reconnects, and gets it as an ordinary response.
      if (!(thrown instanceof RemandError && thrown.code === 'engine-closed')) site.report(thrown);
    } finally {
      clearInterval(heartbeat);
      await stream.close();
      end();
    }
  });
  response.headers.set('Cache-Control', 'no-store, no-transform');
  response.headers.set('X-Accel-Buffering', 'no');
  return response;
}
