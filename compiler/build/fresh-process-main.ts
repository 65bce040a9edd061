import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { importedUrls } from '../load/import-module.js';
import { build } from './build.js';
import type { BuildReply } from './fresh-process.js';

const outcome = await build(JSON.parse(process.argv[2] ?? '')).then(
  (result) => ({ result }),
  (error: unknown) => ({ error: error instanceof Error ? error.message : String(error) }),
);
const urls = (await importedUrls()).filter((url) => url.startsWith('file:'));
const files = [...urls.map((url) => fileURLToPath(url)), ...Object.keys(createRequire(import.meta.url).cache)];
const reply: BuildReply = { ...outcome, sources: [...new Set(files)].filter((file) => !file.includes('node_modules')) };
// A declaration may have left a timer or a socket open.
process.send?.(reply, () => process.exit());
