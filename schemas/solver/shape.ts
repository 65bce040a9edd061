import type { JsonObject } from '../values/json.js';
import { readSchema, type Variant } from '../values/json-schema.js';
import { remembered } from '../values/remembered.js';
import { OPAQUE_KEYWORD, type SourceSchema } from './model.js';

/** What a schema allows at one path. */
export interface Shape {
  /** Empty when the path is not in the schema. */
  variants: readonly Variant[];
  optional: boolean;
}

/** Thousands of conditions may read one path, and each search asks again. A schema never changes once it is lowered. */
const SHAPES = new WeakMap<JsonObject, Map<string, Shape>>();

export function shapeAt(value: SourceSchema | undefined, path: readonly string[]): Shape {
  if (value === undefined) return { variants: [], optional: true };
  const shapes = remembered(SHAPES, value.schema, () => new Map<string, Shape>());
  return remembered(shapes, JSON.stringify([value.optional, path]), () => readShape(value, path));
}

function readShape(value: SourceSchema, path: readonly string[]): Shape {
  let shape = shapeOf(readSchema(value.schema).variants, value.optional);
  for (const key of path) {
    const members = shape.variants.map((variant) => variant.member(key));
    const variants = members.flatMap((member) => member?.schema.variants ?? []);
    // One branch has the key. Another that leaves its other keys open may have it too, with any value.
    if (variants.length > 0 && shape.variants.some((variant, index) => !members[index] && isOpen(variant))) {
      variants.push(...readSchema().variants);
    }
    // Without this, each key of a path into a recursive union would multiply the list.
    shape = shapeOf(distinctVariants(variants), shape.optional || members.some((member) => !member?.required));
  }
  return shape;
}

export function distinctVariants(variants: readonly Variant[]): Variant[] {
  return variants.filter((variant, index) => variants.findIndex((other) => other.equals(variant)) === index);
}

/** False only if the shape has lists, and each must have an item. */
export function mayHaveNoItems({ variants }: Shape): boolean {
  const lists = variants.filter(({ type }) => type === 'array');
  return lists.length === 0 || lists.some((list) => !list.keyword('minItems'));
}

/** What the lists of this shape can contain. */
export function elementsOf({ variants }: Pick<Shape, 'variants'>): Shape {
  const schemas = variants
    .filter(({ type }) => type === 'array')
    .flatMap((list) => {
      const placed = Array.from({ length: list.tupleLength }, (_, index) => list.member(String(index))?.schema);
      return [...placed, list.rest ?? (placed.length === 0 ? readSchema() : undefined)];
    });
  return { variants: schemas.flatMap((schema) => schema?.variants ?? []), optional: false };
}

/** The names that can follow this shape in a path. */
export function fieldsOf({ variants }: Shape): string[] {
  return [...new Set(variants.flatMap(({ properties }) => [...properties.keys()]))];
}

/** Whether this key could only be in a part whose shape the schema hides. */
export function isOpaque({ variants }: Shape, key: string): boolean {
  const holders = variants.filter((variant) => variant.member(key));
  return holders.length > 0 && holders.every((variant) => variant.isUnknown && variant.keyword(OPAQUE_KEYWORD));
}

function isOpen(variant: Variant): boolean {
  return variant.type === 'object' && variant.keyword('additionalProperties') === undefined;
}

/** A value of unknown type may be `undefined`, which is stored as no value at all. */
function shapeOf(variants: readonly Variant[], optional: boolean): Shape {
  return { variants, optional: optional || variants.length === 0 || variants.some(({ isUnknown }) => isUnknown) };
}
