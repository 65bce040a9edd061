import { setTimeout as sleep } from 'node:timers/promises';
import type { RequestIndex, Write } from '../../../engine/store.js';
import { ALL, ANYONE } from '../../polling/tables.js';
import type { Clock } from '../clock.js';
import { unknownOutcomeError } from '../connection/errors.js';
import { checkStorable, isStorable } from '../connection/statements.js';
import type { PostgresDatabase } from '../database.js';
import type { Leases } from '../leases/leases.js';
import { RESULT } from './append-function.js';
import { Batches } from './batches.js';

interface Entry {
  readonly write: Write;
  readonly epoch: number;
  readonly body: string;
}

interface Answer {
  readonly result: string | undefined;
  readonly epoch: number;
}

/** How often a writer looks whether another has had its turn. */
const TURN_POLL_MS = 10;

/** Sends writes. Those that are ready together share one statement and one commit. */
export class Appends {
  readonly #database: PostgresDatabase;
  readonly #leases: Leases;
  readonly #clock: Clock;
  readonly #batches = new Batches<Entry, Answer>({ mostItems: 32, mostAtOnce: 3 }, (entries) => this.#send(entries));

  constructor(database: PostgresDatabase, leases: Leases, clock: Clock) {
    this.#database = database;
    this.#leases = leases;
    this.#clock = clock;
  }

  /** Nothing if it is refused, as it is for a run that exists if the database's epoch is no longer this one. */
  async append(write: Write, expectedEpoch: number): Promise<{ epoch: number; isLeased: boolean } | undefined> {
    // One such text would fail the whole batch.
    checkStorable([write.runId, write.index.workflow, write.requests.map(({ audience = [] }) => audience)]);
    const entry = { write, epoch: expectedEpoch, body: JSON.stringify(write.events) };
    for (;;) {
      const { result, epoch } = await this.#batches.add(entry, entry.body.length);
      if (result === RESULT.stored || result === RESULT.storedBeside)
        return { epoch, isLeased: result === RESULT.storedBeside };
      if (result === RESULT.overtaken)
        throw unknownOutcomeError(this.#database.place, 'the run lost its lease before the answer came');
      if (result === RESULT.deferred) await sleep(TURN_POLL_MS);
      else if (result === RESULT.lacksManifest) await this.#keepManifests(write);
      else return undefined;
    }
  }

  async #send(entries: Entry[]): Promise<(entry: Entry) => Answer> {
    const sorted = entries.toSorted(inLockOrder);
    const sentAt = Date.now();
    const [row] = await this.#database.write<{ answer: [results: string, epoch: number, clock: number] }>(
      'SELECT store.append($1, $2, $3, $4) AS answer',
      this.#leases.owner,
      this.#leases.nextBatch(),
      JSON.stringify(sorted.map(describe)),
      sorted.map(({ body }) => body).join('\n'),
    );
    if (!row) throw new Error('an append gave no answer');
    const [results, epoch, clock] = row.answer;
    this.#clock.saw(clock, sentAt);
    return (entry) => ({ result: results[sorted.indexOf(entry)], epoch });
  }

  /** A manifest is sent only if the database lacks it, however many runs are pinned to it. */
  async #keepManifests({ manifests }: Write): Promise<void> {
    const sql = 'INSERT INTO store.manifests VALUES ($1, $2) ON CONFLICT DO NOTHING';
    for (const [digest, manifest] of manifests) await this.#database.query(sql, digest, JSON.stringify(manifest));
  }
}

/** All engines lock runs in one order, so none waits for another in a circle. New runs keep theirs, for the listings. */
function inLockOrder({ write: left }: Entry, { write: right }: Entry): number {
  if (left.seq === 0 || right.seq === 0) return Math.sign(right.seq) - Math.sign(left.seq);
  return left.runId < right.runId ? -1 : 1;
}

function describe({ write, epoch }: Entry): object {
  const { runId, seq, events, index, manifests, requests } = write;
  return {
    id: runId,
    seq,
    length: seq + events.length,
    epoch,
    hold: write.lease === 'hold',
    workflow: index.workflow,
    fingerprint: index.fingerprint,
    status: index.status,
    active: index.needsDriver,
    due: index.due && Math.ceil(index.due),
    listed: write.isListedChange || undefined,
    starved: write.isStarved || undefined,
    manifests: manifests.size > 0 ? [...manifests.keys()] : undefined,
    requests: requests.length > 0 ? requests.map(describeRequest) : undefined,
  };
}

function describeRequest({ id, isOpen, audience = [ANYONE], excluded }: RequestIndex): object {
  return { id, names: isOpen ? [...new Set([ALL, ...audience])] : [], excluded: excluded.filter(isStorable) };
}
