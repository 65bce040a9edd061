import { readdirSync, readFileSync } from 'node:fs';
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
  ['runtime/stores/sqlite', '../../machine/index.js'],
  ['runtime/stores/temporal', '../../machine/decide/turn.js'],
  ['runtime/inbox', '../../cli/exit.js'],
  ['runtime/machine', 'node:crypto'],
  ['runtime/machine', 'node:fs/promises'],
  ['runtime/machine', '../stores/sqlite/index.js'],
  ['runtime/machine', '../../compiler/index.js'],
];
const ALLOWED = [
  ['compiler', '../schemas/manifest/graph.js'],
  ['runtime/machine', '../../schemas/manifest/graph.js'],
  ['runtime/stores/sqlite', '../../engine/store.js'],
  ['runtime/engine', '../machine/index.js'],
  ['cli', '../compiler/index.js'],
  ['cli', '../runtime/index.js'],
];

/** The files, of those given with their text, that one of the linter's rules refuses. */
async function refusedBy(rule, files) {
  const folder = new Folder();
  const { vcs: _, ...config } = JSON.parse(readFileSync(join(CHECKOUT, 'biome.json'), 'utf8'));
  folder.write('biome.json', JSON.stringify(config));
  for (const [file, text] of files) folder.write(file, `${text}\n`);
  const biome = join(CHECKOUT, 'node_modules/@biomejs/biome/bin/biome');
  const { stdout } = await launch(
    process.execPath,
    [biome, 'lint', '--reporter=github', '--max-diagnostics=none'],
    folder.root,
  ).ended;
  const refused = stdout.matchAll(new RegExp(`^::error title=lint/${rule},file=(.*?),`, 'gm'));
  return [...refused].map(([, file]) => file.replace(`${folder.root}/`, '')).sort();
}

const namesOf = (files) => files.map(([file]) => file).sort();

test('the linter refuses exactly the imports that cross a boundary', async () => {
  const filesOf = (imports, kind) =>
    imports.map(([place, specifier], index) => [
      `${place}/${kind}-${index}.ts`,
      `export { thing } from '${specifier}';`,
    ]);
  const forbidden = filesOf(FORBIDDEN, 'forbidden');
  const files = [...forbidden, ...filesOf(ALLOWED, 'allowed')];
  expect(await refusedBy('style/noRestrictedImports', files)).toEqual(namesOf(forbidden));
});

test('the linter refuses an import cycle in any folder, even one of types alone', async () => {
  const cycles = ['schemas', 'compiler', 'runtime/machine', 'runtime/stores', 'cli'].flatMap((place) => [
    [`${place}/a.ts`, "import type { B } from './b.js';\nexport type A = B[];"],
    [`${place}/b.ts`, "import type { A } from './a.js';\nexport type B = { a: A };"],
  ]);
  const outside = ['cli/c.ts', "import type { A } from './a.js';\nexport type C = A;"];
  expect(await refusedBy('suspicious/noImportCycles', [...cycles, outside])).toEqual(namesOf(cycles));
});

test("each of the compiler's folders imports only those before it", () => {
  const layers = ['dsl', 'analysis', 'diagnostics', 'lower', 'load', 'checks', 'emit', 'build', 'plugin', 'index.ts'];
  const root = join(CHECKOUT, 'compiler');
  expect(readdirSync(root).sort()).toEqual(layers.toSorted());
  const layerOf = (path) => layers.indexOf(path.split(/[/\\]/)[0]);
  const upwards = readdirSync(root, { recursive: true })
    .filter((file) => file.endsWith('.ts'))
    .flatMap((file) =>
      [...readFileSync(join(root, file), 'utf8').matchAll(/(?:from |import\()'(\.[^']*)'/g)]
        .filter(([, specifier]) => layerOf(join(file, '..', specifier)) > layerOf(file))
        .map(([, specifier]) => `${file} imports ${specifier}`),
    );
  expect(upwards).toEqual([]);
});
