import crypto from 'node:crypto';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import timers from 'node:timers';
import { Dice } from './dice.js';

const { setImmediate: realImmediate } = timers;
const EPOCH = Date.UTC(2030, 0, 1);

/**
 * Time, chance and files, all decided by one seed. Making one takes over the timers of the whole process.
 *
 * One task runs at a time, and every promise that it settles is followed up before the next. So whatever is scheduled
 * meanwhile belongs to the same simulated process, and stalls or dies with it.
 */
export class Universe {
  elapsed = 0;
  /** How far the wall clock has jumped. */
  skew = 0;
  /** The simulated process whose task is running, if any. */
  owner = undefined;
  tampered = new Set();
  onRead = (_path) => {};
  #tasks = [];

  constructor(seed) {
    this.dice = new Dice(seed);
    const cancel = (task) => task && Object.assign(task, { isCancelled: true });
    // A write waits for the next turn of the event loop, and other processes get in ahead of it.
    const soon = (action) => this.after(this.dice.pick([0, 0, 1, 20]), action);
    Object.assign(globalThis, {
      setTimeout: (action, delay) => this.after(delay, action),
      setInterval: (action, delay) => Object.assign(this.after(delay, action), { every: delay }),
      setImmediate: soon,
      clearTimeout: cancel,
      clearInterval: cancel,
      clearImmediate: cancel,
    });
    timers.setImmediate = soon;
    performance.now = () => this.elapsed;
    crypto.randomInt = (count) => this.dice.below(count);
    fs.promises.open = (path) => this.sleep(this.dice.below(30)).then(() => this.#open(path));
    syncBuiltinESMExports();
  }

  now = () => EPOCH + this.elapsed + this.skew;

  after(delay, action, owner = this.owner) {
    return this.#enqueue({ at: this.elapsed + delay, action, owner, ref() {}, unref() {} });
  }

  sleep(delay) {
    return new Promise((resolve) => this.after(delay, resolve));
  }

  /** Lets this much time pass. */
  async run(duration) {
    const end = this.elapsed + duration;
    while (this.#tasks[0]?.at <= end) {
      const task = this.#tasks.shift();
      const { owner } = task;
      this.elapsed = task.at;
      if (task.isCancelled || owner?.isDead) continue;
      if (owner?.stalledUntil > task.at) {
        this.#enqueue(Object.assign(task, { at: owner.stalledUntil }));
        continue;
      }
      if (task.every) this.#enqueue(Object.assign(task, { at: task.at + task.every }));
      this.owner = owner;
      task.action();
      await new Promise(realImmediate);
    }
    this.owner = undefined;
    this.elapsed = end;
  }

  /** A file whose change time tells whether it has been tampered with. */
  #open(path) {
    this.onRead(path);
    const isTampered = this.tampered.has(path);
    return {
      stat: () => ({ isFile: () => true, ctimeMs: 0n, ctimeNs: isTampered ? 2n : 1n }),
      createReadStream: () => [Buffer.from(isTampered ? 'tampered' : path)],
      close() {},
    };
  }

  #enqueue(task) {
    this.#tasks.splice(this.#tasks.findLastIndex(({ at }) => at <= task.at) + 1, 0, task);
    return task;
  }
}
