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

  error = (error) => {
    if (error instanceof RemandError && error.code !== 'run-damaged') this.count(`error ${error.code}`);
    else this.unexpected.push(error);
  };
}
