import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CHECKOUT, Folder, launch } from './support/cli.js';

const FORBIDDEN = [
  ['schemas', '../compiler/index.js'],
  ['schemas', '../runtime/errors.js'],
  ['schemas', '../cli/exit.js'],
  ['compiler/emit', '../../runtime/errors.js'],
  ['compiler', '../cli/exit.js'],
  ['compiler', '@photostructure/sqlite'],
  ['compiler', 'remand/runtime'],
  ['runtime', '../compiler/dsl/index.js'],
  ['runtime', 'ts-morph'],
  ['runtime', 'remand'],
  ['runtime/stores/sqlite', '@photostructure/sqlite'],
  ['runtime/inbox', '../../cli/exit.js'],
  ['runtime/machine', 'node:crypto'],
  ['runtime/machine', 'node:fs/promises'],
  ['runtime/machine', '../stores/sqlite/index.js'],
  ['runtime/machine', '../../compiler/index.js'],
];
const ALLOWED = [
  ['compiler', '../schemas/manifest/graph.js'],
  ['runtime/machine', '../../schemas/manifest/graph.js'],
  ['cli', '../compiler/index.js'],
  ['cli', '../runtime/index.js'],
];

test('the linter refuses exactly the imports that cross a boundary', async () => {
  const folder = new Folder();
  const { vcs: _, ...config } = JSON.parse(readFileSync(join(CHECKOUT, 'biome.json'), 'utf8'));
  folder.write('biome.json', JSON.stringify(config));
  const write =
    (kind) =>
    ([place, specifier], index) => {
      const file = `${place}/${kind}-${index}.ts`;
      folder.write(file, `export { thing } from '${specifier}';\n`);
      return file;
    };
  const forbidden = FORBIDDEN.map(write('forbidden'));
  ALLOWED.forEach(write('allowed'));
  const biome = join(CHECKOUT, 'node_modules/@biomejs/biome/bin/biome');
  const { stdout } = await launch(
    process.execPath,
    [biome, 'lint', '--reporter=github', '--max-diagnostics=none'],
    folder.root,
  ).ended;
  const refused = [...stdout.matchAll(/^::error title=lint\/style\/noRestrictedImports,file=(.*?),/gm)];
  expect(refused.map(([, file]) => file.replace(`${folder.root}/`, '')).sort()).toEqual(forbidden.sort());
});
