import { z } from 'zod';
import { innerSchemas, isZodSchema } from '../../schemas/declaration/zod-tree.js';
import { splitKey } from '../../schemas/manifest/condition.js';
import { Graph } from '../../schemas/manifest/graph.js';
import type { ManifestNode } from '../../schemas/manifest/manifest.js';
import { conditionOf } from '../../schemas/manifest/nodes.js';
import { isJsonObject, type Json } from '../../schemas/values/json.js';
import { CallReader } from './call-reader.js';
import type { NodeSource, ValueSchema } from './lowered.js';
import type { Draft } from './nodes/draft.js';
import { lowerSchema, type SchemaCache } from './values/value-schema.js';

/** Beyond this, the values of a list that is written in place are known by their type alone. */
const MOST_CHOICES = 100;

type Schema = z.core.$ZodType;

/** Gives each scope the schema of its items, which is that of the list that it is `over`. */
export function withItems(
  nodes: readonly ManifestNode[],
  drafts: readonly Draft[],
  input: ValueSchema,
  cache: SchemaCache,
): { nodes: ManifestNode[]; sources: Map<string, NodeSource> } {
  const sources = new Map(drafts.map(({ node, source }) => [node.label, source]));
  if (!nodes.some(({ kind }) => kind === 'each')) return { nodes: [...nodes], sources };
  const graph = new Graph(nodes);
  const outputOf = (node: ManifestNode | undefined): Schema | undefined => {
    const { output, form, message, item } = (node && sources.get(node.label)?.schemas) ?? {};
    switch (node?.kind) {
      case 'step':
      case 'wait':
        return (output ?? message)?.zod;
      case 'approval':
        return z.object({ approvals: z.array(yesSchema), ...(form && { form: form.zod }) });
      case 'each': {
        const outputs = graph.members(node.label).flatMap((member) => {
          const schema = outputOf(member);
          return schema ? [[member.label, conditionOf(member) ? z.optional(schema) : schema]] : [];
        });
        return resultsSchema(item?.zod ?? z.unknown(), z.object(Object.fromEntries(outputs)));
      }
      case 'check':
      case 'tool':
      case undefined:
        return undefined;
    }
  };
  for (const node of graph.sorted) {
    const source = sources.get(node.label);
    if (node.kind !== 'each' || !source) continue;
    const { source: from = '', path = [] } = typeof node.over === 'string' ? splitKey(node.over) : {};
    const list = from === 'input' ? input.zod : outputOf(graph.find(from));
    const zod = typeof node.over === 'string' ? anyOf(partsAt(list, [...path, '*'])) : schemaOfValues(node.over);
    // Whatever is wrong with this schema has been reported where it was written.
    const item = lowerSchema(zod, ['over'], new CallReader(source.call, '', [], []), cache);
    sources.set(node.label, { ...source, schemas: { item } });
  }
  const itemOf = ({ label }: ManifestNode): ValueSchema['parsed'] => sources.get(label)?.schemas.item?.parsed ?? {};
  return { nodes: nodes.map((node) => (node.kind === 'each' ? { ...node, parsedItem: itemOf(node) } : node)), sources };
}

const yesSchema = z.object({ by: z.string(), note: z.string().optional(), at: z.string() });

function resultsSchema(item: Schema, outputs: Schema): Schema {
  const entry = { key: z.string(), item };
  return z.array(
    z.discriminatedUnion('status', [
      z.object({ ...entry, status: z.literal('passed'), outputs }),
      z.object({ ...entry, status: z.literal('declined'), by: z.string().nullable(), note: z.string() }),
    ]),
  );
}

/** The schemas of what a parsed value may have at a path, in which `*` is any item of a list. */
function partsAt(schema: unknown, path: readonly string[], seen = new Set<unknown>()): Schema[] {
  if (!isZodSchema(schema) || seen.has(schema)) return [];
  const [key, ...rest] = path;
  if (key === undefined) return [schema];
  const { def } = schema._zod;
  if (def.type === 'pipe') return partsAt(def.out, path, seen.add(schema));
  if (['unknown', 'any', 'transform', 'custom', 'catch'].includes(def.type) && !('innerType' in def))
    return [z.unknown()];
  const isList = def.type === 'array' || def.type === 'tuple';
  const inner = def.type === 'record' ? [['*', def.valueType] as const] : innerSchemas(schema);
  const isNamed = inner.some(([name]) => name === key);
  return inner.flatMap(([name, part]) => {
    if (name === undefined) return partsAt(part, path, seen.add(schema));
    const fits = key === '*' ? isList : name === key || (name === '*' && !isNamed);
    return fits ? partsAt(part, rest) : [];
  });
}

function anyOf(schemas: readonly Schema[]): Schema {
  const [first = z.unknown(), ...others] = new Set(schemas);
  return others.length > 0 ? z.union([first, ...others]) : first;
}

/** The narrowest plain schema that all these values fit. */
function schemaOfValues(values: readonly Json[]): Schema {
  const scalars = [...new Set(values.filter((value) => value === null || typeof value !== 'object'))];
  const [lists, objects] = [values.filter((value) => Array.isArray(value)), values.filter(isJsonObject)];
  const options: Schema[] = [];
  if (scalars.length > MOST_CHOICES) {
    const types = { string: z.string(), number: z.number(), boolean: z.boolean(), object: z.null() };
    for (const [type, schema] of Object.entries(types))
      if (scalars.some((value) => typeof value === type)) options.push(schema);
  } else if (scalars.length > 0) options.push(z.literal(scalars));
  if (lists.length > 0) options.push(z.array(schemaOfValues(lists.flat())));
  if (objects.length > 0) {
    const shape = [...new Set(objects.flatMap(Object.keys))].map((key) => {
      const present = objects.flatMap((object) => (Object.hasOwn(object, key) ? [object[key] ?? null] : []));
      return [key, present.length < objects.length ? z.optional(schemaOfValues(present)) : schemaOfValues(present)];
    });
    options.push(z.object(Object.fromEntries(shape)));
  }
  return anyOf(options);
}
