import { createRequire } from 'node:module';
import type { Engine } from '../../engine/api.js';
import { RemandError } from '../../errors.js';
import { parseTemporalOptions, type TemporalEngineOptions } from './options.js';

export type { TemporalEngineOptions, TlsOptions } from './options.js';

/** The engine for many machines: the same runs, kept by a Temporal server. */
export async function createTemporalEngine(options: TemporalEngineOptions): Promise<Engine> {
  const { endpoint } = parseTemporalOptions(options);
  requireSdk();
  throw new RemandError('store-unavailable', `there is no store for Temporal at ${endpoint.address} yet`);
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
