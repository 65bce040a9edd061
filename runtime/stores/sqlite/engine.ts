import { resolve } from 'node:path';
import { z } from 'zod';
import type { Manifest } from '../../../schemas/manifest/manifest.js';
import type { Answer } from '../../../schemas/run/answers.js';
import type { Request, Run } from '../../../schemas/run/views.js';
import { digest } from '../../../schemas/values/digest.js';
import type {
  Claim,
  Engine,
  EngineOptions,
  LoggedEvent,
  Migration,
  RequestFilter,
  RunFilter,
  StartOptions,
  WorkOptions,
} from '../../engine/api.js';
import { engineFields, parseId, parseOptions } from '../../engine/calls/options.js';
import { randomId } from '../../engine/ids.js';
import { announce } from '../../engine/listener.js';
import { readable, requirePinned } from '../../engine/log/reading.js';
import { WorkflowRegistry } from '../../engine/registry.js';
import { pinOf, prepareRetry, prepareStart } from '../../engine/sessions/preparation.js';
import { parseAnswer } from '../../engine/values/answers.js';
import { parseArgument } from '../../engine/values/parse.js';
import { checkRepeatedStart, parseStart } from '../../engine/values/starts.js';
import { reparse } from '../../engine/values/stored.js';
import { RemandError } from '../../errors.js';
import { begin, findRequest, planMigration, type RunState, storedValues, viewRequest } from '../../machine/index.js';
import type { Workflow } from '../../workflow.js';
import { listChanges } from './changes.js';
import { Database, IN_MEMORY } from './database.js';
import { Driver } from './driver.js';
import { RUNS_FORMAT } from './format.js';
import { listRequests, listRuns } from './listings.js';
import { alone, Heartbeat, type Presence } from './presence.js';
import { Store } from './store.js';
import { Worker } from './worker.js';

const DEFAULT_DATABASE = '.remand/runs.db';

export interface SqliteEngineOptions extends EngineOptions {
  /** A file that any number of processes on this machine may share, or `':memory:'`. Default: `.remand/runs.db`. */
  db?: string;
}

const optionsSchema = z.strictObject({ ...engineFields, db: z.string().min(1).default(DEFAULT_DATABASE) });

/** The embedded engine, on one SQLite file. */
export function createEngine(options: SqliteEngineOptions): Engine {
  const { db } = parseArgument(optionsSchema, options, 'option-invalid');
  const registry = new WorkflowRegistry(options.workflows);
  const database = new Database(db === IN_MEMORY ? db : resolve(db), RUNS_FORMAT);
  const presence = db === IN_MEMORY ? alone() : new Heartbeat(database.path);
  return new SqliteEngine(options, { registry, database, presence, now: () => Date.now() });
}

/** All that the engine knows of the world. */
interface Parts {
  readonly registry: WorkflowRegistry;
  readonly database: Database;
  readonly presence: Presence;
  readonly now: () => number;
}

export class SqliteEngine {
  readonly #store: Store;
  readonly #driver: Driver;
  readonly #workers = new Set<Worker>();

