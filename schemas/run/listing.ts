import type { RequestKind } from './events.js';
import type { RunStatus } from './views.js';

/** What finds a run without its log. */
export interface RunIndex {
  readonly workflow: string;
  readonly fingerprint: string;
  readonly status: RunStatus;
  readonly startedAt: string;
  /** The key of the name of whoever started it. */
  readonly starter?: string;
  /** There is work that only an engine with the run's code can do. */
  readonly needsDriver: boolean;
  /** When its next timer is due. */
  readonly due: number | undefined;
  /** How it ends is settled, so a request to cancel it has nothing left to do. */
  readonly isEnding?: true;
  /** It has ended for good and no handler is running, so a store may let it expire. */
  readonly isOver: boolean;
  /** For an exclusive run: the queue that it joins when it is made, and leaves once it is over. */
  readonly queue?: { readonly key: string; readonly isWaiting: boolean };
}

export interface RequestIndex {
  readonly id: string;
  readonly label: string;
  readonly kind: RequestKind;
  readonly openedAt: string;
  readonly isOpen: boolean;
  /** The keys of the names and groups that it waits for now. Absent if anyone may answer. */
  readonly audience?: readonly string[];
  /** The keys of the names that it does not wait for, whatever their groups. */
  readonly excluded: readonly string[];
}
