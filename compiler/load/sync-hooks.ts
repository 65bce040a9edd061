import Module, { type LoadHook, type ResolveHook } from 'node:module';
import { register } from 'tsx/esm/api';
import { isPlain } from './plain-files.js';
import { fileOf, type Tsconfigs } from './tsconfigs.js';

// Newer releases of Node can run hooks for `import` in the main thread, which spares starting another and loading tsx in
// it. tsx knows in which releases that works, and knows one tsconfig at a time. So it is registered once for each
// tsconfig, the hooks that it offers Node are set aside, and every file is handed to those for its own tsconfig.

interface Hooks {
  readonly resolve: ResolveHook;
  readonly load: LoadHook;
}

/** Hooks `import` in this thread, or gives false if that takes another. `onLoad` is told each URL. */
export function hookImport(tsconfigs: Tsconfigs, onLoad: (url: string) => void): boolean {
  const registerHooks: ((hooks: Hooks) => unknown) | undefined = Reflect.get(Module, 'registerHooks');
  const plain = registerHooks && offeredHooks(false);
  if (!plain) return false;
  const copies = new Map<string, Hooks>();
  const hooksFor = (tsconfig: string | undefined): Hooks => {
    if (tsconfig === undefined) return plain;
    const hooks = copies.get(tsconfig) ?? offeredHooks(tsconfig) ?? plain;
    copies.set(tsconfig, hooks);
    return hooks;
  };
  registerHooks({
    resolve(specifier, context, next) {
      const importer = fileOf(context.parentURL);
      const hooks = hooksFor(tsconfigs.of(importer));
      try {
        return hooks.resolve(specifier, context, next);
      } catch (error) {
        return hooksFor(tsconfigs.lenderAfter(error, importer, specifier)).resolve(specifier, context, next);
      }
    },
    load(url, context, next) {
      onLoad(url);
      const file = fileOf(url);
      return isPlain(file) ? next(url, context) : hooksFor(tsconfigs.of(file)).load(url, context, next);
    },
  });
  return true;
}

/** What tsx would give to `registerHooks`. It is nothing if tsx would use the thread. */
function offeredHooks(tsconfig: string | false): Hooks | undefined {
  const original = { register: Module.register, registerHooks: Reflect.get(Module, 'registerHooks') };
  let offered: Hooks | undefined;
  Object.assign(Module, {
    register() {},
    registerHooks(hooks: Hooks) {
      offered = hooks;
    },
  });
  try {
    register({ tsconfig });
    return offered;
  } finally {
    Object.assign(Module, original);
  }
}
