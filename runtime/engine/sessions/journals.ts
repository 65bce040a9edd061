import type { RunState } from '../../machine/index.js';
import type { Chunk } from '../api.js';
import type { Channel, SessionJournal } from '../handlers/execution.js';
import { detached } from '../handlers/isolation.js';
import type { Transaction } from '../log/transaction.js';

/** The journals of a session's handlers that have something to store or to wait for. */
export class Journals implements Channel {
  readonly #journals = new Set<SessionJournal>();
  readonly #wakeSession: () => void;
  readonly emit: (chunk: Chunk, execution: number) => void;

  constructor(wakeSession: () => void, emit: Channel['emit']) {
    this.#wakeSession = wakeSession;
    this.emit = emit;
  }

  wake(journal: SessionJournal): void {
    this.#journals.add(journal);
    // The engine's own work must not run in the handler's context, or its errors would be blamed on the handler.
    detached(this.#wakeSession);
  }

  decide(transaction: Transaction): void {
    for (const journal of this.#journals) journal.decide(transaction);
  }

  stored(state: RunState, isDriven: boolean): void {
    for (const journal of this.#journals) {
      const need = journal.stored(state, isDriven);
      if (need === 'write') this.#wakeSession();
      else if (!need) this.#journals.delete(journal);
    }
  }
}
