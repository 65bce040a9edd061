// Two databases cannot commit together, so a copy takes these steps, and each is one commit:
//
//   1. The target notes the copy as `expected`.
//   2. Everything is streamed into a transaction of the target, which marks the copy as `arrived` and stays open.
//      The source is then fenced, and notes the copy as `leaving`.
//   3. The target commits. The runs have moved.
//   4. The source notes the copy as `left`.
//
// Killed before the commit of step 2, the source works as it did. After it, the target's note says which of the two has
// the runs, and the next try either does step 4 or takes the fence away and starts again.

import { printable } from '../../../schemas/values/text.js';
import { randomId } from '../../engine/ids.js';
import { RemandError } from '../../errors.js';
import { sql } from '../inbox/database.js';
import { AWAITS_RESUME } from '../polling/tables.js';
import type { Contents, Copy, Side } from './side.js';
import { type Copied, transfer } from './transfer.js';

export interface CopyHooks {
  onProgress?(soFar: Copied): void;
  /** Given the digests of the webhooks' receivers once all is streamed, before it counts. What it throws ends the copy. */
  beforeMoving?(receivers: string[]): Promise<void>;
}

export interface Move {
  /** Its name. */
  target: string;
  /** Absent if an earlier try had already moved the runs. */
  copied?: Copied;
}

/** The target is opened only if the source can be copied. */
export async function copyStore(source: Side, openTarget: () => Promise<Side>, hooks: CopyHooks = {}): Promise<Move> {
  const earlier = await departureOf(source);
  const owners = await source.owners();
  if (!earlier && (await source.isInUse(owners))) throw inUseError(source);
  const target = await openTarget().catch((thrown: unknown) => {
    throw thrown instanceof RemandError && thrown.code === 'store-moved' ? closedTargetError() : thrown;
  });
  try {
    if (earlier && (await settle(source, target, earlier))) return { target: target.name };
    if (await departureOf(target)) throw closedTargetError();
    return { target: target.name, copied: await move(source, target, owners, hooks) };
  } finally {
    await target.close();
  }
}

async function move(source: Side, target: Side, owners: readonly string[], hooks: CopyHooks): Promise<Copied> {
  const id = randomId(24);
  const message = `the runs of ${source.name} are being copied to ${target.name}: if that was interrupted, repeat the same "remand copy"`;
  await target.transaction((into) =>
    into.query('runs', sql`INSERT INTO store.copies VALUES (${id}, 'expected', NULL)`),
  );
  let copied: Copied | undefined;
  try {
    if ((await source.copies()).some((copy) => copy.id === id))
      throw new RemandError('option-invalid', `the source and the target are the same database, ${source.name}`);
    copied = await target.transaction(async (into) => {
      await into.query('runs', sql`UPDATE store.copies SET state = 'arrived' WHERE id = ${id}`);
      copied = await source.transaction(async (from) => {
        const streamed = await from.asSource(async () => {
          await requireRest(source, from, owners);
          const all = await transfer(from, into, hooks.onProgress);
          const receivers = await from.query<{ digest: string }>('inbox', sql`SELECT digest FROM store.receivers`);
          await hooks.beforeMoving?.(receivers.map(({ digest }) => digest));
          return all;
        });
        await from.query('runs', sql`INSERT INTO store.copies VALUES (${id}, 'leaving', ${message})`);
        await from.fence('runs', message);
        return streamed;
      });
      return copied;
    });
  } catch (thrown) {
    // Either commit may have been made all the same. If that cannot be found out now, the fence says what to do.
    const leaving = await departureOf(source).catch(() => undefined);
    const hasArrived = leaving?.id === id && (await settle(source, target, leaving).catch(() => false));
    if (hasArrived && copied) return copied;
    throw thrown;
  }
  await confirm(source, target, id);
  return copied;
}

/** Whether the runs reached the target. If they did not, they never will, and the source is opened again. */
async function settle(source: Side, target: Side, departure: Copy): Promise<boolean> {
  const { id } = departure;
  // A write, so that it waits for a transaction of the earlier try that is still open.
  const [noted] = await target.transaction((into) =>
    into.query<Copy>('runs', sql`UPDATE store.copies SET state = state WHERE id = ${id} RETURNING state`),
  );
  if (noted?.state === 'arrived') {
    if (departure.state === 'leaving') await confirm(source, target, id);
    return true;
  }
  if (noted?.state !== 'expected' || departure.state === 'left') throw movedError(departure);
  await source.transaction(async (from) => {
    const undone = await from.query('runs', sql`DELETE FROM store.copies WHERE id = ${id} RETURNING 1`);
    if (undone.length > 0) await from.fence('runs');
  });
  return false;
}

function confirm(source: Side, target: Side, id: string): Promise<void> {
  const message = `the runs of ${source.name} have moved to ${target.name}: use that database, with --db or REMAND_DB on the command line`;
  return source.transaction(async (from) => {
    await from.query('runs', sql`UPDATE store.copies SET state = 'left', message = ${message} WHERE id = ${id}`);
    // A token that was revoked here would go on working there.
    await from.fence('inbox', message);
    await from.fence('runs', message);
  });
}

/** With other writers kept out: nothing has begun since the source was seen to be at rest. */
async function requireRest(source: Side, from: Contents, goneOwners: readonly string[]): Promise<void> {
  const [departure] = (await from.query<Copy>('runs', sql`SELECT * FROM store.copies`)).filter(isDeparture);
  if (departure) throw movedError(departure);
  const leased = await from.query<{ id: string; owner: string; status: string }>(
    'runs',
    sql`SELECT id, owner, status FROM store.runs WHERE owner IS NOT NULL`,
  );
  if (leased.some(({ owner }) => !goneOwners.includes(owner))) throw inUseError(source);
  const held = leased.filter(({ owner, status }) => owner === AWAITS_RESUME && ['running', 'paused'].includes(status));
  if (held.length === 0) return;
  const ids = held.map(({ id }) => printable(id)).join(', ');
  throw new RemandError(
    'in-doubt',
    `nothing was copied, since a restore holds back runs that may have taken effect: resume or cancel ${ids} first`,
  );
}

async function departureOf(side: Side): Promise<Copy | undefined> {
  return (await side.copies()).find(isDeparture);
}

function isDeparture({ state }: Copy): boolean {
  return state === 'leaving' || state === 'left';
}

function movedError({ message }: Copy): RemandError {
  return new RemandError('store-moved', message ?? 'the runs have moved');
}

function closedTargetError(): RemandError {
  return new RemandError(
    'store-moved',
    'nothing was copied, since an earlier copy from the target has closed it: name a new file or schema',
  );
}

function inUseError({ name }: Side): RemandError {
  return new RemandError(
    'store-in-use',
    `nothing was copied, since a worker is using ${name}: stop every process that drives its runs first`,
  );
}
