import { WorkflowExecutionAlreadyStartedError, WorkflowNotFoundError } from '@temporalio/client';
import type { EngineOptions } from '../../engine/api.js';
import { randomId } from '../../engine/ids.js';
import { announce } from '../../engine/listener.js';
import { invalid } from '../../engine/values/parse.js';
import { RemandError } from '../../errors.js';
import {
  begin,
  findRequest,
  fold,
  nextTimer,
  type RunState,
  type Start,
  transition,
  viewRequest,
} from '../../machine/index.js';
import { Follower, positionOf } from './follower.js';
import { lineOf } from './journal.js';
import { keyOfRun } from './keys.js';
import type { OnDemand } from './polling/on-demand.js';
import { type Generation, type Message, type Reply, type Unprompted, UPDATE_NAME, WORKFLOW_TYPE } from './protocol.js';
import { type Server, STATUS, statusOf } from './server.js';
import { whyTooLarge } from './sizes.js';
import { attributesOf, summaryOf } from './summary.js';

/** Replicas kept for runs that nothing here is using, so that a listing does not read each log anew. */
const IDLE_RUNS = 256;
const UNPROMPTED_MS = 15_000;

type Verdict = Pick<Reply, 'isStale'>;

/** Starts runs, reads them, and sends them commands. */
export class Runs {
  readonly server: Server;
  readonly #workflows: OnDemand;
  readonly #onEvent: EngineOptions['onEvent'];
  readonly #followers = new Map<string, Follower>();
  readonly #held = new Map<string, number>();
  readonly #written = new WeakMap<Follower, number>();

  constructor(server: Server, workflows: OnDemand, onEvent: EngineOptions['onEvent']) {
    this.server = server;
    this.#workflows = workflows;
    this.#onEvent = onEvent;
  }

