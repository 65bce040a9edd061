import type { Span } from '@opentelemetry/api';
import { klona } from 'klona/json';
import type { Manifest } from '../../schemas/manifest/manifest.js';
import type { Background } from '../../schemas/run/background.js';
import type { Contract } from '../../schemas/run/contract.js';
import type { Request, Run } from '../../schemas/run/views.js';
import type { AuditRow } from '../audit/row.js';
import { RemandError } from '../errors.js';
import { needsDriver, nextTimer } from '../machine/index.js';
import type { Workflow } from '../workflow.js';
import type {
  Changes,
  Chunk,
  Claim,
  Engine,
  EngineOptions,
  LoggedEvent,
  Migration,
  Pruning,
  StartOptions,
  WorkflowEngine,
  WorkOptions,
} from './api.js';
import { auditRuns, digestsOf } from './calls/audit.js';
import type { CallDependencies } from './calls/dependencies.js';
import { parseRunId } from './calls/ids.js';
import { countRequests, listRequests, listRuns } from './calls/listings.js';
import { sendMessage } from './calls/messages.js';
import { parseOptions } from './calls/options.js';
import { listChanges, pruneRuns } from './calls/pruning.js';
import { migrateRun, resolveStep, retryRun } from './calls/repairs.js';
import {
  admitPerson,
  answerRequest,
  claimRequest,
  delegateSeat,
  getBackground,
  getRequest,
  releaseRequest,
} from './calls/requests.js';
import { startRun } from './calls/starts.js';
import { showRun } from './calls/views.js';
import { announce, announceChunk } from './listener.js';
import { Runs, type View } from './log/runs.js';
import { type LoadedWorkflow, WorkflowRegistry } from './registry.js';
import { Driver } from './sessions/driver.js';
import type { Store } from './store.js';
import { Meters } from './telemetry/meters.js';
import { describeCall, traceCall, traceEnd, traceOf } from './telemetry/spans.js';
import { type ReadLog, Watchers } from './watchers.js';
import { Worker } from './workers/worker.js';
import { workflowEngine } from './workflow-engine.js';

/** The engine, on any store. It owns the store, and closes it. */
export class CoreEngine implements Engine {
  readonly #dependencies: CallDependencies;
  readonly #concurrency: number | undefined;
  readonly #workers = new Set<Worker>();
  readonly #watchers = new Watchers();
  readonly #meters: Meters;
  readonly #calls = new Set<Promise<unknown>>();
  #closing: Promise<void> | undefined;

  /** The store may be given as a function, so that none is opened for workflows that are refused. */
  constructor({ workflows, services, concurrency, onEvent, onChunk }: EngineOptions, given: Store | (() => Store)) {
    const registry = new WorkflowRegistry(workflows, services);
    const store = typeof given === 'function' ? given() : given;
    const runs = new Runs(store, (runId, events, state, holdsLease) => {
      announce(onEvent, runId, events);
      this.#watchers.stored(runId, events);
      this.#meters.stored(events, state);
      traceEnd(events, state);
      const leavesWork = events.length > 0 && !holdsLease && (needsDriver(state) || nextTimer(state) !== undefined);
      if (leavesWork) this.#wakeWorkers();
    });
    const driver = new Driver(
      runs,
      registry,
      concurrency,
      () => this.close(),
      (chunk, execution) => {
        announceChunk(onChunk, chunk);
        this.#watchers.emit(chunk, execution);
      },
    );
    this.#dependencies = { store, runs, registry, driver, show: (state, replica) => showRun(registry, state, replica) };
    this.#meters = new Meters(this, this.#dependencies);
    this.#concurrency = concurrency;
  }

