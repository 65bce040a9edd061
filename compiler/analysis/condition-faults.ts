import {
  type Condition,
  clausesOf,
  type Operators,
  type Scalar,
  splitKey,
  testValue,
} from '../../schemas/manifest/condition.js';
import type { ManifestNode } from '../../schemas/manifest/manifest.js';
import { type Model, scopeMeantBy } from '../../schemas/solver/model.js';
import { samplesOf } from '../../schemas/solver/samples.js';
import type { Value } from '../../schemas/solver/satisfy.js';
import { elementsOf, type Shape } from '../../schemas/solver/shape.js';
import { groupBy } from '../../schemas/values/group-by.js';
import { readSchema } from '../../schemas/values/json-schema.js';
import { followPath, type PathFault } from './path-faults.js';

export type ConditionFault = {
  /** Which clause of the condition, and which of its keys. */
  clause: number;
  key: string;
} & Fault;

type Fault =
  | PathFault
  /** `within` leads from the key to the value. */
  | { fault: 'wrong-value' | 'wrong-element'; within: (string | number)[]; value: Scalar; shape: Shape }
  | { fault: 'not-number' | 'not-list'; within: string[]; shape: Shape }
  /** `ran` is asked of something other than a label. */
  | { fault: 'not-node'; within: string[] }
  | { fault: 'impossible' };

const BOUNDS = ['gt', 'gte', 'lt', 'lte'] as const;
const ANY_VALUE = readSchema({ type: ['number', 'string', 'boolean', 'null', 'array'] }).variants;

export function sourcesOf(condition: Condition): string[] {
  return clausesOf(condition).flatMap((clause) => Object.keys(clause).map((key) => splitKey(key).source));
}

/** The keys of a condition that cannot mean what their author meant, for any of the nodes that read it. */
export function conditionFaults(model: Model, condition: Condition, readers: readonly string[]): ConditionFault[] {
  return clausesOf(condition).flatMap((keys, clause) =>
    Object.entries(keys).flatMap(([key, test]) => {
      const fault = faultOf(model, key, test, readers);
      return fault ? [{ clause, key, ...fault }] : [];
    }),
  );
}

/** The keys that test `exists` on a path which the schemas lack for one of the readers. Nothing is known of them. */
export function unknownKeys(model: Model, condition: Condition, readers: readonly string[]): string[] {
  const tests = clausesOf(condition).flatMap((clause) => Object.entries(clause));
  const asked = tests.flatMap(([key, test]) => (operatorsOf(test).exists === undefined ? [] : key));
  return [...new Set(asked)].filter((key) =>
    byItem(model, key, readers).some((alike) => {
      const found = followPath(model, key, alike);
      return 'fault' in found && ['no-output', 'no-field', 'opaque'].includes(found.fault);
    }),
  );
}

/** The readers, in groups that find the same under a key. `item` is another thing in each scope. */
function byItem({ graph }: Model, key: string, readers: readonly string[]): ManifestNode[][] {
  const nodes = readers.map((label) => graph.get(label));
  return groupBy(nodes, (node) => scopeMeantBy(splitKey(key).source, node));
}

function faultOf(model: Model, key: string, test: Scalar | Operators, readers: readonly string[]): Fault | undefined {
  const faults = byItem(model, key, readers).map((alike): Fault | undefined => {
    const found = followPath(model, key, alike);
    const { ran, ...rest } = operatorsOf(test);
    if (ran === undefined) return 'fault' in found ? found : testFault(test, found);
    const { source, path } = splitKey(key);
    if ('fault' in found && ['unknown', 'not-upstream', 'in-scope', 'in-tool'].includes(found.fault)) return found;
    if (path.length > 0 || !model.graph.find(source)) return { fault: 'not-node', within: ['ran'] };
    if (Object.keys(rest).length === 0) return undefined;
    return 'fault' in found ? found : testFault(test, found);
  });
  return faults.includes(undefined) ? undefined : (faults.find((each) => each?.fault !== 'unknown') ?? faults[0]);
}

function operatorsOf(test: Scalar | Operators): Operators {
  return typeof test === 'object' && test !== null ? test : {};
}

function testFault(test: Scalar | Operators, shape: Shape): Fault | undefined {
  const wrong = comparedValues(test).find(({ value }) => !admits(shape, value));
  if (wrong) return { fault: 'wrong-value', ...wrong, shape };
  if (test === null || typeof test !== 'object') return undefined;
  const bound = BOUNDS.find((operator) => test[operator] !== undefined);
  if (bound && !samplesOf(shape.variants, []).some((sample) => typeof sample === 'number')) {
    return { fault: 'not-number', within: [bound], shape };
  }
  const { contains } = test;
  if (contains !== undefined) {
    const within = ['contains'];
    if (!shape.variants.some(({ type }) => type === 'array')) return { fault: 'not-list', within, shape };
    const elements = elementsOf(shape);
    if (!admits(elements, contains)) return { fault: 'wrong-element', within, value: contains, shape: elements };
  }
  return canPass(test) ? undefined : { fault: 'impossible' };
}

function canPass(test: Operators): boolean {
  const passes = (value: Value): boolean => testValue(test, value, test.ran) === true;
  // A node that did not run has no value.
  return passes(undefined) || (test.ran !== false && ANY_VALUE.some((type) => samplesOf([type], [test]).some(passes)));
}

function admits({ variants }: Shape, value: Scalar): boolean {
  return variants.some((variant) => variant.admits(value));
}

function comparedValues(test: Scalar | Operators): { within: (string | number)[]; value: Scalar }[] {
  if (test === null || typeof test !== 'object') return [{ within: [], value: test }];
  const listed = (test.in ?? []).map((value, index) => ({ within: ['in', index], value }));
  // `not: null` is how a condition asks whether a value of any type is there.
  return test.not === undefined || test.not === null ? listed : [...listed, { within: ['not'], value: test.not }];
}
