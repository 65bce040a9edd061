import { counted, printable } from '../../../schemas/values/text.js';
import { RemandError } from '../../errors.js';
import { type Statement, sql } from '../inbox/database.js';
import type { Contents, Records } from './side.js';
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
  for await (const batch of from.runs.read()) {
    conflicts.push(...(await into.taken(batch.map(({ id }) => id))));
    if (conflicts.length > 0) continue;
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

async function pump<Item>(from: Records<Item>, into: Records<Item>, onBatch?: (count: number) => void): Promise<void> {
  for await (const batch of from.read()) {
    await into.write(batch);
    onBatch?.(batch.length);
  }
}