  // The outputs were parsed by the schemas from which their types were generated.
  start<Input, Outputs>(
    workflow: Workflow<Input, Outputs>,
    input: Input,
    options?: StartOptions,
  ): Promise<Run<Outputs>>;
  start(workflow: Workflow, input: unknown, options?: StartOptions): Promise<Run> {
    return this.#traced('start', undefined, (dependencies, span) => {
      const parsed = parseOptions.start(options);
      return startRun(dependencies, this.#load(workflow), input, { ...parsed, trace: traceOf(span) });
    });
  }

  of<Types extends Contract>(workflow: Workflow<unknown, unknown, Types>): WorkflowEngine<Types> {
    this.#load(workflow);
    return workflowEngine(this, workflow);
  }

  workflows(): Workflow[] {
    return this.#dependencies.registry.allLatest().map(({ workflow }) => workflow);
  }

  answer(requestId: string, answer: unknown, options?: unknown): Promise<Run> {
    return this.#traced('answer', requestId, (dependencies) => answerRequest(dependencies, requestId, answer, options));
  }

  admit(requestId: string, person: unknown, options?: unknown): Promise<void> {
    return this.#call((dependencies) => admitPerson(dependencies, requestId, person, options));
  }

  delegate(requestId: string, delegation: unknown, options?: unknown): Promise<Request> {
    return this.#call((dependencies) => delegateSeat(dependencies, requestId, delegation, options));
  }

  send(runId: string, label: string, value: unknown, options?: unknown): Promise<Run> {
    return this.#call((dependencies) => sendMessage(dependencies, parseRunId(runId), { label, value, options }));
  }

  resume(runId: string): Promise<Run> {
    return this.#call(({ driver, show }) => driver.resume(parseRunId(runId), show));
  }

  work(options: WorkOptions = {}): Promise<void> {
    return this.#call(async (dependencies) => {
      const { signal } = options;
      if (signal?.aborted) return;
      const worker = new Worker({ ...dependencies, concurrency: this.#concurrency }, options);
      this.#workers.add(worker);
      signal?.addEventListener('abort', worker.stop);
      try {
        await worker.run();
      } finally {
        signal?.removeEventListener('abort', worker.stop);
        this.#workers.delete(worker);
      }
    });
  }

  get(runId: string): Promise<Run> {
    return this.#call(({ runs, show }) => runs.read(parseRunId(runId), show));
  }

  runs(filter?: unknown): Promise<Run[]> {
    return this.#call((dependencies) => listRuns(dependencies, filter));
  }

  request(requestId: string): Promise<Request> {
    return this.#call((dependencies) => getRequest(dependencies, requestId));
  }

  requests(filter?: unknown): Promise<Request[]> {
    return this.#call((dependencies) => listRequests(dependencies, filter));
  }

  countRequests(filter?: unknown): Promise<number> {
    return this.#call((dependencies) => countRequests(dependencies, filter));
  }

  background(requestId: string): Promise<Background> {
    return this.#call((dependencies) => getBackground(dependencies, requestId));
  }

  events(runId: string, page?: unknown): Promise<LoggedEvent[]> {
    return this.#call(({ runs }) => {
      const { after, limit = Number.POSITIVE_INFINITY } = parseOptions.events(page);
      return runs.read(parseRunId(runId), (_state, { events, runId: id }) =>
        events.slice(after, after + limit).map((event) => ({ ...klona(event), runId: id })),
      );
    });
  }

  watch(runId: string, options?: unknown): AsyncIterable<LoggedEvent | Chunk> {
    const id = parseRunId(runId);
    const read: ReadLog = (after, limit) =>
      this.#call(({ runs }) =>
        runs.read(id, ({ end }, { events }) => ({
          events: events.slice(after, after + limit),
          length: events.length,
          isOver: end?.isOver === true,
        })),
      );
    return this.#watchers.watch(id, read, parseOptions.watch(options));
  }

  manifest(runId: string, digest?: string): Promise<Manifest> {
    return this.#call(({ runs }) =>
      runs.read(parseRunId(runId), (state, replica) => {
        if (digest === undefined) return klona(state.plan.manifest);
        if (replica.events.some((event) => 'manifest' in event && event.manifest === digest))
          return klona(replica.plan(digest).manifest);
        throw new RemandError('option-invalid', `run ${replica.runId} was never pinned to that manifest`);
      }),
    );
  }

  changes(cursor?: string): Promise<Changes> {
    return this.#call(({ store }) => listChanges(store, cursor));
  }

  audit(filter?: unknown): AsyncIterable<AuditRow> {
    return this.#stream(auditRuns(this.#dependencies, filter));
  }

  digests(runId: string): Promise<string[]> {
    return this.#call((dependencies) => digestsOf(dependencies, parseRunId(runId)));
  }

  claim(requestId: string, options: unknown): Promise<Claim> {
    return this.#call((dependencies) => claimRequest(dependencies, requestId, options));
  }

  release(requestId: string, options: unknown): Promise<void> {
    return this.#call((dependencies) => releaseRequest(dependencies, requestId, options));
  }

  cancel(runId: string, options?: unknown): Promise<Run> {
    return this.#call(({ runs, show }) =>
      runs.send(parseRunId(runId), { type: 'cancel', ...parseOptions.cancel(options) }, show),
    );
  }

  retry(runId: string, options?: unknown): Promise<Run> {
    return this.#call((dependencies) => retryRun(dependencies, parseRunId(runId), options));
  }

  resolve(runId: string, label: string, resolution: unknown, options?: unknown): Promise<Run> {
    return this.#call((dependencies) =>
      resolveStep(dependencies, parseRunId(runId), label, resolution, parseOptions.door(options).via),
    );
  }

  migrate(runId: string, options?: unknown): Promise<Migration> {
    return this.#call((dependencies) => migrateRun(dependencies, parseRunId(runId), options));
  }

  prune(options: unknown): Promise<Pruning> {
    return this.#call((dependencies) => pruneRuns(dependencies, options));
  }

  close(): Promise<void> {
    this.#closing ??= this.#close();
    return this.#closing;
  }

  async #close(): Promise<void> {
    const { driver, store } = this.#dependencies;
    for (const worker of this.#workers) worker.stop();
    this.#watchers.close();
    this.#meters.close();
    await driver.close();
    await Promise.allSettled(this.#calls);
    await store.close();
  }

  /** `close` waits for the calls that began before it. */
  async #call<Result>(make: (dependencies: CallDependencies) => Promise<Result>): Promise<Result> {
    if (this.#closing) throw new RemandError('engine-closed', 'the engine has been closed');
    const call = make(this.#dependencies);
    this.#calls.add(call);
    try {
      return await call;
    } finally {
      this.#calls.delete(call);
    }
  }

  /** As `#call`, in a span. Its run is known only when it is shown. */
  #traced(
    name: 'start' | 'answer',
    requestId: string | undefined,
    make: (dependencies: CallDependencies, span: Span) => Promise<Run>,
  ): Promise<Run> {
    return traceCall(name, (span) =>
      this.#call((dependencies) => {
        const show: View<Run> = (state, replica) => {
          describeCall(span, state, requestId);
          return dependencies.show(state, replica);
        };
        return make({ ...dependencies, show }, span);
      }),
    );
  }

  /** Each batch is a call of its own, so `close` does not wait for a reader that has stopped reading. */
  async *#stream<Item>(batches: AsyncIterator<Item[]>): AsyncGenerator<Item> {
    for (;;) {
      const batch = await this.#call(() => batches.next());
      if (batch.done) return;
      yield* batch.value;
    }
  }

  #load(workflow: Workflow): LoadedWorkflow {
    const { registry } = this.#dependencies;
    const known = registry.findDriver(workflow?.manifest?.fingerprint);
    const loaded = registry.add(workflow);
    if (!known) this.#wakeWorkers();
    return loaded;
  }

  #wakeWorkers(): void {
    for (const worker of this.#workers) worker.wake();
  }
}
