import type { Engine } from '../../engine/api.js';
import { CoreEngine } from '../../engine/engine.js';
import type { WithServices } from '../../services.js';
import type { Workflow } from '../../workflow.js';
import { parseTemporalOptions, type TemporalEngineOptions } from './options.js';
import { requireSdk } from './sdk.js';

export type { DataConverter, TemporalEngineOptions, TlsOptions } from './options.js';

/** The engine for many machines: the same runs, kept by a Temporal server. */
export async function createTemporalEngine<Given extends Workflow>(
  options: TemporalEngineOptions & WithServices<Given>,
): Promise<Engine> {
  const parsed = parseTemporalOptions(options);
  requireSdk();
  const { TemporalStore } = await import('./store.js');
  const store = await TemporalStore.open(parsed);
  try {
    return new CoreEngine(options, store);
  } catch (thrown) {
    await store.close();
    throw thrown;
  }
}
