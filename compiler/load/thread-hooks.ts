import type { InitializeHook, LoadHook, ResolveHook } from 'node:module';
import type { MessagePort } from 'node:worker_threads';
// Loaded before these hooks are in force, so that a copy of it has nothing left to load through them.
import 'tsx/esm';
import { isPlain } from './plain-files.js';
import { fileOf, Tsconfigs } from './tsconfigs.js';

// Where `sync-hooks.ts` cannot be used, Node runs this module in its thread for hooks. tsx knows one tsconfig at a time,
// so there is a copy of its hooks for each tsconfig, and every file is handed to the copy for its own.

export interface HookData {
  /** The URL of tsx's module of hooks. */
  readonly tsx: string;
  /** Answers any message with the URLs that have been loaded. */
  readonly port: MessagePort;
}

interface TsxHooks {
  readonly initialize: InitializeHook<{ tsconfig: string | false }>;
  readonly resolve: ResolveHook;
  readonly load: LoadHook;
}

const tsconfigs = new Tsconfigs();
const copies = new Map<string | undefined, Promise<TsxHooks>>();
const loaded: string[] = [];
let tsxUrl = '';

export const initialize: InitializeHook<HookData> = ({ tsx, port }) => {
  tsxUrl = tsx;
  port.on('message', () => port.postMessage(loaded)).unref();
};

export const resolve: ResolveHook = async (specifier, context, next) => {
  if (isTsx(specifier) || isTsx(context.parentURL)) return next(specifier, context);
  const importer = fileOf(context.parentURL);
  const hooks = await hooksFor(tsconfigs.of(importer));
  try {
    return await hooks.resolve(specifier, context, next);
  } catch (error) {
    return (await hooksFor(tsconfigs.lenderAfter(error, importer, specifier))).resolve(specifier, context, next);
  }
};

export const load: LoadHook = async (url, context, next) => {
  if (isTsx(url)) return next(url, context);
  loaded.push(url);
  const file = fileOf(url);
  return isPlain(file) ? next(url, context) : (await hooksFor(tsconfigs.of(file))).load(url, context, next);
};

function hooksFor(tsconfig: string | undefined): Promise<TsxHooks> {
  const hooks = copies.get(tsconfig) ?? importCopy(tsconfig);
  copies.set(tsconfig, hooks);
  return hooks;
}

async function importCopy(tsconfig: string | undefined): Promise<TsxHooks> {
  const hooks: TsxHooks = await import(`${tsxUrl}?remand=${copies.size}`);
  await hooks.initialize({ tsconfig: tsconfig ?? false });
  return hooks;
}

/** Importing a copy of tsx passes through these hooks too, and must not wait for that copy. */
function isTsx(url: string | undefined): boolean {
  return url?.startsWith(`${tsxUrl}?`) === true;
}
