import type { z } from 'zod';

// How a generated module gets the author's own types. Each node carries the types of its schemas, a declaration
// carries those of all its nodes, and the module looks them up by key. None of this exists at run time.

/** A key such as `'render.output'`, and the type of the schema that is written there. */
export type SchemaEntry = readonly [key: string, schema: unknown];

/** The entry for one option of a node. One that is left out, or is known only as some schema, has none. */
export type EntryOf<Label extends string, Role extends string, Schema, Widest = z.core.$ZodType> = Widest extends Schema
  ? never
  : [`${Label}.${Role}`, Schema];

/** The labels that are spelt out. One that is computed, and so typed as any `string`, is left to `remand check`. */
export type Spelt<Named extends string> = Named extends unknown
  ? Record<never, never> extends Record<Named, true>
    ? never
    : Named
  : never;

/** The schemas of a declaration by key. Extend it with an `interface`: `tsc` would work an alias out for each use. */
export type SchemasOf<Declaration extends { readonly types?: { readonly schemas: SchemaEntry } }> = {
  [Entry in NonNullable<Declaration['types']>['schemas'] as Spelt<Entry[0]>]: Entry[1];
};

/**
 * `z.input` or `z.output` of a schema. Where `tsc` does not know which schema it is, as under a computed label or
 * behind a helper that takes any `z.ZodType`, it is `Shape`, which the compiler wrote from the schema itself.
 */
export type TypeOf<Schema, Side extends 'input' | 'output', Shape> = [Schema] extends [z.core.$ZodType]
  ? true extends IsUnion<Schema> | IsWidened<Schema['_zod']['def'], Schema['_zod'][Side]>
    ? Shape
    : Schema['_zod'][Side]
  : Shape;

type IsUnion<Member, All = Member> = Member extends unknown ? ([All] extends [Member] ? false : true) : never;

type IsWidened<Definition extends { type: string }, Value> = Definition extends { shape: infer Fields }
  ? string extends keyof Fields
    ? true
    : false
  : ['string' | 'number', unknown] extends [Definition['type'], Value]
    ? true
    : false;

/** The type at a dotted path in a value, where there is one. */
export type PartAt<Value, Path extends string> = Path extends `${infer Key}.${infer Rest}`
  ? PartAt<MemberOf<Value, Key>, Rest>
  : MemberOf<Value, Path>;

type MemberOf<Value, Key extends string> = unknown extends Value
  ? unknown
  : Value extends unknown
    ? Key extends keyof Value
      ? Value[Key]
      : Value extends { readonly [index: number]: infer Item }
        ? Item
        : never
    : never;

/** The type of the items of a list, or `Shape` if it is not known to be one. */
export type ItemOf<List, Shape> = [Extract<List, readonly unknown[]>] extends [never]
  ? Shape
  : Extract<List, readonly unknown[]>[number];
