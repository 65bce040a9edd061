import type { RunEvent } from '../../../schemas/run/events.js';
import { apply, createPlan, fold, type Plan, type RunState } from '../../machine/index.js';
import type { Entry, NamedManifest } from './protocol.js';

export function lineOf(entries: readonly Entry[]): string {
  return entries.length === 0 ? '' : `${JSON.stringify(entries)}\n`;
}

export function startsIn({ events }: Entry): Extract<RunEvent, { type: 'node-started' | 'node-resumed' }>[] {
  return events.filter((event) => event.type === 'node-started' || event.type === 'node-resumed');
}

/** The fold over the entries of a run. The workflow keeps one, and so does each engine that reads the run. */
export class Journal {
  /** The engine that was given each handler, by the seq of its start. */
  readonly assignees = new Map<number, string>();
  readonly #plans = new Map<string, Plan>();
  #state: RunState | undefined;

  get state(): RunState {
    if (!this.#state) throw new Error('it is empty');
    return this.#state;
  }

  has(digest: string): boolean {
    return this.#plans.has(digest);
  }

  readonly plan = (digest: string): Plan => {
    const plan = this.#plans.get(digest);
    if (!plan) throw new Error('its manifest is missing');
    return plan;
  };

  add(entry: Entry): void {
    if (entry.brings) this.keep(entry.brings);
    if (!this.#state) this.#state = fold(entry.events, this.plan);
    else for (const event of entry.events) apply(this.#state, event, this.plan);
    this.assign(entry);
  }

  keep({ digest, manifest }: NamedManifest): void {
    this.#plans.set(digest, createPlan(manifest, digest));
  }

  assign(entry: Entry): void {
    if (entry.from !== undefined) for (const { seq } of startsIn(entry)) this.assignees.set(seq, entry.from);
  }
}
