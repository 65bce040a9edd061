import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { bundleWorkflowCode, type Logger } from '@temporalio/worker';
import { glob } from 'tinyglobby';
import { digest } from '../../../../schemas/values/digest.js';
import { randomId } from '../../../engine/ids.js';
import { packagePath } from '../../../roots.js';

const SOURCES = ['workflow/*.js', 'protocol.js', 'attributes.js'];

/**
 * The workflow's code, as the installed SDK wants it. Building takes seconds, so the result is kept inside this
 * package, where only those can change it who can change the package, under the digest of all that went into it.
 */
export async function workflowBundle(logger: Logger): Promise<{ code: string }> {
  const folder = packagePath('dist', 'runtime', 'stores', 'temporal');
  const files = (await glob(SOURCES, { cwd: folder, absolute: true })).sort();
  const sources = await Promise.all(files.map((file) => readFile(file, 'utf8')));
  const sdk: { version: string } = createRequire(import.meta.url)('@temporalio/worker/package.json');
  const kept = packagePath('node_modules', '.cache', 'remand', `workflow-${digest([sdk.version, sources])}.js`);
  const known = await readFile(kept, 'utf8').catch(() => undefined);
  if (known) return { code: known };
  const { code } = await bundleWorkflowCode({
    logger,
    workflowsPath: join(folder, 'workflow', 'index.js'),
    payloadConverterPath: join(folder, 'workflow', 'payloads.js'),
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
