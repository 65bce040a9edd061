import { setTimeout } from 'node:timers/promises';
import { messageOf } from '../../runtime/errors.js';
import { printAside } from './output.js';

const PATIENCE_SECONDS = 5;

let mayHaveRecorded = false;

/** Until this is called, a command does not spend time on loading the OpenTelemetry API. */
export function flushTelemetryAtExit(): void {
  mayHaveRecorded = true;
}

/** An SDK exports in batches, and a command ends its process long before the next is due. This never throws. */
export async function flushTelemetry(): Promise<void> {
  if (!mayHaveRecorded) return;
  const { metrics, trace } = await import('@opentelemetry/api');
  const late = setTimeout(PATIENCE_SECONDS * 1000, `the exporter did not answer in ${PATIENCE_SECONDS} seconds`);
  const flush = async (what: string, provider: unknown): Promise<void> => {
    const failure = await Promise.race([failureToFlush(provider), late]);
    if (failure !== undefined) printAside('warning', `some ${what} were not exported: ${failure}`);
  };
  await Promise.all([
    flush('spans', callIfThere(trace.getTracerProvider(), 'getDelegate')),
    flush('metrics', metrics.getMeterProvider()),
  ]);
}

async function failureToFlush(provider: unknown): Promise<string | undefined> {
  try {
    await callIfThere(provider, 'forceFlush');
    return undefined;
  } catch (thrown) {
    // A tracer provider rejects with a list.
    return [thrown].flat().map(messageOf).join('; ');
  }
}

/** The specification requires `forceFlush` of an SDK, but the API's types, and its providers that do nothing, lack it. */
function callIfThere(provider: unknown, name: string): unknown {
  const method: unknown = Reflect.get(Object(provider), name);
  return typeof method === 'function' ? method.call(provider) : undefined;
}
