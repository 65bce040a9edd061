import { RemandError } from '../../../runtime/errors.js';

/** What was seen from outside the engine, to be held against the logs. */
export class Witness {
  runIds = [];
  /** Runs whose start, or whose cancellation, was acknowledged. */
  started = new Set();
  cancelled = new Set();
  calls = [];
  answers = [];
  resolutions = [];
  messages = [];
  delegations = [];
  /** What `once` gave, and what was asked of tools. */
  onces = [];
  toolCalls = [];
  /** Tokens from handlers that had been let go, which no log may have. */
  void = [];
  announced = [];
  /** Each time a file was hashed, with the length of its run's log at that moment. */
  reads = [];
  /** For an exclusive workflow, the length of each run's log after each commit. */
  moments = [];
  unexpected = [];
  #tokens = 0;

  constructor(counts) {
    this.counts = counts;
  }

  /** Text that occurs nowhere else, so that it can be traced. */
  token = () => `token-${++this.#tokens}`;

  count(what) {
    this.counts[what] = (this.counts[what] ?? 0) + 1;
  }

  countEvent(event) {
    this.count(event.type);
    for (const detail of [
      event.code,
      event.failure?.code,
      event.kind,
      event.state,
      event.kept && 'kept',
      event.paidBy && 'paid',
      event.filled && 'filled',
      event.status,
      event.final && 'final',
      event.abandoned && 'abandoned',
      event.voidedInItems && 'in items',
      event.item && 'in an item',
      Array.isArray(event.items) && 'picked',
    ]) {
      if (detail) this.count(`${event.type} ${detail}`);
    }
  }

  error = (error) => {
    if (error instanceof RemandError && error.code !== 'run-damaged') this.count(`error ${error.code}`);
    else this.unexpected.push(error);
  };
}