  constructor({ concurrency, onEvent }: EngineOptions, { registry, database, presence, now }: Parts) {
    this.#store = new Store(database, (runId, events) => {
      announce(onEvent, runId, events);
      if (!this.#driver.isDriving(runId)) for (const worker of this.#workers) worker.wake();
    });
    this.#driver = new Driver(this.#store, presence, registry, now, concurrency);
  }

  // The outputs were parsed by the schemas from which their types were generated.
  start<Input, Outputs>(
    workflow: Workflow<Input, Outputs>,
    input: Input,
    options?: StartOptions,
  ): Promise<Run<Outputs>>;
  async start(workflow: Workflow, input: unknown, options?: StartOptions): Promise<Run> {
    const driver = this.#driver;
    const { drive, ...identity } = parseOptions.start(options);
    if (driver.isClosing) throw new RemandError('engine-closed', 'the engine has been closed');
    const code = driver.registry.add(workflow);
    const start = await parseStart(code, input, identity);
    const { state, driving } = await this.#store.commit((): { state: RunState; driving?: Promise<RunState> } => {
      const row = this.#store.catalogue.find(start.runId);
      if (row) {
        const existing = this.#store.load(row.id).state;
        checkRepeatedStart(existing.started, start);
        return { state: existing };
      }
      const { state: made, events } = begin(start, { now: driver.around.now(), nextId: randomId });
      this.#store.insert(made, events);
      // Driving from within the write lets the first steps start in the same commit.
      const isDriven = drive && driver.registry.canDrive(pinOf(made));
      const first = isDriven ? driver.drive(made, prepareStart(code)) : Promise.resolve(made);
      first.catch(() => {});
      return { state: made, driving: first };
    });
    if (driving) return driver.show(await driving);
    const resumes = drive && driver.registry.canDrive(pinOf(state));
    return driver.show(await (resumes ? driver.resume(start.runId) : driver.current(start.runId)));
  }

  async answer(requestId: string, answer: Answer): Promise<Run> {
    const { id, runId } = this.#store.catalogue.request(parseId('request', requestId));
    const state = await this.#driver.current(runId);
    const parsed = await parseAnswer(answer, state, id, this.#driver.registry);
    return this.#driver.show(await this.#driver.send(runId, { type: 'answer', requestId: id, answer: parsed }));
  }

  async resume(runId: string): Promise<Run> {
    return this.#driver.show(await this.#driver.resume(parseId('run', runId)));
  }

  async work(options: WorkOptions = {}): Promise<void> {
    const { signal } = options;
    if (this.#driver.isClosing) throw new RemandError('engine-closed', 'the engine has been closed');
    if (signal?.aborted) return;
    const worker = new Worker(this.#driver, options);
    this.#workers.add(worker);
    signal?.addEventListener('abort', worker.stop);
    try {
      await worker.run();
    } finally {
      signal?.removeEventListener('abort', worker.stop);
      this.#workers.delete(worker);
    }
  }

  async get(runId: string): Promise<Run> {
    return this.#driver.show(await this.#driver.current(parseId('run', runId)));
  }

  async runs(filter?: RunFilter): Promise<Run[]> {
    return listRuns(this.#driver, parseOptions.runs(filter));
  }

  async request(requestId: string): Promise<Request> {
    const { id, runId } = this.#store.catalogue.requestStartingWith(parseId('request', requestId));
    const state = await this.#driver.current(runId);
    return this.#driver.registry.showRequest(viewRequest(state, findRequest(state, id)), pinOf(state));
  }

  async requests(filter?: RequestFilter): Promise<Request[]> {
    return listRequests(this.#driver, parseOptions.requests(filter));
  }

  async events(runId: string, page?: { after?: number; limit?: number }): Promise<LoggedEvent[]> {
    const { after, limit } = parseOptions.events(page);
    const { id, key } = this.#store.catalogue.get((await this.#driver.current(parseId('run', runId))).started.runId);
    return readable(id, () => this.#store.log.read(key, after, limit)).map((event) => ({ ...event, runId: id }));
  }

  async manifest(runId: string, name?: string): Promise<Manifest> {
    const { row, state } = this.#store.load(parseId('run', runId));
    if (name === undefined || name === state.plan.digest) return structuredClone(state.plan.manifest);
    requirePinned(row.id, await this.events(row.id), name);
    return structuredClone(readable(row.id, () => this.#store.log.plan(name)).manifest);
  }

  async changes(cursor?: string): Promise<{ runIds: string[]; cursor: string }> {
    return listChanges(this.#store, cursor);
  }

  async claim(requestId: string, options: Parameters<Engine['claim']>[1]): Promise<Claim> {
    const { by, for: forMs } = parseOptions.claim(options);
    const { id, runId } = this.#store.catalogue.request(parseId('request', requestId));
    const token = randomId(32);
    const { expiresAt, error } = await this.#store.commit(() => {
      const decided = this.#driver.decide(runId, {
        type: 'claim',
        requestId: id,
        by,
        tokenDigest: digest(token),
        forMs,
      });
      return { expiresAt: findRequest(decided.state, id).claim?.expiresAt, error: decided.error };
    });
    if (error || expiresAt === undefined) throw error;
    return { token, expiresAt };
  }

  async release(requestId: string, options: { claim: string }): Promise<void> {
    const tokenDigest = digest(parseOptions.release(options).claim);
    const { id, runId } = this.#store.catalogue.request(parseId('request', requestId));
    await this.#driver.send(runId, { type: 'release', requestId: id, tokenDigest });
  }

  async cancel(runId: string, options?: Parameters<Engine['cancel']>[1]): Promise<Run> {
    const command = { type: 'cancel', ...parseOptions.cancel(options) } as const;
    return this.#driver.show(await this.#driver.send(parseId('run', runId), command));
  }

  async retry(runId: string, options?: Parameters<Engine['retry']>[1]): Promise<Run> {
    const { by, drive } = parseOptions.retry(options);
    const before = await this.#driver.current(parseId('run', runId));
    const { id } = pinOf(before);
    const prepared = drive ? await prepareRetry(this.#driver.registry, before) : undefined;
    const state = await this.#driver.send(id, { type: 'retry', by });
    return this.#driver.show(prepared ? await this.#driver.drive(state, prepared) : state);
  }

  async migrate(runId: string, options?: Parameters<Engine['migrate']>[1]): Promise<Migration> {
    const { by, dryRun } = parseOptions.migrate(options);
    const id = parseId('run', runId);
    // Parsing takes time, and the run may store another value meanwhile.
    for (;;) {
      const before = await this.#driver.current(id);
      const { seq } = before;
      const code = this.#driver.registry.latest(pinOf(before));
      const { incompatible } = await reparse(code, storedValues(before));
      const command = { type: 'migrate', plan: code.plan, incompatible, by } as const;
      if (dryRun) return { ...planMigration(before, command), dryRun };
      const result = await this.#store.commit(() => {
        const { state } = this.#store.load(id);
        return state.seq === seq
          ? { planned: planMigration(state, command), ...this.#driver.decide(id, command) }
          : undefined;
      });
      if (result?.error) throw result.error;
      if (result) return { ...result.planned, dryRun };
    }
  }

  close(): Promise<void> {
    for (const worker of this.#workers) worker.stop();
    return this.#driver.close();
  }
}
