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
import { parseId, parseOptions } from '../../engine/calls/options.js';
import { randomId } from '../../engine/ids.js';
import { requirePinned } from '../../engine/log/reading.js';
import type { WorkflowRegistry } from '../../engine/registry.js';
import { pinOf, prepareRetry, prepareStart } from '../../engine/sessions/preparation.js';
import { parseAnswer } from '../../engine/values/answers.js';
import { invalid } from '../../engine/values/parse.js';
import { checkRepeatedStart, parseStart } from '../../engine/values/starts.js';
import { reparse } from '../../engine/values/stored.js';
import { RemandError } from '../../errors.js';
import { findRequest, planMigration, type RunState, storedValues, viewRequest, viewRun } from '../../machine/index.js';
import type { Workflow } from '../../workflow.js';
import { listChanges } from './changes.js';
import { Driver } from './driver.js';
import type { Follower } from './follower.js';
import { listRequests, listRuns } from './listings.js';
import { getRequest, getRequestStartingWith, getRun } from './lookup.js';
import type { Runs } from './runs.js';
import type { Server } from './server.js';
import { whyTooLarge } from './sizes.js';
import { Worker } from './worker.js';

export class TemporalEngine {
  readonly #registry: WorkflowRegistry;
  readonly #driver: Driver;
  readonly #runs: Runs;
  readonly #concurrency: number | undefined;
  readonly #workers = new Set<Worker>();
  readonly #calls = new Set<Promise<unknown>>();
  #closing: Promise<void> | undefined;

  constructor(options: EngineOptions, registry: WorkflowRegistry, server: Server) {
    this.#registry = registry;
    this.#driver = new Driver(server, registry, options);
    this.#runs = this.#driver.runs;
    this.#concurrency = options.concurrency;
  }

  // The outputs were parsed by the schemas from which their types were generated.
  start<Input, Outputs>(
    workflow: Workflow<Input, Outputs>,
    input: Input,
    options?: StartOptions,
  ): Promise<Run<Outputs>>;
  start(workflow: Workflow, input: unknown, options?: StartOptions): Promise<Run> {
    return this.#call(async () => {
      const { drive, ...identity } = parseOptions.start(options);
      const code = this.#registry.add(workflow);
      const start = await parseStart(code, input, identity);
      const { runId: id, plan } = start;
      const { name, fingerprint } = plan.manifest;
      const isAttended = drive && this.#registry.canDrive({ id, workflow: name, fingerprint });
      const go = async (): Promise<RunState> => {
        const isNew = await this.#runs.create(start, isAttended);
        const run = await getRun(this.#runs, id);
        if (!isNew) checkRepeatedStart(run.state.started, start);
        if (!drive || !this.#registry.canDrive(pinOf(run.state))) return run.state;
        if (!isNew) return this.#driver.resume(run);
        return this.#driver.drive(run, prepareStart(code));
      };
      return this.#show(await (isAttended ? this.#driver.ready(go) : go()));
    });
  }

