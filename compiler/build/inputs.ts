import { basename } from 'node:path';
import { CONFIG_FILE } from '../../schemas/declaration/stamp.js';
import { DECLARATION_SUFFIX } from '../load/discover.js';
import type { BuildReply } from './fresh-process.js';

// Which changes call for another build, for `--watch` and for the plugins alike. A reply's `sources` always do.

/** Editors save a file in several steps, and a checkout changes many. */
export const SETTLE_MS = 60;

/** Whether a build finds this file by its name, so that it matters even if the last build never saw it. */
export function isFoundByName(file: string): boolean {
  const name = basename(file);
  return name.endsWith(DECLARATION_SUFFIX) || name === CONFIG_FILE || /^tsconfig.*\.json$/.test(name);
}

/** Whether a declaration could import this file. */
export function isCode(file: string): boolean {
  return /\.([cm]?[jt]sx?|json)$/.test(file);
}

export function outputsOf({ result }: BuildReply): string[] {
  return result?.workflows.flatMap(({ files }) => [files.gen, files.manifest]) ?? [];
}
