import { LIMITS } from '../../../schemas/values/limits.js';
import { randomId } from '../../engine/ids.js';
import type {
  Dispatch,
  ListedRun,
  LogTail,
  RequestAddress,
  RequestQuery,
  Store,
  StoreLimits,
  Taker,
  Write,
} from '../../engine/store.js';
import { Dispatcher } from '../polling/dispatcher.js';
import { Watches } from '../polling/watches.js';
import { Clock } from './clock.js';
import { isStorable } from './connection/statements.js';
import type { PostgresDatabase } from './database.js';
import { RUNS_TABLES } from './format.js';
import { Hints } from './hints.js';
import { Leases } from './leases/leases.js';
import { Catalogue } from './listings/catalogue.js';
import { listChanges } from './listings/changes.js';
import { Appends } from './log/appends.js';
import { Reads } from './log/reads.js';
import { CLOCK, EPOCH } from './log/sql.js';
import { PostgresPruner, PRUNED } from './pruner.js';
import { useTables } from './tables.js';

const WATCH_MS = 200;
const MOST_EPOCHS_KEPT = 20_000;

interface Session {
  readonly role: string;
  readonly epoch: number;
  readonly clock: number;
}

/** Runs in one schema of a Postgres database, which any number of machines may share. */
export class PostgresStore implements Store {
  readonly limits: StoreLimits = { where: '', valueBytes: LIMITS.valueBytes, writeBytes: Infinity, logBytes: Infinity };
  readonly pruner: PostgresPruner;
  readonly #database: PostgresDatabase;
  readonly #clock = new Clock();
  readonly now = this.#clock.now;
  readonly #leases: Leases;
  readonly #appends: Appends;
  readonly #reads: Reads;
  readonly #catalogue: Catalogue;
  readonly #hints: Hints;
  readonly #watches = new Watches(WATCH_MS, (runIds) => this.#look(runIds));
  /** An engine has no identity for a run that it made. That is the first epoch, or else the one that is kept here. */
  readonly #firstEpoch: number;
  readonly #madeIn = new Map<string, number>();

  /** The store owns the database, and closes it, also if it cannot be opened. */
  static async open(database: PostgresDatabase): Promise<PostgresStore> {
    try {
      await useTables(database, RUNS_TABLES);
      const sentAt = Date.now();
      const [session] = await database.query<Session>(
        `SELECT current_user AS role, ${EPOCH} AS epoch, ${CLOCK} AS clock, store.refuse_if_moved()`,
      );
      if (!session) throw new Error('the database gave no answer');
      return new PostgresStore(database, session, sentAt);
    } catch (thrown) {
      await database.close();
      throw thrown;
    }
  }

  private constructor(database: PostgresDatabase, { role, epoch, clock }: Session, sentAt: number) {
    this.#database = database;
    this.#clock.saw(clock, sentAt);
    this.#firstEpoch = epoch;
    this.#leases = new Leases(database, role);
    this.#appends = new Appends(database, this.#leases, this.#clock);
    this.#reads = new Reads(database, this.#clock);
    this.#catalogue = new Catalogue(database);
    this.pruner = new PostgresPruner(database);
    this.#hints = new Hints(database, this.#leases.owner);
  }

  newRequestId(): string {
    return randomId();
  }

