import { isIrreversible } from '../../../../schemas/manifest/nodes.js';
import { endsForGood, type RunEvent } from '../../../../schemas/run/events.js';
import { readEvent, readManifest } from '../../../engine/log/reading.js';
import type { RunRow } from '../catalogue.js';
import type { Database } from '../database.js';
import { EVENTS_PER_RUN } from '../format.js';
import { Log } from '../log.js';

/** The text of a run's events, by their seq. */
export type Bodies = ReadonlyMap<number, string>;

/** About an irreversible step, each of these says that it may have taken effect, or what became of it. */
const EFFECTS: readonly RunEvent['type'][] = [
  'node-started',
  'node-resumed',
  'node-passed',
  'node-failed',
  'node-resolved',
  'late-success',
  'result-dropped',
];

/** Reads one database's logs for what a restore must know. What cannot be read is taken for the worst. */
export class History {
  readonly #database: Database;
  readonly #irreversible = new Map<string, readonly string[]>();

  constructor(database: Database) {
    this.#database = database;
  }

  bodies({ key }: RunRow): Bodies {
    const first = key * EVENTS_PER_RUN;
    const sql = 'SELECT key, body FROM events WHERE key > ? AND key < ? ORDER BY key';
    const rows = this.#database.all<{ key: number; body: string }>(sql, first, first + EVENTS_PER_RUN);
    return new Map(rows.map((row) => [row.key - first, row.body]));
  }

  /** What a run's log has that an earlier one lacks: an irreversible step or an undo, a person's no or a cancel, or neither. */
  since(run: RunRow, bodies: Bodies, earlier: Bodies): 'effect' | 'stop' | undefined {
    try {
      // An event that is damaged here, and whole in the earlier log, is no news.
      const events = new Map(
        [...bodies].map(([seq, body]) => [seq, parse(run, seq, body) ?? parse(run, seq, earlier.get(seq))]),
      );
      const labels = this.#irreversibleLabels(run, [...events.values()]);
      const later = [...events].flatMap(([seq, event]) => {
        const isKnown = earlier.has(seq) && (earlier.get(seq) === bodies.get(seq) || !parse(run, seq, bodies.get(seq)));
        return isKnown ? [] : [event];
      });
      // Going back to before an undo would let the run go on from a step whose effect is gone.
      if (later.some((event) => event?.type === 'undo-started')) return 'effect';
      if (labels.size > 0 && later.some((event) => !event || isEffect(event, labels))) return 'effect';
      return labels.size > 0 && later.some(isStop) ? 'stop' : undefined;
    } catch {
      return 'effect';
    }
  }

  /** Whether a run may still come to an irreversible step. */
  hasEffectAhead(run: RunRow): boolean {
    try {
      const events = [...this.bodies(run)].map(([seq, body]) => parse(run, seq, body));
      if (events.some((event) => event && endsForGood(event))) return false;
      const labels = this.#irreversibleLabels(run, events);
      // In a scope, a step that has passed for one item may be ahead for another.
      for (const event of events)
        if (event?.type === 'node-passed' && event.item === undefined) labels.delete(event.label);
      return labels.size > 0;
    } catch {
      return true;
    }
  }

  /** Whether a run goes on with nobody's word: now, when its turn has come, or when a time has. */
  goesOnAlone(run: RunRow): boolean {
    if (run.status !== 'paused') return run.status === 'running';
    const events = run.due === null ? [] : [...this.bodies(run)].map(([seq, body]) => parse(run, seq, body));
    const isTimed = (event: RunEvent | undefined): boolean =>
      event?.type === 'wait-started' && Date.parse(event.until ?? '') >= (run.due ?? 0);
    return run.queued === 1 || events.some(isTimed);
  }

  /** In any version of its workflow that the run has had. */
  #irreversibleLabels({ id }: RunRow, events: readonly (RunEvent | undefined)[]): Set<string> {
    if (events[0]?.type !== 'run-started') throw new Error('its first event is missing');
    const names = events.flatMap((event) => (event && 'manifest' in event ? [event.manifest] : []));
    for (const name of names) {
      if (this.#irreversible.has(name)) continue;
      const { nodes } = readManifest(id, new Log(this.#database).manifest(id, name), name);
      this.#irreversible.set(
        name,
        nodes.filter(isIrreversible).map(({ label }) => label),
      );
    }
    return new Set(names.flatMap((name) => this.#irreversible.get(name) ?? []));
  }
}

/** Whether a log has every event of another, as it is there. */
export function includes(log: Bodies, part: Bodies): boolean {
  return [...part].every(([seq, body]) => log.get(seq) === body);
}

function parse({ id }: RunRow, seq: number, body: string | undefined): RunEvent | undefined {
  try {
    return body === undefined ? undefined : readEvent(id, JSON.parse(body), seq);
  } catch {
    return undefined;
  }
}

function isEffect(event: RunEvent, irreversible: ReadonlySet<string>): boolean {
  return EFFECTS.includes(event.type) && 'label' in event && irreversible.has(event.label);
}

function isStop(event: RunEvent | undefined): boolean {
  if (event?.type === 'request-answered') return event.approved === false;
  if (event?.type === 'run-ending') return event.status === 'cancelled';
  return event?.type === 'run-cancelled' || event?.type === 'late-no';
}
