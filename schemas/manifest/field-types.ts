import ms from 'ms';
import { stringify } from 'safe-stable-stringify';
import { type Json, same } from '../values/json.js';
import { type Clause, type Condition, clausesOf, splitKey } from './condition.js';
import { describeCondition } from './condition-text.js';
import type { FieldType } from './field.js';
import type { ApprovalNode } from './manifest.js';
import { approversKey, type DeclaredApprovers, isComputed } from './people.js';

// The kinds of value that several fields have.

export const LABEL: FieldType<string> = { relabel: (label, labelOf) => labelOf(label) };

export const SET = { normal: (items: readonly string[]): string[] => setOf(items), show: showList };

export const LABEL_LIST: FieldType<string[]> = {
  show: showList,
  relabel: (labels, labelOf) => labels.map(labelOf),
};

export const LABEL_SET: FieldType<string[]> = { ...LABEL_LIST, normal: setOf };

export const PATH: FieldType<string> = { relabel: relabelPath };

/** The `over` of an `each`. */
export const LIST: FieldType<string | Json[]> = {
  show: (list) => (typeof list === 'string' ? list : `a list of ${list.length}`),
  relabel: (list, labelOf) => (typeof list === 'string' ? relabelPath(list, labelOf) : list),
};

function relabelPath(key: string, labelOf: (label: string) => string): string {
  const { source, path } = splitKey(key);
  return [labelOf(source), ...path].join('.');
}

export const PEOPLE = {
  normal: approversKey,
  show: describeApprovers,
};

export const APPROVERS: FieldType<NonNullable<ApprovalNode['approvers']>> = {
  ...PEOPLE,
  relabel: (people, labelOf) => (isComputed(people) ? { ...people, from: relabelPath(people.from, labelOf) } : people),
};

export function describeApprovers(people: NonNullable<DeclaredApprovers>): string {
  if (isComputed(people)) return `${people.from} within ${showList(people.within)}`;
  return people === 'starter' ? people : showList(people);
}

/** `starters` and `senders`. */
export const CALLERS: FieldType<string[] | 'anyone'> = {
  normal: (callers) => (callers === 'anyone' ? callers : approversKey(callers)),
  show: (callers) => (callers === 'anyone' ? callers : showList(callers)),
};

export const PREFILL: FieldType<Record<string, string>> = {
  show: (paths) => showList(Object.entries(paths).map(([field, path]) => `${field}: ${path}`)),
  relabel: (paths, labelOf) =>
    Object.fromEntries(Object.entries(paths).map(([field, path]) => [field, relabelPath(path, labelOf)])),
};

const UNITS = ['d', 'h', 'm', 's'] as const;

export const DURATION: FieldType<number> = {
  // `ms` would round it, and show two durations as one.
  show(milliseconds) {
    const unit = UNITS.find((each) => milliseconds % ms(`1${each}`) === 0) ?? 'ms';
    return `${milliseconds / ms(`1${unit}`)}${unit}`;
  },
};

export const CONDITION: FieldType<Condition> = {
  normal: normalCondition,
  show: (condition) => `(${describeCondition(condition)})`,
  relabel: (condition, labelOf) =>
    clausesOf(condition).map((clause) =>
      Object.fromEntries(Object.entries(clause).map(([key, test]) => [relabelPath(key, labelOf), test])),
    ),
};

/** Whether two conditions differ in nothing but their order. */
export function isSameCondition(one: Condition | undefined, other: Condition | undefined): boolean {
  return same(one && normalCondition(one), other && normalCondition(other));
}

function normalCondition(condition: Condition): Condition | undefined {
  const clauses = setOf(clausesOf(condition).map(normalClause));
  return clauses.length === 1 ? clauses[0] : clauses;
}

function normalClause(clause: Clause): Clause {
  const entries = Object.entries(clause).map(([key, test]) => [
    key,
    typeof test === 'object' && test?.in ? { ...test, in: setOf(test.in) } : test,
  ]);
  return Object.fromEntries(entries);
}

/** Each item once, in one order. */
function setOf<Item>(items: readonly Item[]): Item[] {
  const byText = new Map(items.map((item) => [typeof item === 'string' ? `"${item}` : (stringify(item) ?? ''), item]));
  return [...byText].sort(([left], [right]) => (left < right ? -1 : 1)).map(([, item]) => item);
}

function showList(items: readonly string[]): string {
  return `[${items.join(', ')}]`;
}
