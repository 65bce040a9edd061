import type { Run } from '../../../schemas/run/views.js';
import { randomId } from '../../engine/ids.js';
import { warn } from '../../engine/listener.js';
import type { WorkflowRegistry } from '../../engine/registry.js';
import { goesOnUnder, type Prepared, prepareResume } from '../../engine/sessions/preparation.js';
import { Slots } from '../../engine/sessions/slots.js';
import { RemandError } from '../../errors.js';
import { type Command, type RunState, transition, viewRun } from '../../machine/index.js';
import type { ListedRow } from './catalogue.js';
import type { Presence } from './presence.js';
import { Session, type Surroundings } from './session.js';
import type { Store } from './store.js';

const RESUBMIT_MS = 1000;

/** Sends commands to runs, and keeps one session for each run that this engine drives. */
export class Driver {
  readonly around: Surroundings;
  readonly registry: WorkflowRegistry;
  readonly #sessions = new Map<string, Session>();
  #closing: Promise<void> | undefined;

  constructor(store: Store, presence: Presence, registry: WorkflowRegistry, now: () => number, concurrency?: number) {
    const submit = (runId: string, command: Command): void => {
      this.send(runId, command).catch(({ code, message }: RemandError) => {
        if (code === 'store-unavailable') setTimeout(() => submit(runId, command), RESUBMIT_MS).unref();
        else warn(`an outcome in run ${runId} was not stored: ${message}`);
      });
    };
    this.around = { store, presence, now, submit, slots: new Slots(concurrency) };
    this.registry = registry;
  }

  get isClosing(): boolean {
    return this.#closing !== undefined;
  }

  isDriving(runId: string): boolean {
    return this.#sessions.has(runId);
  }

  show(state: RunState): Run {
    return this.registry.showRun(viewRun(state));
  }

  /** Within a write: gives the machine one command. Throws nothing of its own, since due timers may have fired. */
  decide(runId: string, command: Command): { state: RunState; error?: RemandError } {
    const { store, now } = this.around;
    const loaded = store.load(runId);
    const { events, error } = store.advance(loaded, () =>
      transition(loaded.state, command, { now: now(), nextId: randomId }),
    );
    store.append(loaded, events);
    return {
      state: loaded.state,
      error: error && new RemandError(error.code, error.message, structuredClone(error.details)),
    };
  }

  /** Stores what a command does, without driving the run. */
  async send(runId: string, command: Command): Promise<RunState> {
    const { state, error } = await this.around.store.commit(() => this.decide(runId, command));
    this.#sessions.get(runId)?.wake();
    if (error) throw error;
    return state;
  }

  /** A run with its due timers fired. Reading writes nothing unless one is due. */
  async current(runId: string): Promise<RunState> {
    const { row, state } = this.around.store.load(runId);
    return row.due !== null && row.due <= this.around.now() ? this.send(runId, { type: 'tick' }) : state;
  }

  /** Fires the due timers of many runs, a page to a commit. A damaged run holds up no other. */
  async fireTimers(rows: readonly ListedRow[], onDamage?: (row: ListedRow, error: RemandError) => void): Promise<void> {
    const PAGE = 500;
    for (let first = 0; first < rows.length; first += PAGE) {
      const ticks = rows.slice(first, first + PAGE).map(async (row) => {
        await this.send(row.id, { type: 'tick' }).catch((error: unknown) => {
          if (!(error instanceof RemandError) || error.code !== 'run-damaged') throw error;
          onDamage?.(row, error);
        });
      });
      await Promise.all(ticks);
    }
  }

  async resume(runId: string, signal?: AbortSignal): Promise<RunState> {
    const state = await this.current(runId);
    const prepared = await prepareResume(this.registry, state);
    return prepared && !signal?.aborted ? this.drive(state, prepared, signal) : state;
  }

  async drive(state: RunState, prepared: Prepared, signal?: AbortSignal): Promise<RunState> {
    if (this.isClosing) return state;
    const { runId } = state.started;
    const session =
      this.#sessions.get(runId) ?? new Session(runId, prepared, this.around, () => this.#sessions.delete(runId));
    this.#sessions.set(runId, session);
    const left = await session.join(signal);
    const goesOn = goesOnUnder(this.registry, left) && !this.isClosing && !signal?.aborted;
    return goesOn ? this.resume(runId, signal) : left;
  }

  close(): Promise<void> {
    this.#closing ??= Promise.all([...this.#sessions.values()].map((session) => session.close())).then(() => {
      this.around.store.close();
      return this.around.presence.leave();
    });
    return this.#closing;
  }
}
