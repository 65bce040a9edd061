import { digest } from '../../../schemas/values/digest.js';
import { randomId } from '../../engine/ids.js';

/** Format 1 had eight characters before the key. */
const REQUEST_ID = /^(?:[0-9a-z]{12}|[0-9a-f]{8})([0-9a-f]{16})$/;

/** A run id may be any text. Its key is short and plain enough to name its workflow and end the ids of its requests. */
export function keyOfRun(runId: string): string {
  return digest(runId).slice(0, 16);
}

export function newRequestId(runId: string): string {
  return randomId(12) + keyOfRun(runId);
}

export function keyOfRequest(requestId: string): string | undefined {
  return REQUEST_ID.exec(requestId)?.[1];
}

/** Names a version in the task queue of its workers. */
export function keyOfVersion({ workflow, fingerprint }: { workflow: string; fingerprint: string }): string {
  return digest([workflow, fingerprint]).slice(0, 16);
}
