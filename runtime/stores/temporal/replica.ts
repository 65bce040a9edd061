import type { RunEvent } from '../../../schemas/run/events.js';
import { parseStoredEvent, parseStoredManifest, readable } from '../../engine/log/reading.js';
import { RemandError } from '../../errors.js';
import type { Plan, RunState } from '../../machine/index.js';
import type { Chunk } from './history.js';
import { Journal } from './journal.js';
import type { Entry, NamedManifest } from './protocol.js';
import { whyTooLarge } from './sizes.js';

/** Told of each entry straight after it is folded. `length` is that of the log with the entry's line. */
type OnEntry = (entry: Entry, length: number, writer?: string) => void;

/** An engine's copy of a run's log, and the state that it folds to. */
export class Replica {
  readonly journal = new Journal();
  readonly events: RunEvent[] = [];
  readonly listeners = new Set<OnEntry>();
  /** Of the whole lines so far: in characters, and in the bytes that they take in a history. */
  length = 0;
  bytes = 0;
  /** Why the log cannot be read beyond this point. */
  damage: unknown;
  readonly #name: string;
  #partial = '';

  constructor(name: string) {
    this.#name = name;
  }

  /** Throws if the log cannot be read. */
  get state(): RunState {
    if (this.damage) throw this.damage;
    return readable(this.#name, () => this.journal.state);
  }

  get received(): number {
    return this.length + this.#partial.length;
  }

  /** What a message that names this plan must bring along. */
  toBring({ digest, manifest }: Plan): NamedManifest | undefined {
    if (this.journal.has(digest)) return undefined;
    if (whyTooLarge(manifest, manifest, this.bytes) === undefined) return { digest, manifest };
    throw new RemandError('option-invalid', `the manifest of "${manifest.name}" is too large for this run on Temporal`);
  }

  /** Each execution repeats the log from its start, so what is already here is passed over. */
  take({ offset, text, writer }: Chunk): void {
    if (offset > this.received) return;
    const lines = (this.#partial + text.slice(this.received - offset)).split('\n');
    this.#partial = lines.pop() ?? '';
    for (const line of lines) {
      this.length += line.length + 1;
      this.bytes += Buffer.byteLength(JSON.stringify(line));
      for (const entry of this.#guard(() => this.#parse(line)) ?? []) {
        this.#guard(() => this.journal.add(entry));
        if (this.damage) return;
        for (const event of entry.events) this.events.push(event);
        for (const listener of this.listeners) listener(entry, this.length, writer);
      }
    }
  }

  #parse(line: string): Entry[] {
    const entries: Entry[] = JSON.parse(line);
    let seq = this.events.length;
    return entries.map((entry) => {
      if (entry.brings) parseStoredManifest(entry.brings.manifest, entry.brings.digest);
      return { ...entry, events: entry.events.map((event) => parseStoredEvent(event, ++seq)) };
    });
  }

  #guard<Result>(read: () => Result): Result | undefined {
    try {
      const [first] = this.events;
      return this.damage ? undefined : readable(first?.type === 'run-started' ? first.runId : this.#name, read);
    } catch (thrown) {
      this.damage = thrown;
      return undefined;
    }
  }
}