  answer(requestId: string, answer: Answer): Promise<Run> {
    return this.#onRequest(requestId, async (run, id) => {
      const { state, replica } = run;
      const parsed = await parseAnswer(answer, state, id, this.#registry);
      const problem = whyTooLarge(parsed.value ?? parsed.form, parsed, replica.bytes);
      const path = parsed.value !== undefined ? 'value' : parsed.form !== undefined ? 'form' : 'note';
      if (problem) throw invalid('answer-invalid', [{ path, message: problem }]);
      await this.#runs.send(run, { command: { type: 'answer', requestId: id, answer: parsed } });
      return this.#show(run.state);
    });
  }

  resume(runId: string): Promise<Run> {
    return this.#onRun(runId, async (run) => this.#show(await this.#driver.resume(run)));
  }

  work(options: WorkOptions = {}): Promise<void> {
    return this.#call(async () => {
      const { signal } = options;
      if (signal?.aborted) return;
      const worker = new Worker(this.#driver, this.#concurrency, options);
      this.#workers.add(worker);
      signal?.addEventListener('abort', worker.stop);
      await worker.run().finally(() => {
        signal?.removeEventListener('abort', worker.stop);
        this.#workers.delete(worker);
      });
    });
  }

  get(runId: string): Promise<Run> {
    return this.#onRun(runId, async ({ state }) => this.#show(state));
  }

  runs(filter?: RunFilter): Promise<Run[]> {
    return this.#call(() => listRuns(this.#driver, parseOptions.runs(filter)));
  }

  request(requestId: string): Promise<Request> {
    return this.#call(async () => {
      const { run, id } = await getRequestStartingWith(this.#runs, parseId('request', requestId));
      return this.#registry.showRequest(viewRequest(run.state, findRequest(run.state, id)), pinOf(run.state));
    });
  }

  requests(filter?: RequestFilter): Promise<Request[]> {
    return this.#call(() => listRequests(this.#driver, parseOptions.requests(filter)));
  }

  async events(runId: string, page?: { after?: number; limit?: number }): Promise<LoggedEvent[]> {
    const { after, limit = Number.POSITIVE_INFINITY } = parseOptions.events(page);
    return this.#onRun(runId, async ({ replica, state }) =>
      structuredClone(replica.events.slice(after, after + limit)).map((event) => ({
        ...event,
        runId: state.started.runId,
      })),
    );
  }

  manifest(runId: string, name?: string): Promise<Manifest> {
    return this.#onRun(runId, async ({ replica, state }) => {
      if (name !== undefined) requirePinned(state.started.runId, replica.events, name);
      return structuredClone(replica.journal.plan(name ?? state.plan.digest).manifest);
    });
  }

  changes(cursor?: string): Promise<{ runIds: string[]; cursor: string }> {
    return this.#call(() => listChanges(this.#runs, cursor));
  }

  async claim(requestId: string, options: Parameters<Engine['claim']>[1]): Promise<Claim> {
    const { by, for: forMs } = parseOptions.claim(options);
    return this.#onRequest(requestId, async (run, id) => {
      const token = randomId(32);
      const tokenDigest = digest(token);
      await this.#runs.send(run, { command: { type: 'claim', requestId: id, by, tokenDigest, forMs } });
      for (const event of run.replica.events) {
        if (event.type === 'request-claimed' && event.tokenDigest === tokenDigest) {
          return { token, expiresAt: event.expiresAt };
        }
      }
      throw new Error(`the claim on request ${id} was taken, yet it is not in the log`);
    });
  }

  async release(requestId: string, options: { claim: string }): Promise<void> {
    const tokenDigest = digest(parseOptions.release(options).claim);
    await this.#onRequest(requestId, (run, id) =>
      this.#runs.send(run, { command: { type: 'release', requestId: id, tokenDigest } }),
    );
  }

  async cancel(runId: string, options?: Parameters<Engine['cancel']>[1]): Promise<Run> {
    const command = { type: 'cancel', ...parseOptions.cancel(options) } as const;
    return this.#onRun(runId, async (run) => {
      await this.#runs.send(run, { command });
      return this.#show(run.state);
    });
  }

  async retry(runId: string, options?: Parameters<Engine['retry']>[1]): Promise<Run> {
    const { by, drive } = parseOptions.retry(options);
    return this.#onRun(runId, async (run) => {
      const prepared = drive ? await prepareRetry(this.#registry, run.state) : undefined;
      await this.#runs.send(run, { command: { type: 'retry', by } });
      return this.#show(prepared ? await this.#driver.drive(run, prepared) : run.state);
    });
  }

  async migrate(runId: string, options?: Parameters<Engine['migrate']>[1]): Promise<Migration> {
    const { by, dryRun } = parseOptions.migrate(options);
    return this.#onRun(runId, async (run) => {
      // Parsing takes time, and the run may store another value meanwhile.
      for (;;) {
        const { state } = run;
        const { seq } = state;
        const code = this.#registry.latest(pinOf(state));
        const { incompatible } = await reparse(code, storedValues(state));
        if (state.seq !== seq) continue;
        const planned = { ...planMigration(state, { type: 'migrate', plan: code.plan, incompatible, by }), dryRun };
        if (dryRun) return planned;
        const brings = run.replica.toBring(code.plan);
        const command = {
          type: 'migrate',
          digest: code.plan.digest,
          incompatible: [...incompatible],
          seq,
          by,
        } as const;
        if (!(await this.#runs.send(run, { command, brings })).isStale) return planned;
      }
    });
  }

  close(): Promise<void> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  async #close(): Promise<void> {
    for (const worker of this.#workers) worker.stop();
    await this.#driver.windDown();
    await Promise.allSettled(this.#calls);
    await this.#driver.stopPolling();
    await this.#runs.server.connection.close();
  }

  /** `close` waits for the calls that began before it. */
  async #call<Result>(make: () => Promise<Result>): Promise<Result> {
    if (this.#closing) throw new RemandError('engine-closed', 'the engine has been closed');
    const call = make();
    this.#calls.add(call);
    return call.finally(() => this.#calls.delete(call));
  }

  #onRun<Result>(runId: string, use: (run: Follower) => Promise<Result>): Promise<Result> {
    return this.#call(async () => use(await getRun(this.#runs, parseId('run', runId))));
  }

  #onRequest<Result>(requestId: string, use: (run: Follower, id: string) => Promise<Result>): Promise<Result> {
    return this.#call(async () => {
      const { run, id } = await getRequest(this.#runs, parseId('request', requestId));
      return use(run, id);
    });
  }

  #show(state: RunState): Run {
    return this.#registry.showRun(viewRun(state));
  }
}
