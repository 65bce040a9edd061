import { counted, printable } from '../../../schemas/values/text.js';
import { RemandError } from '../../errors.js';
import { type Statement, sql } from '../inbox/database.js';
import type { Contents, Records, RunRecord } from './side.js';
import { copyTable, TABLES } from './tables.js';

export interface Copied {
  runs: number;
  events: number;
  /** Ids that stay taken. */
  pruned: number;
  tokens: number;
  /** Those that are yet to be delivered. */
  webhooks: number;
}

const MOST_IDS = 5;

/** Streams one store into another, in batches. Logs go as they are, so one that is damaged or newer stays so. */
export async function transfer(from: Contents, into: Contents, onProgress?: (soFar: Copied) => void): Promise<Copied> {
  const count = async (rows: Statement): Promise<number> =>
    (await from.query<{ count: number }>('inbox', sql`SELECT count(*) AS count FROM ${rows}`))[0]?.count ?? 0;
  const copied = {
    runs: 0,
    events: 0,
    pruned: 0,
    tokens: await count(sql`store.tokens WHERE revoked IS NULL AND once = 0`),
    webhooks: await count(sql`store.outbox`),
  };
  const conflicts: string[] = [];
  const queues = new Set<string>();
  for await (const batch of from.runs.read()) {
    conflicts.push(...(await into.taken(batch.map(({ id }) => id))));
    if (conflicts.length > 0) continue;
    await requireFreeQueues(batch, into, queues);
    await into.runs.write(batch);
    for (const run of batch) copied['ending' in run ? 'pruned' : 'runs']++;
    onProgress?.(copied);
  }
  if (conflicts.length > 0) {
    const ids = `${conflicts.slice(0, MOST_IDS).map(printable).join(', ')}${conflicts.length > MOST_IDS ? ', …' : ''}`;
    const message = `nothing was copied, since the target already has ${counted(conflicts.length, 'run')} with the same id, or has pruned such a run: ${ids}`;
    throw new RemandError('run-conflict', message);
  }
  await pump(from.manifests, into.manifests);
  await pump(from.events, into.events, (count) => {
    copied.events += count;
    onProgress?.(copied);
  });
  await pump(from.requests, into.requests);
  for (const table of TABLES) await copyTable(table, from, into);
  return copied;
}

/** Two queues cannot be merged, since each may have a run under way. `known` has those that were found free. */
async function requireFreeQueues(batch: readonly RunRecord[], into: Contents, known: Set<string>): Promise<void> {
  const runs = batch.flatMap((run) =>
    'ending' in run || run.queue === null || known.has(run.queue) ? [] : { id: run.id, queue: run.queue },
  );
  if (runs.length === 0) return;
  const busy = new Set(await into.busyQueues(runs.map(({ queue }) => queue)));
  for (const { id, queue } of runs) {
    if (busy.has(queue)) {
      const message = `nothing was copied, since the target has a run under way with the same exclusive key as run ${printable(id)}: let the runs of that key end on one side first`;
      throw new RemandError('run-conflict', message);
    }
    known.add(queue);
  }
}

async function pump<Item>(from: Records<Item>, into: Records<Item>, onBatch?: (count: number) => void): Promise<void> {
  for await (const batch of from.read()) {
    await into.write(batch);
    onBatch?.(batch.length);
  }
}
