import type { OutputOptions, StoreOptions } from '../options/common.js';
import type { Code } from './code.js';

/** Only sources load the compiler. */
export async function openCode(options: OutputOptions & StoreOptions & { dryRun?: boolean }): Promise<Code> {
  if (options.app !== undefined) return new (await import('./built-app.js')).BuiltApp(options.app);
  return new (await import('./sources.js')).Sources(options);
}
