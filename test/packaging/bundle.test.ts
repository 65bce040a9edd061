import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { CHECKOUT } from '../support/cli.js';

const { exports } = JSON.parse(readFileSync(join(CHECKOUT, 'package.json'), 'utf8'));
const entries = Object.values(exports).flatMap((to) => to.default ?? []);

const notOnDemand = {
  name: 'not-on-demand',
  setup: ({ onResolve }) =>
    onResolve({ filter: /./ }, ({ kind }) => (kind === 'dynamic-import' ? { external: true } : null)),
};

/** What importing a file loads at once. */
async function follow(file) {
  const options = { bundle: true, write: false, metafile: true, format: 'esm', platform: 'node', packages: 'external' };
  const { metafile } = await build({
    ...options,
    plugins: [notOnDemand],
    absWorkingDir: CHECKOUT,
    entryPoints: [file],
  });
  const [{ exports: names, imports }] = Object.values(metafile.outputs);
  return {
    names: names.sort(),
    packages: [...new Set(imports.filter(({ kind }) => kind === 'import-statement').map(({ path }) => path))].sort(),
    files: Object.keys(metafile.inputs),
  };
}

test.each(entries)('%s exports what its source does, and imports no other package', async (file) => {
  const [built, source] = [await follow(file), await follow(file.replace('dist/', '').replace(/\.js$/, '.ts'))];
  expect(built.names).toEqual(source.names);
  expect(source.packages).toEqual(expect.arrayContaining(built.packages));
});

test('a tracer of files can still see the native packages', async () => {
  const { files } = await follow(exports['./runtime'].default);
  const text = files.map((file) => readFileSync(join(CHECKOUT, file), 'utf8')).join('');
  expect(text).toContain('require("koffi")');
  expect(text).toContain('require("@photostructure/sqlite")');
});
