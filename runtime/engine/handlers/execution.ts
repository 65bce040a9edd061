import type { RunState, StartExecution } from '../../machine/index.js';
import type { Workflow } from '../../workflow.js';
import type { Chunk } from '../api.js';
import type { Transaction } from '../log/transaction.js';

/** One call of a handler, with the run and the code that it belongs to. */
export interface ExecutionContext extends StartExecution {
  /** It goes on changing. Read only what was there at the execution's start. */
  readonly state: RunState;
  readonly workflow: Workflow;
  /** The engine's option, as it was given. */
  readonly services: unknown;
  readonly channel: Channel;
}

/** How a running handler reaches its session. */
export interface Channel {
  /** The journal has something to store, or a call to look up. */
  wake(journal: SessionJournal): void;
  emit(chunk: Chunk, execution: number): void;
}

/** A journal, as its session sees it. */
export interface SessionJournal {
  /** Puts its commands into a write. It is called again before `stored` if that write was not stored. */
  decide(transaction: Transaction): void;
  /** Gives the handler what has been stored. Says what it needs next: another write, news of any write, or nothing. */
  stored(state: RunState, isDriven: boolean): 'write' | 'news' | undefined;
}
