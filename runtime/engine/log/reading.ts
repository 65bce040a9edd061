import { z } from 'zod';
import { type Manifest, manifestSchema } from '../../../schemas/manifest/manifest.js';
import { EVENT_FORMAT, eventSchema, type RunEvent } from '../../../schemas/run/events.js';
import type { Run } from '../../../schemas/run/views.js';
import { digest } from '../../../schemas/values/digest.js';
import { messageOf, RemandError } from '../../errors.js';

const newerSchema = z.object({ formatVersion: z.number().gt(EVENT_FORMAT) });

/** Throws a plain `Error` for what is not an event. */
export function parseStoredEvent(stored: unknown, seq: number): RunEvent {
  const { data } = eventSchema.safeParse(stored);
  if (data) return data;
  if (newerSchema.safeParse(stored).success) throw new Error('it was written by a newer release of Remand');
  throw new Error(`event ${seq} is not one that this release of Remand knows`);
}

/** Throws a plain `Error` for what is not the manifest with this digest. */
export function parseStoredManifest(stored: unknown, name: string): Manifest {
  const { data } = manifestSchema.safeParse({ ...Object(stored), formatVersion: 2 });
  if (!data || digest(stored) !== name) throw new Error('its manifest is not as it was stored');
  return data;
}

/** A run shows only the manifests that its own log names. */
export function requirePinned(runId: string, events: readonly RunEvent[], name: string): void {
  if (events.some((event) => 'manifest' in event && event.manifest === name)) return;
  throw new RemandError('option-invalid', `run ${runId} was never pinned to that manifest`);
}

/** Keeps the damage of one run apart from a failure of the whole store. */
export function readable<Result>(runId: string, read: () => Result): Result {
  try {
    return read();
  } catch (thrown) {
    if (thrown instanceof RemandError) throw thrown;
    const message = `the log of run ${runId} cannot be read: ${messageOf(thrown)}`;
    throw new RemandError('run-damaged', message, {}, { cause: thrown });
  }
}

/** How a listing shows a run whose log cannot be read. */
export function damagedRun(known: Pick<Run, 'id' | 'workflow' | 'status' | 'fingerprint'>, damaged: string): Run {
  const { id, workflow, status, fingerprint } = known;
  const unknown = {
    requests: [],
    outputs: {},
    failures: [],
    warnings: [],
    nodes: [],
    budgets: [],
    startedAt: '',
    updatedAt: '',
  };
  return { id, workflow, status, fingerprint, ...unknown, needsMigration: false, damaged };
}
