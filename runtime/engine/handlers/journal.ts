import { AsyncLocalStorage } from 'node:async_hooks';
import { klona } from 'klona/json';
import type { CallResult } from '../../../schemas/run/views.js';
import type { Json } from '../../../schemas/values/json.js';
import { keyOf, whyNoKey } from '../../../schemas/values/keys.js';
import { quoteShort } from '../../../schemas/values/text.js';
import { type CommandOf, findCall, isMoving, type Outcome, type RunState } from '../../machine/index.js';
import type { Transaction } from '../log/transaction.js';
import { describeIssues, digestOfGiven, parseValue, storedForm } from '../values/parse.js';
import type { AttemptControl } from './control.js';
import type { ExecutionContext, SessionJournal } from './execution.js';

// What one execution begins through `once` and `tools`. Results that its round already has are given from the log.
// Anything new becomes a command, which the run's session puts into its next write. After each write the journal gives
// the handler what has ended. If all that is left is calls that must wait, and that is still so a macrotask later, the
// handler is let go.

/** How a journal reaches the attempt that it belongs to. */
export interface Attempt {
  readonly signal: AbortSignal;
  readonly isIrreversible: boolean;
  /** Ends the attempt with this outcome, whatever the handler goes on to do. */
  stop(outcome: Outcome, reason: string): void;
}

interface Entry {
  readonly command: CommandOf<'once' | 'call'>;
  /** `problem` says why the store could not take its value. */
  done(isStored: boolean, problem?: string): void;
  problem?: string;
}

interface PendingCall {
  readonly tool: string;
  readonly key: string;
  /** The log has it, with this input. Until then its key may name another call. */
  isTaken: boolean;
  readonly resolve: (result: CallResult) => void;
}

/** The `once` whose work the current code is part of. */
const enclosing = new AsyncLocalStorage<{ readonly journal: Journal; isRunning: boolean }>();

export class Journal implements SessionJournal, AttemptControl {
  readonly #execution: ExecutionContext;
  readonly #attempt: Attempt;
  readonly #onces = new Map<string, Promise<Json | undefined>>();
  readonly #calls = new Set<PendingCall>();
  readonly #exhausted = new Set<string>();
  readonly #entries: Entry[] = [];
  readonly #returnChecks: (() => void)[] = [];
  /** How many of the entries are in the open write. */
  #sent = 0;
  /** The `once`s that are running or being stored. */
  #working = 0;
  /** The length of the log when all its calls were last found waiting. */
  #stuckAt: number | undefined;
  #letGo: NodeJS.Immediate | undefined;
  #isClosed = false;

