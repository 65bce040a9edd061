import type { EngineOptions } from '../../engine/api.js';
import { warn } from '../../engine/listener.js';
import type { WorkflowRegistry } from '../../engine/registry.js';
import { goesOnUnder, type Prepared, prepareResume } from '../../engine/sessions/preparation.js';
import { Slots } from '../../engine/sessions/slots.js';
import type { RemandError } from '../../errors.js';
import type { CommandOf, RunState } from '../../machine/index.js';
import { INTERRUPTED } from './assignments.js';
import type { Follower } from './follower.js';
import type { Call, Duty } from './polling/messages.js';
import { OnDemand } from './polling/on-demand.js';
import { engineQueue } from './protocol.js';
import { Runs } from './runs.js';
import type { Server } from './server.js';
import { Session, type Surroundings } from './session.js';

/** Sessions keep to `concurrency` themselves, so the SDK must never be the one to hold a handler back. */
const ANY_NUMBER = 100_000;
const RESUBMIT_MS = 1000;

/** Keeps one session for each run that this engine drives, and the pollers that serve them. */
export class Driver {
  readonly runs: Runs;
  readonly registry: WorkflowRegistry;
  /** Runs the workflows of every run on the task queue. That takes no user code, and starts no handler. */
  readonly #workflows: OnDemand;
  /** Takes the handlers that were given to this engine, and no others. */
  readonly #handlers: OnDemand;
  readonly #around: Surroundings;
  readonly #sessions = new Map<string, Session>();
  #isClosing = false;
  #hasStopped = false;

  constructor(server: Server, registry: WorkflowRegistry, { concurrency, onEvent }: EngineOptions) {
    const { engine, taskQueue, endpoint } = server;
    const poll = (duty: Duty): OnDemand => new OnDemand({ endpoint, identity: engine, duty }, this.#respond);
    this.registry = registry;
    this.#workflows = poll({ kind: 'workflows', queues: [taskQueue] });
    this.#handlers = poll({ kind: 'execute', queues: [engineQueue(taskQueue, engine)], most: ANY_NUMBER });
    this.runs = new Runs(server, this.#workflows, onEvent);
    this.#around = { runs: this.runs, slots: new Slots(concurrency), tally: { offers: 0 }, submit: this.#submit };
  }

  /** Has all that driving takes up and running while `use` is at work. */
  ready<Result>(use: () => Promise<Result>): Promise<Result> {
    const done = this.#workflows.during(() => this.#handlers.during(use));
    // The two start side by side.
    this.#handlers.during(() => done).catch(() => {});
    return done;
  }

  async resume(run: Follower, signal?: AbortSignal): Promise<RunState> {
    const prepared = await prepareResume(this.registry, run.state);
    return prepared ? this.drive(run, prepared, signal) : run.state;
  }

  async drive(run: Follower, prepared: Prepared, signal?: AbortSignal): Promise<RunState> {
    const isWanted = (): boolean => !this.#isClosing && !signal?.aborted;
    if (!isWanted()) return run.state;
    const left = await this.ready(async () => (isWanted() ? this.#sessionOf(run, prepared).join(signal) : run.state));
    return isWanted() && !run.isClosed && goesOnUnder(this.registry, left) ? this.resume(run, signal) : left;
  }

  #sessionOf(run: Follower, prepared: Prepared): Session {
    const known = this.#sessions.get(run.key);
    if (known && !known.hasEnded) return known;
    const session = new Session(run, prepared, this.#around);
    this.#sessions.set(run.key, session);
    // A session may outlast its callers, and needs the pollers for as long as it has handlers.
    void this.ready(() => this.runs.attend(run.key, () => session.watch()))
      .catch((error: unknown) => session.fail(error))
      .finally(() => this.#sessions.get(run.key) === session && this.#sessions.delete(run.key));
    return session;
  }

  async windDown(): Promise<void> {
    this.#isClosing = true;
    await Promise.all([...this.#sessions.values()].map((session) => session.close()));
  }

  async stopPolling(): Promise<void> {
    this.#hasStopped = true;
    await Promise.all([this.#handlers.drain(), this.#workflows.drain()]);
  }

  readonly #respond = async (call: Call): Promise<unknown> => {
    if (call.type === 'unprompted') return this.runs.witness(call.work);
    if (call.type !== 'execute') return undefined;
    return this.#sessions.get(call.work.key)?.execute(call.work.execution) ?? INTERRUPTED;
  };

  readonly #submit = (run: Follower, command: CommandOf<'settle'>): void => {
    const giveUp = (reason: string): void =>
      warn(`an outcome in run ${run.replica.state.started.runId} was not stored: ${reason}`);
    if (this.#hasStopped) giveUp('the engine has been closed');
    else {
      this.runs.send(run, { command }).catch(({ code, message }: RemandError) => {
        const mayPass = !this.#isClosing && (code === 'store-unavailable' || code === 'outcome-unknown');
        if (mayPass) setTimeout(this.#submit, RESUBMIT_MS, run, command).unref();
        else giveUp(message);
      });
    }
  };
}
