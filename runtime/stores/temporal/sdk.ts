import { createRequire } from 'node:module';
import { RemandError } from '../../errors.js';
import { packageJson } from '../../roots.js';

/** Only the command line reads Temporal's environment. */
const ENVIRONMENT_READER = '@temporalio/envconfig';

/** Temporal's packages are optional peers, so this says what to install. */
export function requireSdk({ readsEnvironment = false } = {}): void {
  const require = createRequire(import.meta.url);
  const sdk = Object.entries(packageJson().peerDependencies).filter(
    ([name]) => name.startsWith('@temporalio/') && (readsEnvironment || name !== ENVIRONMENT_READER),
  );
  try {
    for (const [name] of sdk) require.resolve(name);
  } catch (cause) {
    const packages = sdk.map(([name, range]) => `${name}@${/^\^(\d+)/.exec(range)?.[1] ?? range}`).join(' ');
    throw new RemandError('dependency-missing', `Temporal needs its SDK: npm install ${packages}`, {}, { cause });
  }
}
