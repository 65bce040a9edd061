/** The database's clock, without a round trip: this machine's, and how far the two are apart. */
export class Clock {
  #offset = 0;

  readonly now = (): number => Date.now() + this.#offset;

  /**
   * The database read its clock between `sentAt` and now. The offset moves only as far as that proves it wrong, so a slow
   * answer, or one that waited for a blocked event loop, does not disturb it.
   */
  saw(clock: number, sentAt: number): void {
    this.#offset = Math.max(Math.min(this.#offset, clock - sentAt), clock - Date.now());
  }
}