  /** Keeps a run's replica, and a worker for its workflow, until `use` is done. */
  async attend<Result>(key: string, use: () => Promise<Result>): Promise<Result> {
    this.#held.set(key, (this.#held.get(key) ?? 0) + 1);
    try {
      return await this.#workflows.during(use);
    } finally {
      const holders = (this.#held.get(key) ?? 1) - 1;
      if (holders === 0) this.#held.delete(key);
      else this.#held.set(key, holders);
    }
  }

  /** Says whether the run is new. It needs no worker. */
  async create(start: Start, isAttended: boolean): Promise<boolean> {
    const { runId, plan } = start;
    const key = keyOfRun(runId);
    const { state, events } = begin(start, { now: Date.now(), nextId: randomId });
    const head = lineOf([{ events, brings: { digest: plan.digest, manifest: plan.manifest } }]);
    const problem = whyTooLarge(start.input, head, 0);
    if (problem) throw invalid('input-invalid', [{ path: 'input', message: problem }]);
    const { client, taskQueue } = this.server;
    await this.server.requireAttributes();
    try {
      await this.server.call(() =>
        client.workflow.start<(generation: Generation) => Promise<void>>(WORKFLOW_TYPE, {
          args: [{ key, head, length: head.length, isAttended }],
          taskQueue,
          workflowId: this.server.workflowId(key),
          workflowIdReusePolicy: 'REJECT_DUPLICATE',
          memo: { remand: summaryOf(state) },
          typedSearchAttributes: attributesOf(state),
        }),
      );
    } catch (thrown) {
      if (thrown instanceof Error && thrown.cause instanceof WorkflowExecutionAlreadyStartedError) return false;
      throw unsure(thrown, `whether run ${runId} was started: it is safe to start it again with that id`);
    }
    announce(this.#onEvent, runId, events);
    const run = await this.find(key, runId);
    if (run) this.#written.set(run, Date.now());
    return true;
  }

  /** Brings a run up to date with the server. `name` stands for it in errors until its log gives its id. */
  async find(key: string, name = key, announcesAfter = Number.POSITIVE_INFINITY): Promise<Follower | undefined> {
    const position = await positionOf(this.server, key);
    const known = this.#followers.get(key);
    this.#followers.delete(key);
    if (!position) return undefined;
    const run = known?.isAt(position) ? known : this.#follow(new Follower(this.server, key, name, position));
    run.announcesAfter = Math.min(run.announcesAfter, announcesAfter);
    this.#followers.set(key, run);
    for (const old of this.#followers.keys()) {
      if (this.#followers.size <= this.#held.size + IDLE_RUNS) break;
      if (!this.#held.has(old)) this.#followers.delete(old);
    }
    await run.catchUp(position);
    return run;
  }

  /** As `find`, with its due timers fired. Reading needs no worker unless one is due. */
  async current(key: string, name?: string): Promise<Follower | undefined> {
    const run = await this.find(key, name);
    if (!run) return undefined;
    if ((nextTimer(run.state) ?? Number.POSITIVE_INFINITY) > Date.now()) return run;
    await this.send(run, {});
    return run;
  }

  /** The runs that this engine changed lately, which a listing may not show yet. */
  writtenSince(time: number): RunState[] {
    const runs = [...this.#followers.values()];
    return runs.filter((run) => (this.#written.get(run) ?? 0) >= time).map((run) => run.replica.journal.state);
  }

  /** Has the machine take a message, and waits until the replica shows what came of it. */
  send(run: Follower, message: Message): Promise<Verdict> {
    if (run.isClosed) return Promise.resolve().then(() => judgeClosed(run, message));
    return this.attend(run.key, async () => {
      const reply = await this.#update(run, { ...message, from: this.server.engine });
      if (!reply) return judgeClosed(run, message);
      await run
        .until(() => run.replica.length >= reply.length && !run.isMoving)
        .catch((thrown: unknown) => {
          throw untold(thrown, run);
        });
      if (!reply.error) return reply;
      const { code, message: text, details, requestId } = reply.error;
      const request = requestId && structuredClone(viewRequest(run.state, findRequest(run.state, requestId)));
      throw new RemandError(code, text, request ? { ...details, request } : details);
    });
  }

  /** Sees a stretch of log into the store that this engine's worker is writing of its own accord. */
  witness({ key, after, length }: Unprompted): Promise<void> {
    return this.attend(key, async () => {
      const run = await this.find(key, key, after);
      await run?.until(() => run.replica.length >= length, AbortSignal.timeout(UNPROMPTED_MS));
      await run?.until(() => !run.isMoving);
    });
  }

  /** Gives nothing if the workflow has closed. */
  async #update(run: Follower, message: Message): Promise<Reply | undefined> {
    const handle = this.server.client.workflow.getHandle(this.server.workflowId(run.key));
    const { runId } = run.state.started;
    for (;;) {
      try {
        // Each call has an update id of its own: Temporal answers a reused one with the first result.
        return await this.server.call(() => handle.executeUpdate<Reply, [Message]>(UPDATE_NAME, { args: [message] }));
      } catch (thrown) {
        if (statusOf(thrown) === STATUS.precondition && run.fault) throw faultOf(run);
        if (!(thrown instanceof Error && thrown.cause instanceof WorkflowNotFoundError)) {
          throw untold(thrown, run);
        }
      }
      const position = await positionOf(this.server, run.key);
      if (!position || !run.isAt(position)) throw new RemandError('run-unknown', `there is no run ${runId}`);
      await run.catchUp(position);
      if (run.isClosed) return undefined;
    }
  }

  #follow(run: Follower): Follower {
    run.replica.listeners.add(({ from, events }, length, writer) => {
      if ((from ?? writer) !== this.server.engine || length <= run.announcesAfter) return;
      this.#written.set(run, Date.now());
      announce(this.#onEvent, run.replica.state.started.runId, events);
    });
    return run;
  }
}

export function faultOf({ state, fault }: Follower): RemandError {
  return new RemandError('run-damaged', `run ${state.started.runId} cannot go on: ${fault}`);
}

/** A write whose answer never came may still be applied. */
function unsure(thrown: unknown, what: string): unknown {
  const status = statusOf(thrown);
  if (status !== STATUS.deadline && status !== STATUS.unavailable) return thrown;
  return new RemandError('outcome-unknown', `Temporal did not say ${what}`, {}, { cause: thrown });
}

function untold(thrown: unknown, { replica }: Follower): unknown {
  return unsure(
    thrown,
    `whether run ${replica.state.started.runId} took that: it may do so yet, and it is safe to repeat`,
  );
}

/** A closed workflow takes no updates, but the machine can say here what it would: "already done", or what won. */
function judgeClosed(run: Follower, { command }: Message): Verdict {
  if (command?.type === 'migrate') {
    if (command.seq === run.state.seq) throw run.terminated();
    return { isStale: true };
  }
  const { events: log, journal } = run.replica;
  const copy = fold(log, journal.plan);
  const { events, error } = transition(copy, command ?? { type: 'tick' }, { now: Date.now(), nextId: randomId });
  if (error) throw new RemandError(error.code, error.message, structuredClone(error.details));
  if (events.length > 0) throw run.terminated();
  return {};
}
