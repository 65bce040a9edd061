import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { digestOfConfig, stampOf } from '../../schemas/declaration/stamp.js';
import type { Manifest } from '../../schemas/manifest/manifest.js';
import { child, type Json, same } from '../../schemas/values/json.js';
import { readText, shownPath } from '../diagnostics/diagnostic.js';
import type { LoadedWorkflow } from '../load/project.js';
import type { Lowered } from '../lower/lowered.js';
import { canImport, importExtensionFor } from './imports.js';
import type { ModulePlan } from './module.js';
import { type FileState, moduleState, seal } from './seal.js';

/** One generated file: how it stands on disk, and what it should hold. */
export interface GeneratedFile {
  readonly file: string;
  readonly state: FileState;
  text(): Promise<string>;
}

export function generatedFilesOf(loaded: LoadedWorkflow, workflow: Lowered, manifest: Manifest): GeneratedFile[] {
  const { files } = loaded;
  const plan = planOf(loaded, manifest);
  return [
    {
      file: files.gen,
      state: moduleState(readText(files.gen), plan),
      async text() {
        const { moduleText } = await import('./module.js');
        return seal(await moduleText(workflow, manifest, plan), plan);
      },
    },
    {
      file: files.manifest,
      state: manifestState(readText(files.manifest), manifest),
      text: async () => `${JSON.stringify(manifest, null, 2)}\n`,
    },
  ];
}

/** Nothing is replaced until everything has been written in full beside its place. */
export async function writeGeneratedFiles(generated: readonly GeneratedFile[]): Promise<string[]> {
  const stale = generated.filter(({ state }) => state !== 'fresh');
  const texts = new Map<string, string>();
  for (const each of stale) texts.set(each.file, await each.text());
  const draftOf = (file: string): string => `${file}.${process.pid}.tmp`;
  try {
    for (const [file, text] of texts) writeFileSync(draftOf(file), text);
    for (const file of texts.keys()) renameSync(draftOf(file), file);
  } finally {
    for (const file of texts.keys()) rmSync(draftOf(file), { force: true });
  }
  return [...texts.keys()];
}

function planOf({ call, files, configs, tsconfig }: LoadedWorkflow, manifest: Manifest): ModulePlan {
  const extension =
    configs.find((config) => config.importExtension !== undefined)?.importExtension ?? importExtensionFor(tsconfig);
  const imported = configs.filter(({ file }) => canImport(tsconfig, file));
  const specifier = (file: string): string => {
    // A specifier is a URL to Node, so the characters that end a URL's path must be escaped.
    const path = shownPath(dirname(files.gen), file).replace(/[%#?]/g, encodeURIComponent);
    return `${path.startsWith('../') ? '' : './'}${path.replace(/\.ts$/, extension)}`;
  };
  return {
    stamp: stampOf(
      call,
      imported.map((config) => config.call),
      manifest,
    ),
    module: basename(files.declaration, '.ts'),
    declarationImport: specifier(files.declaration),
    configImports: imported.map(({ file }) => specifier(file)),
    configDigests: configs.filter((config) => !imported.includes(config)).map(({ file }) => digestOfConfig(file)),
  };
}

function manifestState(text: string | undefined, manifest: Manifest): FileState {
  if (!text?.trim()) return 'missing';
  let stored: Json;
  try {
    stored = JSON.parse(text);
  } catch {
    // A merge conflict leaves a manifest that no longer parses.
    return text.includes('"formatVersion"') ? 'edited' : 'foreign';
  }
  if (child(stored, 'formatVersion') === undefined && child(stored, 'fingerprint') === undefined) return 'foreign';
  return same(stored, manifest) ? 'fresh' : 'outdated';
}
