import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { bundleWorkflowCode, type Logger } from '@temporalio/worker';
import { glob } from 'tinyglobby';
import { digest } from '../../../../schemas/values/digest.js';
import { randomId } from '../../../engine/ids.js';
import { inPackage } from './installation.js';

const SOURCES = ['schemas/**/*.js', 'runtime/errors.js', 'runtime/machine/**/*.js', 'runtime/stores/temporal/**/*.js'];

/**
 * The workflow's code, as the installed SDK wants it. Building takes seconds, so the result is kept inside this
 * package, where only those can change it who can change the package, under the digest of all that went into it.
 */
export async function workflowBundle(logger: Logger): Promise<{ code: string }> {
  const files = (await glob(SOURCES, { cwd: inPackage('dist'), absolute: true })).sort();
  const sources = await Promise.all(files.map((file) => readFile(file, 'utf8')));
  const sdk: { version: string } = createRequire(import.meta.url)('@temporalio/worker/package.json');
  const kept = inPackage('node_modules', '.cache', 'remand', `workflow-${digest([sdk.version, sources])}.js`);
  const known = await readFile(kept, 'utf8').catch(() => undefined);
  if (known) return { code: known };
  const { code } = await bundleWorkflowCode({
    logger,
    workflowsPath: inPackage('dist', 'runtime', 'stores', 'temporal', 'workflow', 'index.js'),
    // The machine keeps nothing between calls, so all runs can share one copy of it.
    preloadModules: [inPackage('dist', 'runtime', 'machine', 'index.js')],
    // The machine uses none of the zod schemas that stand beside its types, and this lets webpack leave them out.
    webpackConfigHook: (config) => ({
      ...config,
      module: { ...config.module, rules: [{ include: inPackage('dist'), sideEffects: false }] },
      optimization: { sideEffects: true, usedExports: true, innerGraph: true },
    }),
  });
  await keep(kept, code).catch((error: unknown) => logger.debug('The workflow bundle was not kept', { error }));
  return { code };
}

async function keep(file: string, code: string): Promise<void> {
  const partial = `${file}.${randomId()}`;
  await mkdir(dirname(file), { recursive: true });
  await writeFile(partial, code, { flush: true });
  await rename(partial, file);
}
