import { child, type Json } from '../values/json.js';

export type Scalar = string | number | boolean | null;

export interface Operators {
  not?: Scalar;
  in?: readonly Scalar[];
  gt?: number;
  gte?: number;
  lt?: number;
  lte?: number;
}

/** Keys are `input` or a label, then a dotted path. They are and-ed. A bare value means equals. */
export type Clause = Readonly<Record<string, Scalar | Operators>>;

/** A list of clauses is or-ed. */
export type Condition = Clause | readonly Clause[];

/** `'missing'` when the outcome depends on a value that is absent, or that its operator cannot compare. */
export type Truth = boolean | 'missing';

/** Gives the input, or the output of the node with this label. */
export type ReadValue = (source: string) => Json | undefined;

function isList(condition: Condition): condition is readonly Clause[] {
  return Array.isArray(condition);
}

export function clausesOf(condition: Condition): readonly Clause[] {
  return isList(condition) ? condition : [condition];
}

export function keysOfCondition(condition: Condition = []): string[] {
  return clausesOf(condition).flatMap((clause) => Object.keys(clause));
}

export function splitKey(key: string): { source: string; path: string[] } {
  const [source = '', ...path] = key.split('.');
  return { source, path };
}

export function testValue(test: Scalar | Operators, value: Json | undefined): Truth {
  if (value === undefined) return 'missing';
  if (test === null || typeof test !== 'object') return value === test;
  if (test.not !== undefined && value === test.not) return false;
  if (test.in !== undefined && !test.in.some((option) => option === value)) return false;
  const { gt, gte, lt, lte } = test;
  if (gt === undefined && gte === undefined && lt === undefined && lte === undefined) return true;
  if (typeof value !== 'number') return 'missing';
  return (
    value > (gt ?? -Infinity) && value >= (gte ?? -Infinity) && value < (lt ?? Infinity) && value <= (lte ?? Infinity)
  );
}

/** Three-valued logic: a missing value matters only where the values that are present leave the outcome open. */
export function evaluate(condition: Condition, read: ReadValue): Truth {
  const truths = clausesOf(condition).map((clause): Truth => {
    const parts = Object.entries(clause).map(([key, test]) => {
      const { source, path } = splitKey(key);
      return testValue(test, path.reduce(child, read(source)));
    });
    return !parts.includes(false) && (parts.includes('missing') ? 'missing' : true);
  });
  return truths.includes(true) || (truths.includes('missing') ? 'missing' : false);
}

/** A missing value fails safe: the rule applies. */
export function ruleApplies(rule: { when?: Condition }, read: ReadValue): boolean {
  return rule.when === undefined || evaluate(rule.when, read) !== false;
}
