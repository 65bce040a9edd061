import { splitKey } from '../../schemas/manifest/condition.js';
import type { ApprovalNode, EachNode, ManifestNode } from '../../schemas/manifest/manifest.js';
import { approversOf } from '../../schemas/manifest/nodes.js';
import { isComputed } from '../../schemas/manifest/people.js';
import { type Model, type SourceSchema, schemaAt, scopeMeantBy } from '../../schemas/solver/model.js';
import { elementsOf, isOpaque, type Shape, shapeAt } from '../../schemas/solver/shape.js';
import type { JsonType, Variant } from '../../schemas/values/json-schema.js';

/** Why a path leads to no value. */
export type PathFault =
  | { fault: 'unknown' | 'not-upstream' | 'no-output' }
  /** Its source is inside a scope that the reader is not in. */
  | { fault: 'in-scope'; scope: string }
  /** Its source is a tool, or is inside one that the reader is not in. */
  | { fault: 'in-tool'; tool: string; caller: string }
  | FieldFault;

type FieldFault =
  /** The path leaves the schema at `path[depth]`, after reaching `parent`. */
  | { fault: 'no-field'; depth: number; parent: Shape }
  /** The first `depth` keys of the path lead to a part of unknown shape. */
  | { fault: 'opaque'; depth: number };

/** An option whose value is a path, and what must be at its end. */
export type PathOption = { path: string } & (
  | { option: keyof typeof TYPES | 'from' }
  | { option: 'prefill'; field: string; wanted: Shape }
);

export type OptionFault = PathOption & (PathFault | { fault: 'wrong-shape'; shape: Shape });

/** What is wrong with the way in which an `each` tells its items apart. */
export type ItemKeyFault = FieldFault | { fault: 'wrong-shape'; shape: Shape };

const KEY_TYPES: readonly JsonType[] = ['string', 'number', 'integer'];
const TYPES = { over: ['array'], until: ['string'], key: KEY_TYPES, exclusive: KEY_TYPES } as const;

/** The shape at the end of a path, if any of the readers can read it. They all mean the same by `item`. */
export function followPath(model: Model, key: string, readers: readonly ManifestNode[]): Shape | PathFault {
  const { graph } = model;
  const { source, path } = splitKey(key);
  const [first] = readers;
  if (source !== 'input' && scopeMeantBy(source, first) === undefined) {
    const node = graph.find(source);
    if (!node) return { fault: 'unknown' };
    if (!readers.some(({ label }) => graph.isVisible(source, label))) {
      const { scope } = node;
      const isApart = scope !== undefined && readers.every((reader) => reader.scope !== scope);
      const tool = isApart ? graph.get(scope) : node;
      if (tool.kind === 'tool') return { fault: 'in-tool', tool: tool.label, caller: tool.caller };
      return isApart ? { fault: 'in-scope', scope } : { fault: 'not-upstream' };
    }
  }
  const schema = schemaAt(model, source, first);
  return schema ? followFields(schema, path) : { fault: 'no-output' };
}

function followFields(schema: SourceSchema | undefined, path: readonly string[]): Shape | FieldFault {
  const opaque = path.findIndex((_, index) => isOpaque(shapeAt(schema, path.slice(0, index)), path[index] ?? ''));
  if (opaque >= 0) return { fault: 'opaque', depth: opaque };
  const shape = shapeAt(schema, path);
  if (shape.variants.length > 0 || path.length === 0) return shape;
  const depth = path.findIndex((_, index) => shapeAt(schema, path.slice(0, index + 1)).variants.length === 0);
  return { fault: 'no-field', depth, parent: shapeAt(schema, path.slice(0, depth)) };
}

/** The options of a node that read a value of the run. */
export function pathsOf(node: ManifestNode): PathOption[] {
  if (node.kind === 'each') return typeof node.over === 'string' ? [{ option: 'over', path: node.over }] : [];
  if (node.kind !== 'wait') {
    const approvers = approversOf(node);
    const from = isComputed(approvers) ? [{ option: 'from', path: approvers.from } as const] : [];
    return [...from, ...(node.kind === 'approval' ? prefillsOf(node) : [])];
  }
  return (['until', 'key'] as const).flatMap((option) => {
    const path = node[option];
    return path === undefined ? [] : { option, path };
  });
}

function prefillsOf(node: ApprovalNode): PathOption[] {
  return Object.entries(node.prefill ?? {}).map(([field, path]) => ({
    option: 'prefill',
    path,
    field,
    wanted: formShape(node, [field]),
  }));
}

/** What a person may give at a path of the form. */
export function formShape({ form }: ApprovalNode, path: readonly string[]): Shape {
  return shapeAt(form && { schema: form, optional: false }, path);
}

export function pathFaults(model: Model, node: ManifestNode): OptionFault[] {
  return pathsOf(node).flatMap((written) => optionFault(model, written, [node]) ?? []);
}

/** A value that is only sometimes there, or of the right type, is judged at run time. */
export function optionFault(
  model: Model,
  written: PathOption,
  readers: readonly ManifestNode[],
): OptionFault | undefined {
  const found = followPath(model, written.path, readers);
  if ('fault' in found) return { ...written, ...found };
  return fits(found, written) ? undefined : { ...written, fault: 'wrong-shape', shape: found };
}

function fits(shape: Shape, written: PathOption): boolean {
  switch (written.option) {
    case 'from':
      return hasType(shape, ['string']) || hasType(elementsOf(shape), ['string']);
    case 'prefill':
      // A field that the form lacks is a fault of its own.
      return written.wanted.variants.length === 0 || overlap(shape, written.wanted);
    default:
      return hasType(shape, TYPES[written.option]);
  }
}

/** Whether a value may have both shapes, going by its type, its choices and those of its elements. */
function overlap(left: Shape, right: Shape, isElement = false): boolean {
  const typeOf = ({ type }: Variant): JsonType => (type === 'integer' ? 'number' : type);
  const mayBe = (one: Variant, other: Variant): boolean => one.choices?.some((choice) => other.admits(choice)) ?? true;
  const agree = (one: Variant, other: Variant): boolean => {
    if (typeOf(one) !== typeOf(other) || !mayBe(one, other) || !mayBe(other, one)) return false;
    return (
      one.type !== 'array' ||
      isElement ||
      overlap(elementsOf({ variants: [one] }), elementsOf({ variants: [other] }), true)
    );
  };
  return left.variants.some((one) => right.variants.some((other) => agree(one, other)));
}

/** The keys of a list that is written in place are read from its values, as `list-invalid`. */
export function itemKeyFault(model: Model, { label, over, key }: EachNode): ItemKeyFault | undefined {
  if (typeof over !== 'string') return undefined;
  const found = followFields(model.itemOf(label), key?.split('.') ?? []);
  if ('fault' in found) return found;
  return hasType(found, KEY_TYPES) ? undefined : { fault: 'wrong-shape', shape: found };
}

function hasType({ variants }: Shape, types: readonly JsonType[]): boolean {
  return variants.some(({ type }) => types.includes(type));
}
