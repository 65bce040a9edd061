import { structuredPatch } from 'diff';
import { stringify } from 'yaml';
import type { Request } from '../../schemas/run/views.js';
import { type Json, same } from '../../schemas/values/json.js';
import { partsOf } from './subject-parts.js';

/** Past this many changed lines a diff is slow to find and no help to read. */
const MOST_CHANGES = 2000;

export interface PartDiff {
  /** The part of the subject. */
  name: string;
  /** Runs of lines, each line behind its `+`, `-` or space. Absent when there is too much to show. */
  hunks: string[][] | undefined;
}

/** A JSON value for reading, and for comparing line by line: text keeps its own lines. */
export function valueText(value: unknown): string {
  if (typeof value === 'string' && value.trim() !== '') return value.endsWith('\n') ? value : `${value}\n`;
  return stringify(value, { lineWidth: 0, blockQuote: 'literal', aliasDuplicateObjects: false }) ?? '';
}

/** For a request that is marked `unchanged`. Nothing if there is no subject to have changed. */
export function unchangedText({ kind, subject, previousSubject }: Request): string | undefined {
  if (partsOf(kind, subject).size === 0) return undefined;
  const moved = same(previousSubject, subject) ? '' : ' A file has a new path, and the same bytes.';
  return `Nothing has changed since this was last asked.${moved}`;
}

export function changesBetween(kind: Request['kind'], previousSubject: Json, subject: Json): PartDiff[] {
  const [before, after] = [partsOf(kind, previousSubject), partsOf(kind, subject)];
  return [...new Set([...after.keys(), ...before.keys()])].flatMap((name) => {
    const [old, now] = [valueText(before.get(name)), valueText(after.get(name))];
    if (old === now) return [];
    const patch = structuredPatch('', '', old, now, '', '', { context: 2, maxEditLength: MOST_CHANGES });
    return [{ name, hunks: patch?.hunks.map(({ lines }) => lines) }];
  });
}
