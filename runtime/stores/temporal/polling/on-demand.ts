import { type Assignment, Poller, type Respond } from './poller.js';

/** Long enough to span an answer and its resume. */
const LINGER_MS = 2000;

/** Polls only while the engine has a use for it, so that an idle engine takes no tasks and lets its process end. */
export class OnDemand {
  readonly #assignment: Assignment;
  readonly #respond: Respond;
  readonly #uses = new Set<Promise<unknown>>();
  readonly #stopping = new Set<Promise<void>>();
  #poller: Poller | undefined;
  #failures = new Set<(error: unknown) => void>();
  #linger: NodeJS.Timeout | undefined;

  constructor(assignment: Assignment, respond: Respond) {
    this.#assignment = assignment;
    this.#respond = respond;
  }

  /** Calls `use` once the poller is up, and keeps it up until that is done. */
  during<Result>(use: () => Promise<Result>): Promise<Result> {
    clearTimeout(this.#linger);
    const poller = this.#poller ?? this.#start();
    let fail = (_error: unknown): void => {};
    const done = new Promise<Result>((resolve, reject) => {
      fail = reject;
      poller.ready.then(use).then(resolve, reject);
    }).finally(() => {
      this.#failures.delete(fail);
      this.#uses.delete(done);
      if (this.#uses.size === 0) this.#linger = setTimeout(() => this.#stop(), LINGER_MS);
    });
    this.#failures.add(fail);
    this.#uses.add(done);
    return done;
  }

  /** Waits for every use, and for the poller to finish what it has taken. */
  async drain(): Promise<void> {
    while (this.#poller || this.#uses.size > 0 || this.#stopping.size > 0) {
      await Promise.allSettled([...this.#uses, ...this.#stopping]);
      if (this.#uses.size === 0) this.#stop();
    }
    clearTimeout(this.#linger);
  }

  #start(): Poller {
    const poller = new Poller(this.#assignment, this.#respond);
    this.#poller = poller;
    poller.stopped.catch((error: unknown) => {
      if (this.#poller !== poller) return;
      this.#poller = undefined;
      for (const fail of this.#failures) fail(error);
    });
    return poller;
  }

  #stop(): void {
    const stopping: Promise<void> | undefined = this.#poller?.stop().then(() => {
      if (stopping) this.#stopping.delete(stopping);
    });
    if (stopping) this.#stopping.add(stopping);
    this.#poller = undefined;
  }
}
