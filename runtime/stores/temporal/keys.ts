import { digest } from '../../../schemas/values/digest.js';

const REQUEST_ID = /^[0-9a-f]{8}([0-9a-f]{16})$/;

/** A run id may be any text. Its key is short and plain enough to end the id of each of its requests. */
export function keyOfRun(runId: string): string {
  return digest(runId).slice(0, 16);
}

export function keyOfRequest(requestId: string): string | undefined {
  return REQUEST_ID.exec(requestId)?.[1];
}
