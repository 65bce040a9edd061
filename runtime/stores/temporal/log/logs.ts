import { setTimeout as sleep } from 'node:timers/promises';
import type { Server } from '../server.js';
import type { Content } from './content.js';
import { RunLog } from './run-log.js';

/** Copies kept of runs that nothing here is watching, so that a listing does not read each log anew. */
const IDLE_RUNS = 256;
/** A driver's own writes also wake its watch, so the watch rests in between. */
const REST_MS = 200;
/** Between looks at a run that has no open segment to wait on, or after a look has failed. */
const LOOK_MS = 1000;

/** The runs that this store has lately read or written. */
export class Logs {
  readonly #server: Server;
  /** The most recently used is last. */
  readonly #logs = new Map<string, RunLog>();
  readonly #watches = new Map<AbortController, string>();

  constructor(server: Server) {
    this.#server = server;
  }

  /** The copy as it is, without asking the server. */
  of(key: string): RunLog {
    const log = this.#logs.get(key) ?? new RunLog(this.#server, key);
    this.#logs.delete(key);
    this.#logs.set(key, log);
    if (this.#logs.size > 2 * IDLE_RUNS + this.#watches.size) this.#forgetIdle();
    return log;
  }

  async current(key: string): Promise<RunLog> {
    const log = this.of(key);
    await log.sync();
    return log;
  }

  async read(key: string): Promise<Content | undefined> {
    const { content, isReadable, damage } = await this.current(key);
    if (content && !isReadable) throw damage;
    return content;
  }

  known(): (Content | undefined)[] {
    return [...this.#logs.values()].map(({ content }) => content);
  }

  watch(key: string, listener: () => void): () => void {
    const watch = new AbortController();
    this.#watches.set(watch, key);
    void follow(this.of(key), listener, watch.signal);
    return () => {
      watch.abort();
      this.#watches.delete(watch);
    };
  }

  close(): void {
    for (const watch of this.#watches.keys()) watch.abort();
  }

  #forgetIdle(): void {
    const watched = new Set(this.#watches.values());
    for (const key of [...this.#logs.keys()].slice(0, -IDLE_RUNS)) if (!watched.has(key)) this.#logs.delete(key);
  }
}

async function follow(log: RunLog, listener: () => void, signal: AbortSignal): Promise<void> {
  let told = log.shown;
  let restMs = REST_MS;
  while (await sleep(restMs, true, { signal }).catch(() => false)) {
    const cursor = log.segment?.state === 'open' && !log.format1 ? log.segment.cursor : undefined;
    restMs = cursor ? REST_MS : LOOK_MS;
    try {
      const isQuiet = log.revision === told && Date.now() - log.wroteAt >= REST_MS;
      if (isQuiet && (!cursor || (await cursor.hasMore(signal)))) await log.sync();
    } catch {
      // The listener's own read will meet this failure, and knows whom to tell.
      [told, restMs] = [Number.NaN, LOOK_MS];
    }
    if (log.revision === told || signal.aborted) continue;
    told = log.revision;
    listener();
  }
}
