import { child, type Json } from '../values/json.js';

export type Scalar = string | number | boolean | null;

export interface Operators {
  not?: Scalar;
  in?: readonly Scalar[];
  gt?: number;
  gte?: number;
  lt?: number;
  lte?: number;
  /** Of a list. */
  contains?: Scalar;
  /** Whether there is a value other than `null`. */
  exists?: boolean;
  /** Of a label alone: true if the node passed, and false if it was skipped or waived. */
  ran?: boolean;
}

/** Keys are `input`, `item` or a label, then a dotted path. They are and-ed. A bare value means equals. */
export type Clause = Readonly<Record<string, Scalar | Operators>>;

/** A list of clauses is or-ed. */
export type Condition = Clause | readonly Clause[];

/** `'missing'` when the outcome depends on a value that is absent, or that its operator cannot compare. */
export type Truth = boolean | 'missing';

/** The input, the item, or how a node came out. */
interface Reading {
  readonly ran: boolean;
  readonly value?: Json;
}

/** Gives nothing for a source that cannot be known here, such as a node that is not upstream. */
export type ReadSource = (source: string) => Reading | undefined;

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

/** The value at a dotted path, as a condition, `over`, `until` or `key` spells it. */
export function valueAt(key: string, read: ReadSource): Json | undefined {
  const { source, path } = splitKey(key);
  return path.reduce(child, read(source)?.value);
}

export function testValue(test: Scalar | Operators, value: Json | undefined, ran = true): Truth {
  if (test === null || typeof test !== 'object') return value === undefined ? 'missing' : value === test;
  const { exists, ran: mustHaveRun, ...comparisons } = test;
  if (mustHaveRun === !ran || exists === (value === undefined || value === null)) return false;
  if (value !== undefined) return compare(comparisons, value);
  return Object.values(comparisons).every((operand) => operand === undefined) || 'missing';
}

function compare(test: Operators, value: Json): Truth {
  if (test.contains !== undefined) {
    if (!Array.isArray(value)) return 'missing';
    if (!value.includes(test.contains)) return false;
  }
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
export function evaluate(condition: Condition, read: ReadSource, unknown: readonly string[] = []): Truth {
  const truths = clausesOf(condition).map((clause): Truth => {
    const parts = Object.entries(clause).map(([key, test]) => {
      const { source, path } = splitKey(key);
      const reading = unknown.includes(key) ? undefined : read(source);
      return reading ? testValue(test, path.reduce(child, reading.value), reading.ran) : 'missing';
    });
    return !parts.includes(false) && (parts.includes('missing') ? 'missing' : true);
  });
  return truths.includes(true) || (truths.includes('missing') ? 'missing' : false);
}

/** A missing value fails safe: the rule applies. */
export function ruleApplies(rule: { when?: Condition; unknown?: readonly string[] }, read: ReadSource): boolean {
  return rule.when === undefined || evaluate(rule.when, read, rule.unknown) !== false;
}
