import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import type { ClientConfig } from 'pg';
import { warn } from '../../../engine/listener.js';
import { messageOf } from '../../../errors.js';
import { inSchema } from '../connection/statements.js';
import type { PostgresDatabase } from '../database.js';
import { beatOf } from '../log/sql.js';

const LOOK_MS = 500;
const LOOKS_UNTIL_OVERDUE = 4;
const GIVE_UP_MS = 3000;
/** A password from a function, such as an IAM token, expires. */
const PASSWORD_MS = 60_000;
const RESTING = 0;

const THREAD = `
  const { parentPort, workerData: { driver, beats, sql } } = process.getBuiltinModule('node:worker_threads');
  const require = process.getBuiltinModule('node:module').createRequire(driver);
  let settings, client, seen, silent = 0;
  parentPort.on('message', (message) => { settings = message; });
  const hangUp = () => { client?.end().catch(() => {}); client = undefined; };
  async function beat() {
    if (!client) {
      client = new (require(driver).Client)(settings.config).on('error', () => {});
      await client.connect();
    }
    await client.query('SET LOCAL ROLE ' + client.escapeIdentifier(settings.role) + '; ' + sql);
  }
  async function look() {
    const count = Atomics.load(beats, 0);
    silent = count === seen && count !== ${RESTING} ? silent + 1 : 0;
    seen = count;
    if (silent < ${LOOKS_UNTIL_OVERDUE}) hangUp();
    else await beat().catch(hangUp);
    setTimeout(look, ${LOOK_MS});
  }
  look();`;

/**
 * A thread that beats while the engine cannot: because a handler blocks the event loop (with `execSync`, say), or holds
 * every connection of the pool. It connects only then. A process that is stopped is silent in both threads.
 */
export class Standby {
  readonly #database: PostgresDatabase;
  readonly #owner: string;
  /** Counts the engine's own beats. */
  readonly #beats = new Int32Array(new SharedArrayBuffer(4));
  #thread: Worker | undefined;
  readonly #role: string;
  #isClosed = false;
  #hasWarned = false;
  #toldAt = Number.NEGATIVE_INFINITY;

  /** `role` is what the pool's connections act as, which an application may have changed with `SET ROLE`. */
  constructor(database: PostgresDatabase, owner: string, role: string) {
    this.#database = database;
    this.#owner = owner;
    this.#role = role;
  }

  /** Called when the engine has beaten, or begins to. Resolves when the thread knows how to connect. */
  async heard(): Promise<void> {
    Atomics.add(this.#beats, 0, 1);
    if (performance.now() - this.#toldAt < PASSWORD_MS) return;
    this.#toldAt = performance.now();
    try {
      const config = await connectionOf(this.#database);
      if (config && !this.#isClosed) this.#started().postMessage({ config, role: this.#role });
    } catch (thrown) {
      if (!this.#hasWarned) warnOfFailure(thrown);
      this.#hasWarned = true;
    }
  }

  rest(): void {
    Atomics.store(this.#beats, 0, RESTING);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#thread?.terminate();
  }

  #started(): Worker {
    const sql = inSchema(beatOf('$1'), this.#database.place.schema).replace('$1', () =>
      this.#database.driver.escapeLiteral(this.#owner),
    );
    if (!this.#thread) {
      this.#thread = new Worker(THREAD, {
        eval: true,
        execArgv: [],
        workerData: { driver: driverPath(), beats: this.#beats, sql },
      });
      this.#thread.on('error', warnOfFailure).unref();
    }
    return this.#thread;
  }
}

/** A thread cannot use the copy that is inside a bundle. */
function driverPath(): string {
  try {
    return createRequire(import.meta.url).resolve('pg');
  } catch {
    throw new Error('the thread that would keep it needs "pg" installed beside the bundle');
  }
}

function warnOfFailure(thrown: unknown): void {
  warn(`a handler that blocks the event loop may lose its lease: ${messageOf(thrown)}`);
}

/** The pool's settings as plain data. Nothing if it connects through code of its own, which no thread can be given. */
async function connectionOf({ pool }: PostgresDatabase): Promise<ClientConfig | undefined> {
  const { options } = pool;
  if (options.stream) return undefined;
  const { password, ssl } = options;
  const plain = (given: object): object =>
    Object.fromEntries(
      Object.getOwnPropertyNames(given)
        .map((name) => [name, Reflect.get(given, name)])
        .filter(([, value]) => typeof value !== 'function'),
    );
  return {
    ...plain(options),
    types: undefined,
    password: typeof password === 'function' ? await password() : password,
    ssl: typeof ssl === 'object' ? plain(ssl) : ssl,
    connectionTimeoutMillis: GIVE_UP_MS,
    query_timeout: GIVE_UP_MS,
  };
}