  constructor(execution: ExecutionContext, attempt: Attempt) {
    this.#execution = execution;
    this.#attempt = attempt;
    // Its calls will never be answered then, so a handler that waits for them must not be waited for.
    attempt.signal.addEventListener('abort', () => this.#considerLettingGo());
  }

  get hasOpenCalls(): boolean {
    return this.#calls.size > 0;
  }

  /** Nothing more is stored, and no promise settles. Each is its own, so none keeps an abandoned handler alive. */
  close(): void {
    this.#isClosed = true;
    this.#entries.length = this.#sent = 0;
    this.#calls.clear();
    clearImmediate(this.#letGo);
  }

  // What is stored is what the work gave, by way of JSON.
  once<Result>(given: Json, work: () => Result | PromiseLike<Result>): Promise<Result>;
  once(given: Json, work: () => unknown): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (this.#isClosed) return;
      this.#once(given, work).then(
        (value) => this.#isClosed || resolve(klona(value)),
        (thrown: unknown) => this.#isClosed || reject(thrown),
      );
    });
  }

  async #once(given: Json, work: () => unknown): Promise<Json | undefined> {
    const key = keyOf(given);
    if (key === undefined) throw new TypeError(`the key of once() ${whyNoKey(given)}`);
    if (typeof work !== 'function') throw new TypeError('once() takes a function after its key, as in () => work()');
    this.#attempt.signal.throwIfAborted();
    const stored = this.#execution.onces?.get(key);
    if (stored && stored.seq < this.#execution.execution) {
      this.#considerLettingGo();
      return stored.value;
    }
    const running = this.#onces.get(key) ?? this.#work(key, work);
    this.#onces.set(key, running);
    return running.catch((thrown: unknown) => {
      if (this.#onces.get(key) === running) this.#onces.delete(key);
      throw thrown;
    });
  }

  async #work(key: string, work: () => unknown): Promise<Json | undefined> {
    const { signal, isIrreversible } = this.#attempt;
    const { execution, node } = this.#execution;
    const marker = { journal: this, isRunning: true };
    const name = `the result of once(${quoteShort(key)})`;
    this.#working++;
    this.#considerLettingGo();
    try {
      const result = storedForm(await (node.tools.length > 0 ? enclosing.run(marker, work) : work()), name);
      if (result.issues) throw new TypeError(describeIssues(result.issues));
      // Work that was told to stop may have returned half of its result. An irreversible step's may be its only receipt.
      if (isIrreversible && signal.aborted) return result.value;
      signal.throwIfAborted();
      await new Promise<void>((resolve, reject) =>
        this.#send({ type: 'once', execution, key, value: result.value }, (isStored, problem) => {
          if (problem) reject(new RangeError(`${name} ${problem}`));
          else if (isStored || isIrreversible) resolve();
          else reject(new DOMException('the result of this step is no longer wanted', 'AbortError'));
        }),
      );
      return result.value;
    } finally {
      marker.isRunning = false;
      this.#working--;
      this.#considerLettingGo();
    }
  }

  call(tool: string, given: Json, input: unknown): Promise<CallResult> {
    return new Promise((resolve) => {
      if (this.#isClosed) return;
      const key = keyOf(given);
      const around = enclosing.getStore();
      if (key === undefined)
        this.misused(`the key of a call of "${tool}" ${whyNoKey(given)}: a tool takes (key, input)`);
      else if (around?.journal === this && around.isRunning)
        this.misused(`"${tool}" was called inside once(), which could then not be paused: call it outside`);
      else this.#make({ tool, key, isTaken: false, resolve }, input);
    });
  }

  #make(call: PendingCall, input: unknown): void {
    const { execution, calls, workflow, channel } = this.#execution;
    const { tool, key } = call;
    const digest = digestOfGiven(input);
    const givenDigest = digest ?? '';
    const known = findCall(calls, tool, key);
    call.isTaken = known !== undefined && known.made.seq < execution && known.made.givenDigest === givenDigest;
    const { aborted } = this.#attempt.signal;
    if (call.isTaken && known?.ended && known.ended.seq < execution && !aborted) this.#tell(call, known.ended.result);
    else {
      this.#calls.add(call);
      this.#stuckAt = undefined;
    }
    this.#considerLettingGo();
    if (aborted || !this.#calls.has(call)) return;
    if (call.isTaken) {
      channel.wake(this);
      return;
    }
    const schema = workflow.schemas.nodes.get(tool)?.call;
    const wasTold = this.#exhausted.has(tool);
    const send = (parsed: CommandOf<'call'>['parsed']): void =>
      this.#send({ type: 'call', execution, tool, key, givenDigest, parsed, wasTold }, (isStored) => {
        call.isTaken = isStored;
      });
    if (digest === undefined || !schema) send({ problem: 'input: is not JSON' });
    else
      void parseValue(schema, klona(input), 'input').then((parsed) =>
        send(parsed.issues ? { problem: describeIssues(parsed.issues) } : { input: parsed.value ?? null }),
      );
  }

  #tell({ tool, resolve }: PendingCall, result: CallResult): void {
    if (result.status === 'exhausted') this.#exhausted.add(tool);
    resolve(klona(result));
  }

  misused(message: string): void {
    if (!this.#isClosed) this.#attempt.stop({ kind: 'failed', code: 'threw', message, retry: false }, message);
  }

  beforeReturn(check: () => void): void {
    this.#returnChecks.push(check);
  }

  checkReturn(): void {
    for (const check of this.#returnChecks) check();
  }

  #send(command: Entry['command'], done: Entry['done']): void {
    if (this.#isClosed || (command.type === 'call' && this.#attempt.signal.aborted)) return;
    this.#entries.push({ command, done });
    this.#execution.channel.wake(this);
  }

  decide(transaction: Transaction): void {
    this.#sent = 0;
    for (const entry of this.#entries) {
      if (transaction.isFull) break;
      const { command } = entry;
      const problem = transaction.whyTooLarge(command.type === 'once' ? command.value : command.parsed);
      if (!problem) transaction.run(command);
      else if (command.type === 'call') transaction.run({ ...command, parsed: { problem: `input: ${problem}` } });
      entry.problem = problem;
      this.#sent++;
    }
  }

  stored(state: RunState, isDriven: boolean): 'write' | 'news' | undefined {
    const execution = state.executions.get(this.#execution.execution);
    const round = execution && !state.draining.has(execution) ? execution.node.current : undefined;
    for (const { done, problem } of this.#entries.splice(0, this.#sent)) done(round !== undefined, problem);
    this.#sent = 0;
    if (round && !this.#attempt.signal.aborted) {
      let isStuck = true;
      for (const call of this.#calls) {
        const known = call.isTaken ? findCall(round.calls, call.tool, call.key) : undefined;
        if (known?.ended) {
          this.#calls.delete(call);
          this.#tell(call, known.ended.result);
        } else isStuck &&= known !== undefined && !isMoving(state, known, isDriven);
      }
      this.#stuckAt = isStuck ? state.seq : undefined;
      this.#considerLettingGo();
    }
    if (this.#entries.length > 0) return 'write';
    return round && this.#calls.size > 0 ? 'news' : undefined;
  }

  /** Call it whenever the handler has done or been given anything: the macrotask then starts again. */
  #considerLettingGo(): void {
    clearImmediate(this.#letGo);
    const seen = this.#attempt.signal.aborted ? 0 : this.#stuckAt;
    if (seen === undefined || this.#working > 0 || this.#calls.size === 0) return;
    this.#letGo = setImmediate(() =>
      this.#attempt.stop({ kind: 'let-go', seen }, 'this step is waiting for a call, and will be called again'),
    );
  }
}
