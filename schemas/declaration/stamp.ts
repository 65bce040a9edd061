import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Manifest } from '../manifest/manifest.js';
import { digest } from '../values/digest.js';
import { isDeclared } from './calls.js';
import { innerSchemas, isZodSchema, partsOf } from './zod-tree.js';

export const CONFIG_FILE = 'remand.config.ts';

/** A folder and those above it, nearest first. An installed package is a project of its own. */
export function foldersAbove(folder: string): string[] {
  if (basename(folder) === 'node_modules') return [];
  return dirname(folder) === folder ? [folder] : [folder, ...foldersAbove(dirname(folder))];
}

/** Every config that guards a folder, nearest first: a nearer one adds to the rules above it and lifts none. */
export function configsAbove(folder: string): string[] {
  return foldersAbove(folder)
    .map((above) => join(above, CONFIG_FILE))
    .filter((file) => existsSync(file));
}

/** Stands in for a config that is not imported. Spacing and line endings do not count. */
export function digestOfConfig(file: string): string {
  return digest(readFileSync(file, 'utf8').replace(/\s+/g, '')).slice(0, 32);
}

/** Ties a manifest to what it was compiled from. The compiler writes it, and the generated module checks it. */
export function stampOf(declaration: unknown, configs: readonly unknown[], manifest: Manifest): string {
  const outlines = new Map<unknown, string>();
  const plain = (value: unknown): unknown => {
    if (isZodSchema(value)) {
      if (!outlines.has(value)) outlines.set(value, outlineOf(value));
      return outlines.get(value);
    }
    if (isDeclared(value)) return [value.kind, value.arguments.map(plain)];
    if (Array.isArray(value)) return value.map(plain);
    if (typeof value !== 'object' || value === null) return value;
    // An option that is inherited counts as much as one that is not.
    const entries: [string, unknown][] = [];
    for (const key in value) entries.push([key, plain(Reflect.get(value, key))]);
    return Object.fromEntries(entries);
  };
  return digest([plain(declaration), configs.map(plain), manifest]);
}

/** Types, keys and literal values alone, since they read the same in every release of zod 4. */
function outlineOf(root: unknown): string {
  const parts = partsOf(root).map(({ schema }) => schema);
  const positions = new Map<unknown, number>(parts.map((schema, position) => [schema, position]));
  return JSON.stringify(
    parts.map((schema) => {
      const { def } = schema._zod;
      const values = def.type === 'enum' ? Object.values(def.entries) : def.type === 'literal' ? def.values : [];
      const inner = innerSchemas(schema).map(([key, part]) => [key, positions.get(part)]);
      return [def.type, values.map(String), inner];
    }),
  );
}
