import { conditionSchema } from '../../schemas/manifest/manifest.js';
import type { Flaw } from '../diagnostics/catalogue/options.js';
import type { Path } from '../diagnostics/problem.js';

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
