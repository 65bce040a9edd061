import type { z } from 'zod';
import { withFingerprint } from '../../../schemas/manifest/fingerprint.js';
import { type Manifest, manifestSchema } from '../../../schemas/manifest/manifest.js';
import { eventSchema, type RunEvent } from '../../../schemas/run/events.js';
import { digest } from '../../../schemas/values/digest.js';
import { printable } from '../../../schemas/values/text.js';
import { messageOf, RemandError } from '../../errors.js';
import type { PrunedRun } from '../api.js';
import { upgradeEvent, upgradeManifest } from './upgrade.js';

// Readers are strict: what has a field, a type or a format that this release does not know is never read without it.

export function readEvent(runId: string, stored: unknown, seq: number): RunEvent {
  const { data, error } = eventSchema.safeParse(upgradeEvent(Object(stored)));
  if (data) return data;
  const [issue] = error.issues.filter(isUnknown);
  if (issue && typeof Object(stored).type === 'string') throw newerError(runId, `event ${seq}`, issue);
  throw damagedError(runId, `event ${seq} is not an event`);
}

export function readManifest(runId: string, stored: unknown, name: string): Manifest {
  if (stored === undefined) throw damagedError(runId, 'its manifest is missing');
  if (digest(stored) !== name) throw damagedError(runId, 'its manifest is not as it was stored');
  const { data, error } = manifestSchema.safeParse(upgradeManifest(Object(stored)));
  if (data) return withFingerprint(data);
  throw newerError(runId, 'its manifest', error.issues[0]);
}

function isUnknown({ code }: z.core.$ZodIssue): boolean {
  return code === 'unrecognized_keys' || code === 'invalid_value' || code === 'invalid_union';
}

function newerError(runId: string, what: string, issue: z.core.$ZodIssue | undefined): RemandError {
  const keys = issue?.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [];
  const field = JSON.stringify([...(issue?.path ?? []), ...keys].join('.').slice(0, 100));
  const message = `the log of run ${runId} cannot be read: ${what} has a ${field} that this release does not know, so a newer one wrote it: upgrade Remand`;
  return new RemandError('store-newer', message);
}

export function damagedError(runId: string, cause: unknown): RemandError {
  return new RemandError('run-damaged', `the log of run ${runId} cannot be read: ${messageOf(cause)}`, {}, { cause });
}

export function prunedError({ id, status, endedAt }: PrunedRun): RemandError {
  return new RemandError(
    'run-pruned',
    `run ${printable(id)} ended (${status}) at ${endedAt} and has been pruned: its id stays taken`,
  );
}

export function isPruned(thrown: unknown): boolean {
  return thrown instanceof RemandError && thrown.code === 'run-pruned';
}

/** Whether the run is not in the store, so that trying again will not help. */
export function isGone(thrown: unknown): boolean {
  return isPruned(thrown) || (thrown instanceof RemandError && thrown.code === 'run-unknown');
}

/** Whether this stops one run only, so that listings and workers go on with the others. */
export function isUnreadable(thrown: unknown): thrown is RemandError {
  return thrown instanceof RemandError && (thrown.code === 'run-damaged' || thrown.code === 'store-newer');
}
