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
  /** As far as this engine knows. */
  readonly hasLease: boolean;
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
    // Inside JSON, the database class would not see such a text.
    checkStorable([write.runId, write.index.workflow, write.requests.map(({ audience = [] }) => audience)]);
    const hasLease = this.#leases.isWanted(write.runId);
    if (write.lease === 'hold') await this.#leases.want(write.runId);
    const entry = { write, epoch: expectedEpoch, body: JSON.stringify(write.events), hasLease };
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
    const batch = this.#leases.nextBatch();
    const [first] = entries;
    if (first && entries.length === 1 && (await this.#extend(first, batch)))
      return ({ epoch }) => ({ result: RESULT.stored, epoch });
    const sorted = entries.toSorted(inLockOrder);
    const queues = entries.flatMap(({ write }) => write.index.queue?.key ?? []);
    const sentAt = Date.now();
    const [row] = await this.#database.write<{ answer: [results: string, epoch: number, clock: number] }>(
      'SELECT store.append($1, $2, $3, $4, $5) AS answer',
      this.#leases.owner,
      batch,
      JSON.stringify(sorted.map(describe)),
      sorted.map(({ body }) => body).join('\n'),
      queues.length > 0 ? queues : null,
    );
    if (!row) throw new Error('an append gave no answer');
    const [results, epoch, clock] = row.answer;
    this.#clock.saw(clock, sentAt);
    return (entry) => ({ result: results[sorted.indexOf(entry)], epoch });
  }

  /** False if the write is not that simple, or was not stored now. `append` then says why, under the same number. */
  async #extend({ write, epoch, body, hasLease }: Entry, batch: number): Promise<boolean> {
    const { runId, seq, events, index, lease, isListedChange, manifests, requests } = write;
    const isPlain = events.length > 0 && !isListedChange && manifests.size + requests.length === 0;
    const movesQueue = index.queue !== undefined && index.isOver;
    if (!isPlain || movesQueue || !hasLease || lease !== 'hold') return false;
    const [row] = await this.#database.write<{ extend: boolean }>(
      'SELECT store.extend($1, $2, $3, $4, $5, $6, $7, $8, $9)',
      ...[this.#leases.owner, batch, runId, seq, seq + events.length, epoch, index.needsDriver, dueOf(write), body],
    );
    return row?.extend === true;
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
    starter: isStorable(index.starter ?? '') ? (index.starter ?? '') : null,
    active: index.needsDriver,
    due: dueOf(write),
    listed: write.isListedChange || undefined,
    starved: write.isStarved || undefined,
    manifests: manifests.size > 0 ? [...manifests.keys()] : undefined,
    requests: requests.length > 0 ? requests.map(describeRequest) : undefined,
    ...(index.queue && { queue: index.queue.key, queued: index.queue.isWaiting, is_over: index.isOver }),
  };
}

function dueOf({ index: { due } }: Write): number | null {
  return due === undefined ? null : Math.ceil(due);
}

function describeRequest({ id, isOpen, audience = [ANYONE], excluded }: RequestIndex): object {
  return { id, names: isOpen ? [...new Set([ALL, ...audience])] : [], excluded: excluded.filter(isStorable) };
}
