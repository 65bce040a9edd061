import type { PrunedRun } from '../engine/api.js';

// What the stores that prune have in common. They look at the text of an event, so that a damaged one stops nothing.

/** Runs that are looked at, and then deleted, together. */
export const PRUNE_BATCH = 100;

/** The time of an event is within this many characters of its start. */
export const HEAD_LENGTH = 200;

/** Every event that names a manifest has this in its text. */
export const NAMES_MANIFEST = '"manifest":"';

/** True also if the text has no time, since the engine must then say that the run cannot be read. */
export function mayBeBefore(head: string | null, time: number): boolean {
  return !(Date.parse(/"at":"([^"]+)"/.exec(head ?? '')?.[1] ?? '') >= time);
}

/** A value of a user's may look like a name too, which only keeps a manifest for longer. */
export function manifestsNamedIn(body: string): string[] {
  return body
    .split(NAMES_MANIFEST)
    .slice(1)
    .map((rest) => rest.slice(0, rest.indexOf('"')));
}

/** All that is kept of a pruned run. */
export interface Tombstone {
  readonly id: string;
  /** The rest of its `PrunedRun`, as JSON. */
  readonly ending: string;
  readonly position: number;
}

export function endingOf({ id: _id, ...ending }: PrunedRun): string {
  return JSON.stringify(ending);
}

export function prunedRunOf({ id, ending }: Pick<Tombstone, 'id' | 'ending'>): PrunedRun {
  return { id, ...JSON.parse(ending) };
}

/** Positions follow the clock, so they also pass those of a database that was lost, or that is copied into this one. */
export function positionAfter(last: number, now: number): number {
  return Math.max(last + 1, Math.floor(now) * 1000);
}
