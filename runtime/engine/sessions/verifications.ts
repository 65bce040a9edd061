import type { FileCheck, Verification } from '../../machine/index.js';
import { checkFiles } from '../values/files.js';
import type { Slots } from './slots.js';

/** Hashes the approved files of steps that are about to start. Each such step keeps a slot meanwhile. */
export class Verifications {
  readonly #slots: Slots;
  readonly #onDone: () => void;
  readonly #underWay = new Set<string>();
  #results = new Map<string, readonly FileCheck[]>();
  #reserved = 0;

  constructor(slots: Slots, onDone: () => void) {
    this.#slots = slots;
    this.#onDone = onDone;
  }

  start({ id, artifacts }: Verification): void {
    if (this.#underWay.has(id)) return;
    this.#underWay.add(id);
    void checkFiles(artifacts).then((files) => {
      this.#underWay.delete(id);
      this.#results.set(id, files);
      this.#onDone();
    });
  }

  /** Each result is given once. If that write is delayed the file may change, so it is then hashed again. */
  takeResults(): ReadonlyMap<string, readonly FileCheck[]> | undefined {
    const results = this.#results;
    if (results.size === 0) return undefined;
    this.#results = new Map();
    return results;
  }

  /** Sets how many slots are kept. */
  reserve(count: number): void {
    this.#slots.take(count - this.#reserved);
    this.#reserved = count;
  }
}