  async append(write: Write): Promise<boolean> {
    const { runId, seq, identity, events, lease, index } = write;
    const expected = identity === undefined ? (this.#madeIn.get(runId) ?? this.#firstEpoch) : Number(identity);
    const stored = await this.#appends.append(write, expected);
    if (!stored) return false;
    if (lease === 'release') this.#leases.drop(runId);
    if (seq === 0 && stored.epoch !== this.#firstEpoch) {
      if (this.#madeIn.size >= MOST_EPOCHS_KEPT) this.#madeIn.clear();
      this.#madeIn.set(runId, stored.epoch);
    }
    this.#watches.saw(runId, () => standing(stored.epoch, seq + events.length, stored.isLeased));
    this.#hints.note(runId, lease === 'release' && index.needsDriver && !stored.isLeased);
    return true;
  }

  async read(runId: string, seq: number): Promise<LogTail | undefined> {
    const tail = await this.#reads.tail(runId, seq);
    const isLeased = this.#isOthers(tail?.owner ?? null);
    this.#watches.saw(runId, () => (tail ? standing(tail.epoch, tail.length, isLeased) : ''));
    if (tail?.length === PRUNED.length) throw await this.pruner.errorFor(runId);
    if (!tail) return undefined;
    const { epoch, events, indexed, head } = tail;
    return { identity: String(epoch), events, isLeased, isIndexed: indexed, queueHead: head ?? undefined };
  }

  manifest(runId: string, digest: string): Promise<unknown> {
    return this.#reads.manifest(runId, digest);
  }

  watch(runId: string, listener: () => void): () => void {
    const stop = this.#watches.add(runId, listener);
    return () => {
      stop();
      this.#dropUnlessWatched(runId);
    };
  }

  runs(query: Parameters<Store['runs']>[0]): Promise<ListedRun[]> {
    return this.#catalogue.runs(query);
  }

  requests(query: RequestQuery): Promise<RequestAddress[]> {
    return this.#catalogue.requests(query);
  }

  findRequests(prefix: string): Promise<RequestAddress[]> {
    return this.#catalogue.findRequests(prefix);
  }

  async due(): Promise<string[]> {
    return (await this.#catalogue.due(this.now(), null)).map(({ id }) => id);
  }

  changes(cursor?: string): Promise<{ runIds: string[]; cursor: string }> {
    return listChanges(this.#database, cursor);
  }

  dispatch(worker: Taker): Dispatch {
    const dispatcher = new Dispatcher(worker, {
      now: this.now,
      due: (by, limit) => this.#catalogue.due(by, limit),
      free: async (fingerprints, limit) => {
        await this.#leases.sweep();
        return this.#catalogue.free(fingerprints, limit);
      },
      reservations: { make: (runIds) => this.#leases.reserve(runIds), end: (runId) => this.#dropUnlessWatched(runId) },
    });
    const wake = (): void => dispatcher.wake();
    const stopListening = this.#hints.listen(wake);
    // Wanting a lease keeps the engine's beat going, which shows a copy that there is a worker. No run has such an id.
    const presence = ` worker ${randomId()}`;
    void this.#leases.want(presence);
    const end = (): Promise<void> => {
      this.#leases.drop(presence);
      return stopListening();
    };
    return { wake, stop: () => dispatcher.stop().finally(end) };
  }

  async close(): Promise<void> {
    this.#watches.clear();
    await Promise.all([this.#leases.close(), this.#hints.close()]);
    await this.#database.close();
  }

  #dropUnlessWatched(runId: string): void {
    if (!this.#watches.has(runId)) this.#leases.drop(runId);
  }

  #isOthers(owner: string | null): boolean {
    return owner !== null && owner !== this.#leases.owner;
  }

  async #look(runIds: string[]): Promise<(runId: string) => string> {
    const rows = await this.#database.query<{ id: string; epoch: number; seq: number; owner: string | null }>(
      `SELECT id, ${EPOCH} AS epoch, seq, owner FROM store.runs WHERE id = ANY ($1)`,
      runIds.filter(isStorable),
    );
    if (rows.some(({ owner }) => this.#isOthers(owner))) await this.#leases.sweep();
    const standings = new Map(
      rows.map(({ id, epoch, seq, owner }) => [id, standing(epoch, seq, this.#isOthers(owner))]),
    );
    return (runId) => standings.get(runId) ?? '';
  }
}

function standing(epoch: number, length: number, isLeased: boolean): string {
  return `${epoch} ${length} ${isLeased}`;
}
