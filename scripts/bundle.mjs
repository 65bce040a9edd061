// Node spends longer on finding and linking a small module than on running it, so the source is joined into chunks.
// Dependencies stay outside them, and no module is in two.
import { isBuiltin } from 'node:module';
import { basename, isAbsolute, relative, resolve, sep } from 'node:path';
import { build } from 'rolldown';
import { globSync } from 'tinyglobby';

/** Temporal's SDK makes its own bundle of these, which must hold nothing else. */
const TEMPORAL_WORKFLOW = 'runtime/stores/temporal/{workflow/*,protocol,attributes}.ts';

/** Imported on demand, but like entry points in that they should get all that they need in few chunks, and no more. */
const INNER_ROOTS = ['cli/run-command.ts', 'compiler/build/build.ts'];

export async function bundle({ bin, exports, imports, dependencies, peerDependencies }) {
  const packages = Object.keys({ ...dependencies, ...peerDependencies });
  const external = (id) => isBuiltin(id) || packages.some((name) => id === name || id.startsWith(`${name}/`));
  const entries = [bin.remand, ...Object.values(imports), ...Object.values(exports).flatMap((to) => to.default ?? [])];
  const sources = entries.map((file) => file.replace(/^(\.\/)?dist\//, '').replace(/\.js$/, '.ts'));
  const roots = [...sources, ...INNER_ROOTS];
  await build({
    input: Object.fromEntries(roots.map((file) => [file.replace(/\.ts$/, ''), file])),
    platform: 'node',
    external,
    preserveEntrySignatures: 'allow-extension',
    output: {
      dir: 'dist',
      minify: false,
      minifyInternalExports: false,
      chunkFileNames: ({ moduleIds, facadeModuleId }) => fileOf(facadeModuleId ?? moduleIds.at(-1)),
      codeSplitting: {
        includeDependenciesRecursively: false,
        groups: [{ name: chunksFor(roots), debugName: 'roots' }],
      },
    },
  });
  await build({
    input: globSync(TEMPORAL_WORKFLOW),
    external,
    output: { dir: 'dist', minify: false, preserveModules: true, preserveModulesRoot: '.' },
  });
}

/**
 * Modules of one folder share a chunk if the same roots import them, so a root loads nothing that it does not need.
 * They must also need the same packages, beyond those of the engine, since a command may want just one of them.
 * What no root imports is left to the bundler, which splits at every `import()`.
 */
function chunksFor(roots) {
  let reaches;
  return (id, graph) => {
    reaches ??= new Map(roots.map((root) => [root, importedBy(resolve(root), graph)]));
    const importers = roots.filter((root) => reaches.get(root).has(id));
    // A root may await at its top level, and would wait for ever for a module that needed its chunk.
    if (importers.length === 0 || roots.some((root) => resolve(root) === id)) return undefined;
    const isExtra = (other) => !isAbsolute(other) && !isBuiltin(other) && !reaches.get('runtime/index.ts').has(other);
    const packages = [...importedBy(id, graph)].filter(isExtra).map((specifier) => specifier.split('/')[0]);
    return JSON.stringify([folderOf(id), importers, [...new Set(packages)].sort()]);
  };
}

function importedBy(root, graph) {
  const modules = new Set([root]);
  for (const id of modules) for (const imported of graph.getModuleInfo(id)?.importedIds ?? []) modules.add(imported);
  return modules;
}

/** A chunk is named after its last module, which a stack trace then shows. */
function fileOf(id) {
  return `${folderOf(id)}/chunks/${basename(id, '.ts')}-[hash].js`;
}

/** The builders are apart, as a built application needs no other part of the compiler. Rolldown's helpers have no folder. */
function folderOf(id) {
  return /^(compiler\/dsl|compiler|cli|schemas)\//.exec(relative('.', id).replaceAll(sep, '/'))?.[1] ?? 'runtime';
}
