import type { Operators, Scalar } from '../manifest/condition.js';
import type { Json } from '../values/json.js';
import type { Variant } from '../values/json-schema.js';
import { elementsOf } from './shape.js';

const MOST_CONTAINED = 10;

export const BOUNDS = ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum'];

/**
 * Values that stand for all that a schema allows: for any allowed value, one of these gives the same outcome in every
 * one of the tests. The plainest come first, since a witness shows the first that fits.
 */
export function samplesOf(variants: readonly Variant[], tests: readonly (Scalar | Operators)[]): Json[] {
  const named = tests.flatMap(valuesIn);
  const samples = new Set<Json>();
  for (const variant of variants) {
    for (const sample of variant.choices ?? samplesOfType(variant, named, tests)) samples.add(sample);
  }
  return [...samples];
}

/** Whether `samplesOf` can stand for all values under these tests. It needs a list for each set of `contains`. */
export function canSample(tests: readonly (Scalar | Operators)[]): boolean {
  return containedIn(tests).length <= MOST_CONTAINED;
}

function containedIn(tests: readonly (Scalar | Operators)[]): Scalar[] {
  const asked = tests.map((test) => (typeof test === 'object' ? test?.contains : undefined));
  return [...new Set(asked.filter((value) => value !== undefined))];
}

function valuesIn(test: Scalar | Operators): (Scalar | undefined)[] {
  if (test === null || typeof test !== 'object') return [test];
  return [...(test.in ?? []), test.not, test.gt, test.gte, test.lt, test.lte];
}

function samplesOfType(
  variant: Variant,
  named: (Scalar | undefined)[],
  tests: readonly (Scalar | Operators)[],
): Json[] {
  switch (variant.type) {
    case 'null':
      return [null];
    case 'boolean':
      return [true, false];
    case 'string': {
      const strings = new Set(named.filter((value) => typeof value === 'string'));
      let other = 'other';
      while (strings.has(other)) other = `an${other}`;
      return [...strings, other];
    }
    case 'integer':
      return numbers(variant, named).filter(Number.isInteger);
    case 'number':
      return numbers(variant, named);
    case 'array':
      return lists(variant, containedIn(tests).slice(0, MOST_CONTAINED));
    case 'object':
      return [{}];
  }
}

/** The empty list, if it is allowed; one with none of these values; and one for each set of them. */
function lists(variant: Variant, asked: readonly Scalar[]): Json[][] {
  const sets = Array.from({ length: 2 ** asked.length }, (_, bits) => asked.filter((_, at) => bits & (1 << at)));
  const elements = elementsOf({ variants: [variant] }).variants.filter(({ type }) => type !== 'array');
  const other = samplesOf(elements, asked).find((sample) => !asked.some((value) => value === sample)) ?? {};
  const mayBeEmpty = variant.keywords('minItems').every((least) => least === 0);
  return [...(mayBeEmpty ? [[]] : []), [other], ...sets.slice(1)];
}

/** Each number that is named, and one from each gap between and beyond them. */
function numbers(variant: Variant, named: (Scalar | undefined)[]): number[] {
  const [minimum, maximum, exclusiveMinimum, exclusiveMaximum] = BOUNDS.map((bound) => variant.keyword(bound));
  const cuts = [...new Set([...named, 0, minimum, maximum, exclusiveMinimum, exclusiveMaximum])].filter(
    (value) => typeof value === 'number',
  );
  const samples: number[] = [];
  for (const cut of cuts) samples.push(cut, Math.floor(cut) + 1, Math.ceil(cut) - 1);
  cuts.sort((left, right) => left - right);
  for (const [index, cut] of cuts.entries()) samples.push(cut / 2 + (cuts[index + 1] ?? cut) / 2);
  samples.push(Number.MAX_VALUE, -Number.MAX_VALUE);
  return samples.filter(
    (value) =>
      (typeof minimum !== 'number' || value >= minimum) &&
      (typeof maximum !== 'number' || value <= maximum) &&
      (typeof exclusiveMinimum !== 'number' || value > exclusiveMinimum) &&
      (typeof exclusiveMaximum !== 'number' || value < exclusiveMaximum),
  );
}
