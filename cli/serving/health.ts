import { setTimeout as sleep } from 'node:timers/promises';
import type { Engine } from '../../runtime/engine/api.js';
import { randomId } from '../../runtime/engine/ids.js';
import { RemandError } from '../../runtime/errors.js';
import { printAside } from '../process/output.js';
import { listen } from './listen.js';

type Handler = (request: Request) => Promise<Response>;

/** A store goes on trying for longer than an orchestrator waits. */
const PATIENCE_MS = 2000;

const reply = (status: number, text: string): Response =>
  new Response(`${text}\n`, { status, headers: { 'Cache-Control': 'no-store' } });

/**
 * Answers `/healthz` and `/readyz`, and passes on the rest. A probe has no token and names the host by its address, so
 * these are open to anyone, and say one word.
 */
export function withHealth(engine: Engine, stopping: AbortSignal, rest: Handler): Handler {
  /** Probes share one, so that they cannot pile up on a store that is slow. */
  let reading: Promise<boolean> | undefined;
  const isReachable = (): Promise<boolean> => {
    reading ??= canRead(engine).finally(() => {
      reading = undefined;
    });
    return Promise.race([reading, sleep(PATIENCE_MS, false, { ref: false })]);
  };
  return async (request) => {
    const { pathname } = new URL(request.url);
    if (pathname === '/healthz') return reply(200, 'ok');
    if (pathname !== '/readyz') return rest(request);
    if (stopping.aborted) return reply(503, 'stopping');
    return (await isReachable()) ? reply(200, 'ok') : reply(503, 'store-unavailable');
  };
}

/** For a process that serves nothing else. Gives a function that stops listening. */
export async function serveHealth(
  engine: Engine,
  stopping: AbortSignal,
  { host, port }: { host: string; port: number },
): Promise<() => Promise<void>> {
  const { url, close } = await listen(host, port, () =>
    withHealth(engine, stopping, async () => reply(404, 'not-found')),
  );
  printAside('note', `health checks are at ${url}healthz and ${url}readyz`);
  return close;
}

/** Looking for a run that does not exist reaches the store, and writes nothing. */
function canRead(engine: Engine): Promise<boolean> {
  return engine.get(`readyz-${randomId()}`).then(
    () => true,
    (error: unknown) => error instanceof RemandError && error.code === 'run-unknown',
  );
}
