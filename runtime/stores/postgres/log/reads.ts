import { groupBy } from '../../../../schemas/values/group-by.js';
import { damagedError } from '../../../engine/log/reading.js';
import type { Clock } from '../clock.js';
import { isStorable } from '../connection/statements.js';
import type { PostgresDatabase } from '../database.js';
import { Batches } from './batches.js';
import type { ReadRow } from './read-function.js';

interface Wanted {
  readonly runId: string;
  readonly seq: number;
}

export interface Tail extends Pick<ReadRow, 'length' | 'owner' | 'indexed' | 'head' | 'epoch'> {
  readonly events: unknown[];
}

/** Reads logs and manifests. The runs of one page of a listing share a round trip. */
export class Reads {
  readonly #database: PostgresDatabase;
  readonly #clock: Clock;
  readonly #batches = new Batches<Wanted, Tail | undefined>({ mostItems: 200, mostAtOnce: 3 }, (wanted) =>
    this.#send(wanted),
  );

  constructor(database: PostgresDatabase, clock: Clock) {
    this.#database = database;
    this.#clock = clock;
  }

  async tail(runId: string, seq: number): Promise<Tail | undefined> {
    return isStorable(runId) ? this.#batches.add({ runId, seq }) : undefined;
  }

  async manifest(runId: string, digest: string): Promise<unknown> {
    const sql = 'SELECT body FROM store.manifests WHERE digest = $1';
    const [row] = await this.#database.query<{ body: string }>(sql, digest);
    try {
      return row && JSON.parse(row.body);
    } catch {
      throw damagedError(runId, 'its manifest is not as it was stored');
    }
  }

  async #send(wanted: Wanted[]): Promise<(one: Wanted, position: number) => Tail | undefined> {
    const sentAt = Date.now();
    const rows = await this.#database.query<ReadRow>(
      'SELECT * FROM store.read($1, $2)',
      wanted.map(({ runId }) => runId),
      wanted.map(({ seq }) => seq),
    );
    if (rows[0]) this.#clock.saw(rows[0].clock, sentAt);
    const ofRuns = new Map(groupBy(rows, ({ place }) => place).map((ofRun) => [ofRun[0].place, ofRun]));
    return (one, position) => {
      const ofRun = ofRuns.get(position + 1);
      return ofRun && { ...ofRun[0], events: eventsAfter(one, ofRun[0].length, ofRun) };
    };
  }
}

function eventsAfter({ runId, seq: after }: Wanted, length: number, rows: readonly ReadRow[]): unknown[] {
  const events: unknown[] = [];
  const next = (): number => after + events.length + 1;
  for (const { seq, body } of rows.toSorted((left, right) => (left.seq ?? 0) - (right.seq ?? 0))) {
    if (seq === null || body === null) break;
    const appended = parseList(body);
    if (!appended) throw damagedError(runId, `event ${next()} is not JSON`);
    const known = appended.length - (seq - next() + 1);
    if (known < 0) break;
    for (const event of appended.slice(known)) events.push(event);
  }
  if (next() <= length) throw damagedError(runId, `event ${next()} is missing`);
  return events;
}

export function parseList(body: string): unknown[] | undefined {
  try {
    const parsed: unknown = JSON.parse(body);
    return Array.isArray(parsed) ? parsed : undefined;
  } catch {
    return undefined;
  }
}
