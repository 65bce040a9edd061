import { createRequire } from 'node:module';
import type { Engine } from '../../engine/api.js';
import { WorkflowRegistry } from '../../engine/registry.js';
import { RemandError } from '../../errors.js';
import { parseTemporalOptions, type TemporalEngineOptions } from './options.js';

export type { TemporalEngineOptions, TlsOptions } from './options.js';

/** The engine for many machines: the same runs, kept by a Temporal server. */
export async function createTemporalEngine(options: TemporalEngineOptions): Promise<Engine> {
  const { endpoint, taskQueue } = parseTemporalOptions(options);
  const registry = new WorkflowRegistry(options.workflows);
  requireSdk();
  const [{ Server }, { TemporalEngine }] = await Promise.all([import('./server.js'), import('./engine.js')]);
  return new TemporalEngine(options, registry, await Server.connect(endpoint, taskQueue));
}

function requireSdk(): void {
  const require = createRequire(import.meta.url);
  const { peerDependencies }: { peerDependencies: Record<string, string> } = require('remand/package.json');
  const sdk = Object.entries(peerDependencies).filter(([name]) => name.startsWith('@temporalio/'));
  try {
    for (const [name] of sdk) require.resolve(name);
  } catch (cause) {
    const packages = sdk.map(([name, range]) => `${name}@${/^\^(\d+)/.exec(range)?.[1] ?? range}`).join(' ');
    throw new RemandError('dependency-missing', `Temporal needs its SDK: npm install ${packages}`, {}, { cause });
  }
}
