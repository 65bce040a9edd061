import { conditionSchema } from '../../schemas/manifest/manifest.js';
import type { Path } from '../diagnostics/finding.js';

/** The smallest part of a malformed condition that is wrong by itself. Zod would only blame the whole union. */
export interface Flaw {
  readonly path: Path;
  readonly part: 'condition' | 'test' | 'operator';
  readonly value: unknown;
}

export function flawOf(condition: unknown): Flaw {
  const clauses: [Path, unknown][] = Array.isArray(condition)
    ? condition.map((clause, index) => [[index], clause])
    : [[[], condition]];
  const [path, clause] = clauses.find(([, each]) => Array.isArray(each) || !isCondition(each)) ?? [[], condition];
  const [key, test] = entriesOf(clause).find(([, each]) => !isCondition({ key: each })) ?? [];
  if (key === undefined) return { path, part: 'condition', value: clause };
  const [operator, value] = entriesOf(test).find(([name, each]) => !isCondition({ key: { [name]: each } })) ?? [];
  if (operator === undefined) return { path: [...path, key], part: 'test', value: test };
  return { path: [...path, key, operator], part: 'operator', value };
}

function isCondition(value: unknown): boolean {
  return conditionSchema.safeParse(value).success;
}

function entriesOf(value: unknown): [string, unknown][] {
  return typeof value === 'object' && value !== null && !Array.isArray(value) ? Object.entries(value) : [];
}
