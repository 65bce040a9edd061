/** A smaller correction is not worth deciding a write again for. */
const TOLERANCE_MS = 1000;

/** This machine's clock, moved as little as it must be to agree with what the server has said. */
export class Clock {
  isChecked = false;
  #skew = 0;

  now(): number {
    return Date.now() + this.#skew;
  }

  /** Takes a time that the server gave during a call that began at `began`. Says whether the clock was about right. */
  check(began: number, serverTime: number): boolean {
    const before = this.#skew;
    this.#skew = Math.min(Math.max(before, serverTime - Date.now()), serverTime - began);
    this.isChecked = true;
    return Math.abs(this.#skew - before) < TOLERANCE_MS;
  }
}
