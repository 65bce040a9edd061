import {
  type Condition,
  clausesOf,
  type Operators,
  type Scalar,
  splitKey,
  testValue,
} from '../../schemas/manifest/condition.js';
import { type Model, schemaAt, scopeMeantBy } from '../../schemas/solver/model.js';
import { samplesOf } from '../../schemas/solver/samples.js';
import { isOpaque, type Shape, shapeAt } from '../../schemas/solver/shape.js';
import { readSchema } from '../../schemas/values/json-schema.js';

export type ConditionFault = {
  /** Which clause of the condition, and which of its keys. */
  clause: number;
  key: string;
} & Fault;

type Fault =
  | { fault: 'unknown' | 'not-upstream' | 'no-output' }
  /** The path leaves the schema at `path[depth]`, after reaching `parent`. */
  | { fault: 'no-field'; depth: number; parent: Shape }
  /** The first `depth` keys of the path lead to a part of unknown shape. */
  | { fault: 'opaque'; depth: number }
  /** `within` leads from the key to the value. */
  | { fault: 'wrong-value'; within: (string | number)[]; value: Scalar; shape: Shape }
  | { fault: 'not-number'; within: string[]; shape: Shape }
  | { fault: 'impossible' };

const BOUNDS = ['gt', 'gte', 'lt', 'lte'] as const;
const ANY_SCALAR = readSchema({ type: ['string', 'number', 'boolean', 'null'] }).variants;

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

function faultOf(model: Model, key: string, test: Scalar | Operators, readers: readonly string[]): Fault | undefined {
  const { source, path } = splitKey(key);
  const inside = readers.map((label) => model.graph.get(label)).find((reader) => scopeMeantBy(source, reader));
  if (source !== 'input' && !inside) {
    if (!model.graph.find(source)) return { fault: 'unknown' };
    if (!readers.some((reader) => model.graph.isUpstream(source, reader))) return { fault: 'not-upstream' };
  }
  if (typeof test === 'object' && test?.ran !== undefined) return undefined;
  const schema = schemaAt(model, source, inside);
  if (!schema) return { fault: 'no-output' };
  const opaque = path.findIndex((_, index) => isOpaque(shapeAt(schema, path.slice(0, index)), path[index] ?? ''));
  if (opaque >= 0) return { fault: 'opaque', depth: opaque };
  const shape = shapeAt(schema, path);
  if (shape.variants.length > 0 || path.length === 0) return testFault(test, shape);
  const depth = path.findIndex((_, index) => shapeAt(schema, path.slice(0, index + 1)).variants.length === 0);
  return { fault: 'no-field', depth, parent: shapeAt(schema, path.slice(0, depth)) };
}

function testFault(test: Scalar | Operators, shape: Shape): Fault | undefined {
  const wrong = comparedValues(test).find(({ value }) => !shape.variants.some((variant) => variant.admits(value)));
  if (wrong) return { fault: 'wrong-value', ...wrong, shape };
  if (test === null || typeof test !== 'object') return undefined;
  const bound = BOUNDS.find((operator) => test[operator] !== undefined);
  if (bound && !samplesOf(shape.variants, []).some((sample) => typeof sample === 'number')) {
    return { fault: 'not-number', within: [bound], shape };
  }
  if (test.contains !== undefined || test.exists !== undefined) return undefined;
  const possible = samplesOf(ANY_SCALAR, [test]).some((sample) => testValue(test, sample) === true);
  return possible ? undefined : { fault: 'impossible' };
}

function comparedValues(test: Scalar | Operators): { within: (string | number)[]; value: Scalar }[] {
  if (test === null || typeof test !== 'object') return [{ within: [], value: test }];
  const listed = (test.in ?? []).map((value, index) => ({ within: ['in', index], value }));
  // `not: null` is how a condition asks whether a value of any type is there.
  return test.not === undefined || test.not === null ? listed : [...listed, { within: ['not'], value: test.not }];
}
