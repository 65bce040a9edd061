import { groupBy } from '../../schemas/values/group-by.js';
import type { Engine } from '../engine/api.js';
import { type ErrorCode, RemandError } from '../errors.js';
import type { Ref } from './row.js';

/** What one row of an export says of its run. One that was damaged at the time has no digest. */
export interface Checkpoint extends Ref {
  readonly digest?: string;
}

interface Discrepancy {
  readonly runId: string;
  readonly state: 'altered' | 'shortened' | 'missing' | 'damaged' | 'unverifiable' | 'pruned';
  readonly message: string;
}

export interface Verification {
  /** How many runs the export names. */
  readonly runs: number;
  readonly intact: number;
  /** One for each run that is not intact. */
  readonly discrepancies: Discrepancy[];
}

const STATES: Partial<Record<ErrorCode, Discrepancy['state']>> = {
  'run-unknown': 'missing',
  'run-pruned': 'pruned',
  'run-damaged': 'damaged',
  'store-newer': 'unverifiable',
};

/** Rows are taken so many at a time, so that an export which was sorted by time does not have a run read for each row. */
const BATCH_ROWS = 100_000;

/** Holds an export against the store. Its rows may come in any order. */
export async function verify(engine: Engine, checkpoints: AsyncIterable<Checkpoint>): Promise<Verification> {
  const found = new Map<string, Discrepancy | undefined>();
  const batch: Checkpoint[] = [];
  const verifyBatch = async (): Promise<void> => {
    for (const ofRun of groupBy(batch.splice(0), ({ runId }) => runId)) {
      const [{ runId }] = ofRun;
      if (found.get(runId)) continue;
      const log = await readDigests(engine, runId);
      found.set(runId, Array.isArray(log) ? ofRun.map((each) => compare(each, log)).find(Boolean) : log);
    }
  };
  for await (const checkpoint of checkpoints) if (batch.push(checkpoint) === BATCH_ROWS) await verifyBatch();
  await verifyBatch();
  const discrepancies = [...found.values()].filter((each) => each !== undefined);
  return { runs: found.size, intact: found.size - discrepancies.length, discrepancies };
}

async function readDigests(engine: Engine, runId: string): Promise<string[] | Discrepancy> {
  try {
    return await engine.digests(runId);
  } catch (thrown) {
    const state = thrown instanceof RemandError && STATES[thrown.code];
    if (!state) throw thrown;
    return { runId, state, message: thrown.message };
  }
}

/** A run that has gone on still has the same digest at the same event. */
function compare({ runId, seq, digest }: Checkpoint, digests: readonly string[]): Discrepancy | undefined {
  if (digest === undefined) return { runId, state: 'unverifiable', message: 'it was damaged when it was exported' };
  if (seq > digests.length)
    return { runId, state: 'shortened', message: `the export has event ${seq}, and the log ends at ${digests.length}` };
  if (digests[seq - 1] === digest) return undefined;
  return { runId, state: 'altered', message: `the log differs from the export at or before event ${seq}` };
}
