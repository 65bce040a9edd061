import Module, { createRequire } from 'node:module';
import { register } from 'tsx/cjs/api';
import { isPlain } from './plain-files.js';
import type { Tsconfigs } from './tsconfigs.js';

// tsx hooks `require` by replacing two parts of Node's loader, and knows one tsconfig at a time. So it is registered
// once for each tsconfig, its replacements are set aside, and every file is handed to those for its own tsconfig.

type Resolver = (specifier: string, importer: { filename?: string | null } | undefined, ...rest: unknown[]) => string;
type Loader = (module: NodeJS.Module, file: string) => unknown;

interface Hooks {
  readonly resolve: Resolver;
  readonly loaders: Readonly<Record<string, Loader | undefined>>;
}

const EXTENSIONS = ['.js', '.ts', '.tsx', '.jsx', '.mjs'];
const require = createRequire(import.meta.url);
const { extensions } = require;

/** Given no tsconfig, tsx would take the working folder's. Any JSON file without `compilerOptions` does as an empty one. */
const NO_TSCONFIG = require.resolve('remand/package.json');

export function hookRequire(tsconfigs: Tsconfigs): void {
  const original = installed();
  const copies = new Map<string | undefined, Hooks>();
  const hooksFor = (tsconfig: string | undefined): Hooks => {
    const known = copies.get(tsconfig);
    if (known) return known;
    const outermost = installed();
    install(original);
    try {
      const hooks = registerTsx(tsconfig ?? NO_TSCONFIG);
      copies.set(tsconfig, hooks);
      return hooks;
    } finally {
      install(outermost);
    }
  };

  const resolve: Resolver = (specifier, importer, ...rest) => {
    const file = importer?.filename ?? undefined;
    const hooks = hooksFor(tsconfigs.of(file));
    try {
      return hooks.resolve(specifier, importer, ...rest);
    } catch (error) {
      return hooksFor(tsconfigs.lenderAfter(error, file, specifier)).resolve(specifier, importer, ...rest);
    }
  };
  const load: Loader = (module, file) =>
    (isPlain(file) ? original : hooksFor(tsconfigs.of(file))).loaders['.js']?.(module, file);
  // Until tsx is registered for `require`, its hooks for `import` would run a CommonJS file without these.
  hooksFor(undefined);
  install({ resolve, loaders: Object.fromEntries(EXTENSIONS.map((extension) => [extension, load])) });
}

/** It takes its tsconfig only from the environment, which users' child processes must not inherit. */
function registerTsx(tsconfig: string): Hooks {
  const before = process.env.TSX_TSCONFIG_PATH;
  process.env.TSX_TSCONFIG_PATH = tsconfig;
  try {
    register();
    return installed();
  } finally {
    if (before === undefined) delete process.env.TSX_TSCONFIG_PATH;
    else process.env.TSX_TSCONFIG_PATH = before;
  }
}

function installed(): Hooks {
  const loaders = Object.fromEntries(EXTENSIONS.map((extension) => [extension, extensions[extension]]));
  return { resolve: Reflect.get(Module, '_resolveFilename'), loaders };
}

function install({ resolve, loaders }: Hooks): void {
  Reflect.set(Module, '_resolveFilename', resolve);
  for (const [extension, value] of Object.entries(loaders)) {
    // Node tries each enumerable extension on a path that has none, and `.mjs` is never implied.
    const enumerable = extension !== '.mjs';
    if (value) Object.defineProperty(extensions, extension, { value, enumerable, writable: true, configurable: true });
    else delete extensions[extension];
  }
}
