import { klona } from 'klona/json';
import type { RunEvent } from '../../schemas/run/events.js';
import { messageOf } from '../errors.js';
import type { Chunk, EngineOptions } from './api.js';
import { detached } from './handlers/isolation.js';

/** Tells `onEvent` of stored events. A listener that throws or changes what it is given cannot harm a run. */
export function announce(onEvent: EngineOptions['onEvent'], runId: string, events: readonly RunEvent[]): void {
  if (!onEvent) return;
  const tell = async (event: RunEvent): Promise<unknown> => onEvent({ ...klona(event), runId });
  for (const event of events)
    detached(() => tell(event)).catch((thrown) => warn(`onEvent threw: ${messageOf(thrown)}`));
}

export function announceChunk(onChunk: EngineOptions['onChunk'], chunk: Chunk): void {
  if (onChunk)
    detached(async () => onChunk(klona(chunk))).catch((thrown) => warn(`onChunk threw: ${messageOf(thrown)}`));
}

export function warn(message: string): void {
  process.emitWarning(message, 'RemandWarning');
}
