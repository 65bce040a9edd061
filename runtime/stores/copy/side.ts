import type { Statement } from '../inbox/database.js';
import type { Tombstone } from '../pruning.js';

/** A store with its inbox, as the source or the target of a copy. Every failure of it is a `RemandError`. */
export interface Side {
  /** It holds no password. */
  readonly name: string;
  /** Reads the table `copies`, with no lock. */
  copies(): Promise<Copy[]>;
  /** Those that hold leases, alive or not. */
  owners(): Promise<string[]>;
  /** Whether there is a worker, or one of these owners is alive. It may watch for some seconds. */
  isInUse(owners: readonly string[]): Promise<boolean>;
  /** Commits what the work wrote, durably, or nothing if it throws. The work is never called twice. */
  transaction<Result>(work: (contents: Contents) => Promise<Result>): Promise<Result>;
  close(): Promise<void>;
}

/** A source has `leaving`, then `left`. A target has `expected`, then `arrived`, under the same id. */
export interface Copy {
  readonly id: string;
  readonly state: 'leaving' | 'left' | 'expected' | 'arrived';
  /** In a source: what whoever tries to use it is told. */
  readonly message: string | null;
}

/** On SQLite these are two files. */
export type Part = 'runs' | 'inbox';

/** What a transaction can read and write. */
export interface Contents {
  /** In the SQL that the databases share. */
  query<Row>(part: Part, statement: Statement): Promise<Row[]>;
  /** Does the work with all other writers kept out until the commit, and on tables of the current format. */
  asSource<Result>(work: () => Promise<Result>): Promise<Result>;
  /** Makes every write to the part fail with this message, from any process and any release. Without one, ends that. */
  fence(part: Part, message?: string): Promise<void>;
  /** Those of the ids that a run has, or had before it was pruned. */
  taken(runIds: readonly string[]): Promise<string[]>;
  /** Those of the queues that have a run. No run joins any of the others until the commit. */
  busyQueues(queues: readonly string[]): Promise<string[]>;

  /** In the order of their starts. They are written first, since the others name them. */
  readonly runs: Records<RunRecord>;
  readonly manifests: Records<StoredManifest>;
  readonly events: Records<{ readonly runId: string; readonly seq: number; readonly body: string }>;
  /** In the order in which they opened. */
  readonly requests: Records<RequestRecord>;
}

/** What each database lays out in its own way, in a form that all can read and write. */
export interface Records<Item> {
  read(): AsyncIterable<readonly Item[]>;
  write(batch: readonly Item[]): Promise<void>;
}

export type RunRecord = StoredRun | Tombstone;

export interface StoredRun {
  readonly id: string;
  readonly workflow: string;
  readonly fingerprint: string;
  readonly status: string;
  readonly active: boolean;
  readonly due: number | null;
  readonly length: number;
  readonly indexed: boolean;
  /** The queue of an exclusive run that is not over, and whether it waits there. */
  readonly queue: string | null;
  readonly queued: boolean;
  readonly starter: string | null;
}

export interface StoredManifest {
  readonly digest: string;
  readonly body: string;
}

export interface RequestRecord {
  readonly id: string;
  readonly runId: string;
  /** What it stands under in `waiting`: nothing once it has closed. */
  readonly names: readonly string[];
  readonly excluded: readonly string[];
}

export const BATCH_ROWS = 500;
/** A batch of events ends with the one that takes it past this. */
export const BATCH_BYTES = 4 * 1024 * 1024;

/** `next` is given the last row of the page before. */
export async function* pages<Row, Item>(
  next: (last: Row | undefined) => Row[] | Promise<Row[]>,
  itemsOf: (row: Row) => Item | Item[],
): AsyncGenerator<Item[]> {
  for (let rows = await next(undefined); rows.length > 0; rows = await next(rows.at(-1))) yield rows.flatMap(itemsOf);
}
