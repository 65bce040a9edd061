import type { Failure } from './events.js';
import type { NodeStatus } from './views.js';

/** What stands around a request in its run. Apart from `reason`, it has no value, note, message or key of an item. */
export interface Background {
  /** While the request is open: the checks that have begun. Seen from outside its scope, a check counts for each item. */
  checks: { label: string; status: NodeStatus; count: number }[];
  /** While it is open: who has replied to its own step or to one upstream, and whose yeses stand upstream. */
  contributions: { label: string; gave: 'reply' | 'form' | 'yes'; by: string[] }[];
  /** While it is open: what has failed, in its own item or elsewhere. */
  failures: (Pick<Failure, 'label' | 'code'> & { count: number })[];
  /** Why it was superseded or cancelled. */
  reason?: string;
  /** The latest request for the same question, if it has been asked again. */
  successor?: { id: string; round: number; isOpen: boolean };
}
