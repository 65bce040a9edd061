import {
  createEsbuildPlugin,
  createRollupPlugin,
  createRspackPlugin,
  createVitePlugin,
  createWebpackPlugin,
  type RspackCompiler,
  type UnpluginOptions,
  type WebpackCompiler,
} from 'unplugin';
import { IncrementalCompiler } from '../build/incremental.js';
import type { BuildOptions } from '../build/result.js';
import { serveWith } from './dev-server.js';
import { type Findings, findingsOf } from './findings.js';

// Each plugin compiles before its bundler resolves any import, so generated modules are there and fresh. That rules out
// unplugin's own `buildStart`, which webpack and rspack run while they resolve, and in which esbuild watches no file.

const NAME = 'remand';

type Compile = () => Promise<Findings>;

function plugin(options: BuildOptions | undefined = {}): UnpluginOptions {
  const compiler = new IncrementalCompiler(options);
  const compile: Compile = async () => findingsOf(await compiler.compile(), compiler.cwd);
  let isServing = false;
  const buildStart = async (context: RollupContext): Promise<void> => {
    const { error, warning, sources } = await compile();
    for (const file of sources) context.addWatchFile(file);
    if (warning) context.warn(warning);
    if (error) context.error(Object.assign(withoutStack(error.message), { id: error.loc?.file, loc: error.loc }));
  };
  return {
    name: NAME,
    enforce: 'pre',
    rollup: {
      buildStart() {
        return buildStart(this);
      },
    },
    vite: {
      configureServer(server) {
        isServing = true;
        return serveWith(server, compile);
      },
      async buildStart() {
        if (!isServing) await buildStart(this);
      },
    },
    webpack: (bundler) => tapInto(bundler, compile),
    rspack: (bundler) => tapInto(bundler, compile),
    esbuild: {
      setup(build) {
        let watchFiles: string[] = [];
        build.onStart(async () => {
          const { error, warning, sources } = await compile();
          watchFiles = [...sources];
          return { errors: error ? [{ text: error.message }] : [], warnings: warning ? [{ text: warning }] : [] };
        });
        build.onResolve({ filter: /./ }, ({ kind }) => (kind === 'entry-point' ? { watchFiles } : undefined));
      },
    },
  };
}

/** The part that Rollup and Rolldown share. */
interface RollupContext {
  addWatchFile(file: string): void;
  warn(message: string): void;
  error(error: Error): never;
}

function tapInto({ hooks }: WebpackCompiler | RspackCompiler, compile: Compile): void {
  let findings: Findings = { sources: [] };
  const compileFirst = async (): Promise<void> => {
    findings = await compile();
  };
  hooks.beforeRun.tapPromise(NAME, compileFirst);
  hooks.watchRun.tapPromise(NAME, compileFirst);
  hooks.thisCompilation.tap(NAME, (compilation: Compilation) => {
    const { error, warning, sources } = findings;
    for (const file of sources) compilation.fileDependencies.add(file);
    if (warning) compilation.warnings.push(withoutStack(warning));
    if (error) compilation.errors.push(withoutStack(error.message));
  });
}

/** The part that webpack and rspack share. */
interface Compilation {
  readonly fileDependencies: { add(file: string): unknown };
  readonly warnings: Error[];
  readonly errors: Error[];
}

/** The fault is in a workflow, so the plugin's own stack would only bury it. */
function withoutStack(message: string): Error {
  return Object.assign(new Error(message), { stack: '' });
}

export const vite = createVitePlugin<BuildOptions | undefined, false>(plugin);
export const rollup = createRollupPlugin<BuildOptions | undefined, false>(plugin);
export const esbuild = createEsbuildPlugin<BuildOptions | undefined, false>(plugin);
export const webpack = createWebpackPlugin<BuildOptions | undefined, false>(plugin);
export const rspack = createRspackPlugin<BuildOptions | undefined, false>(plugin);
