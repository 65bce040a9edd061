import { condition, proxyActivities, sleep, workflowInfo } from '@temporalio/workflow';
import { needsDriver, nextTimer, type RunState } from '../../../machine/index.js';
import type { Journal } from '../journal.js';
import { type Activities, codeQueue, engineQueue, type Generation, type Message } from '../protocol.js';

/** An engine that has not been heard for this long is taken for dead. */
const SILENCE_MS = 8000;
/** How long workers leave a new run to the engine that started it. */
const HEAD_START_MS = 5000;
/** Temporal wants a limit, but a step's timeout is the machine's business. */
const UNLIMITED = '3700 days';

/** Keeps going whatever the state of a run calls for: its handlers, a call for a worker, and its next timer. */
export class Dispatcher {
  readonly #key: string;
  readonly #post: (message: Message) => void;
  readonly #executions = new Set<number>();
  readonly #calls = new Set<string>();
  readonly #timers = new Set<number>();
  #isAttended: boolean;

  constructor({ key, isAttended = false }: Generation, post: (message: Message) => void) {
    this.#key = key;
    this.#post = post;
    this.#isAttended = isAttended;
  }

  heardFromDriver(): void {
    this.#isAttended = false;
  }

  follow({ state, assignees }: Journal): void {
    for (const { seq, label } of state.executions.values()) {
      if (!this.#executions.has(seq)) this.#execute(seq, label, assignees.get(seq) ?? '');
    }
    if (this.#isAttended) this.#awaitStarter();
    else if (needsDriver(state) && state.executions.size === 0) this.#callWorker(state);
    const due = nextTimer(state);
    if (due !== undefined && ![...this.#timers].some((armed) => armed <= due)) this.#arm(due);
  }

  /** After continue-as-new this is asked again of the same engine, which then reports on the same attempt. */
  #execute(execution: number, label: string, from: string): void {
    this.#executions.add(execution);
    const { execute } = proxyActivities<Activities>({
      taskQueue: engineQueue(workflowInfo().taskQueue, from),
      summary: label,
      scheduleToStartTimeout: SILENCE_MS,
      heartbeatTimeout: SILENCE_MS,
      startToCloseTimeout: UNLIMITED,
      retry: { maximumAttempts: 1 },
    });
    execute({ key: this.#key, label, execution }).then(
      ({ outcome, offer }) => this.#post({ from, offer, command: { type: 'settle', execution, outcome } }),
      () => this.#post({ command: { type: 'settle', execution, outcome: { kind: 'interrupted' } } }),
    );
  }

  #awaitStarter(): void {
    void condition(() => !this.#isAttended, HEAD_START_MS).then((hasCome) => {
      this.#isAttended = false;
      if (!hasCome) this.#post({});
    });
  }

  /** The call stays in its queue until a worker takes it, and Temporal repeats it if that worker dies. */
  #callWorker({ started, plan }: RunState): void {
    const taskQueue = codeQueue(workflowInfo().taskQueue, started.workflow, plan.manifest.fingerprint);
    if (this.#calls.has(taskQueue)) return;
    this.#calls.add(taskQueue);
    const { drive } = proxyActivities<Activities>({
      taskQueue,
      heartbeatTimeout: SILENCE_MS,
      startToCloseTimeout: UNLIMITED,
      retry: { maximumInterval: '10s' },
    });
    const again = (): void => {
      this.#calls.delete(taskQueue);
      this.#post({});
    };
    drive({ key: this.#key }).then(again, again);
  }

  #arm(due: number): void {
    this.#timers.add(due);
    void sleep(Math.max(1, due - Date.now())).then(() => {
      this.#timers.delete(due);
      this.#post({});
    });
  }
}
