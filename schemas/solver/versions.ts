import { keysOfCondition, splitKey } from '../manifest/condition.js';
import { isSameCondition } from '../manifest/field-types.js';
import { Graph } from '../manifest/graph.js';
import type { Manifest, ManifestNode } from '../manifest/manifest.js';
import { conditionOf } from '../manifest/nodes.js';
import { approvalOutputSchema, storedSchemaOf } from '../manifest/stored-schemas.js';
import { type JsonObject, same } from '../values/json.js';
import { OPTIONAL_KEYWORD } from '../values/json-schema.js';
import type { SourceSchema } from './model.js';
import { type Shape, shapeAt } from './shape.js';

export type Side = 'before' | 'after';

const OTHER = { before: 'after', after: 'before' } as const;

export interface Version {
  readonly manifest: Manifest;
  readonly graph: Graph<ManifestNode>;
}

/** Two versions of a workflow. Nodes with one label are one node, and give the same values in both. */
export class Versions {
  readonly before: Version;
  readonly after: Version;
  /** The nodes of both versions, with one kind, earliest first. */
  readonly pairs: readonly Readonly<Record<Side, ManifestNode>>[];
  /** Nodes that are skipped for the same values in both versions, as can be seen without a search. */
  readonly #steady = new Set<string>();
  readonly #sameSchemas = new Map<string, boolean>();

  constructor(before: Manifest, after: Manifest) {
    this.before = { manifest: before, graph: new Graph(before.nodes) };
    this.after = { manifest: after, graph: new Graph(after.nodes) };
    this.pairs = this.after.graph.sorted.flatMap((node) => {
      const old = this.before.graph.find(node.label);
      return old?.kind === node.kind ? [{ before: old, after: node }] : [];
    });
    for (const { before: old, after: node } of this.pairs) {
      const isSame = isSameCondition(conditionOf(old), conditionOf(node));
      const keys = keysOfCondition(conditionOf(node));
      if (isSame && keys.every((key) => this.readsAlike(key, node.label))) this.#steady.add(node.label);
    }
  }

  isSteady(label: string): boolean {
    return this.#steady.has(label);
  }

  /** Whether a node finds the same values under this key in both versions. */
  readsAlike(key: string, reader: string): boolean {
    const { source } = splitKey(key);
    const isThere = source === 'input' || this.isSteady(source);
    const isRead = (side: Side): boolean => this.canRead(side, source, reader);
    return isThere && isRead('before') === isRead('after') && this.hasSameSchema(source);
  }

  canRead(side: Side, source: string, reader: string): boolean {
    return source === 'input' || this[side].graph.isUpstream(source, reader);
  }

  hasSameSchema(source: string): boolean {
    const schemas = (side: Side): unknown => [this.schemaOf(side, source), this.schemaOf(side, source, 'given')];
    const isSame = this.#sameSchemas.get(source) ?? same(schemas('before'), schemas('after'));
    this.#sameSchemas.set(source, isSame);
    return isSame;
  }

  /** The schema of `input` or of a node's output: as it is stored, or as it is given, with its defaults. */
  schemaOf(side: Side, source: string, stage: 'stored' | 'given' = 'stored'): SourceSchema | undefined {
    const schema = valueSchemaOf(this[side], source, stage === 'given');
    // Format 1 did not mark a value that may be absent, so the other version has to say.
    const marked = isFormat1(this[side]) ? valueSchemaOf(this[OTHER[side]], source, false) : schema;
    return schema && { schema, optional: marked?.[OPTIONAL_KEYWORD] === true };
  }

  /** What is stored under a key. */
  shapeOf(side: Side, key: string): Shape {
    const { source, path } = splitKey(key);
    const shape = shapeAt(this.schemaOf(side, source), path);
    const last = path.pop();
    if (last === undefined || !shape.optional || !isFormat1(this[side])) return shape;
    // Format 1 has only the side of a schema on which a field with a default is optional.
    const parent = this.shapeOf(side, [source, ...path].join('.'));
    const members = parent.variants.map((variant) => variant.member(last));
    const isCertain = members.every((member) => member?.required || member?.schema.keyword('default') !== undefined);
    return { ...shape, optional: parent.optional || !isCertain || shape.variants.some(({ isUnknown }) => isUnknown) };
  }
}

export function isFormat1({ manifest }: Version): boolean {
  return manifest.parsedInput === undefined;
}

function valueSchemaOf({ manifest, graph }: Version, source: string, isGiven: boolean): JsonObject | undefined {
  if (source === 'input') return isGiven ? manifest.input : storedSchemaOf(manifest, undefined, 'input');
  const node = graph.find(source);
  switch (node?.kind) {
    case 'step':
      return node.output;
    case 'approval':
      return approvalOutputSchema(node, isGiven ? node.form : storedSchemaOf(manifest, node, 'form'));
    case 'wait':
      return isGiven ? node.message : node.parsedMessage;
    case 'each':
      return { type: 'array' };
    case 'check':
    case undefined:
      return undefined;
  }
}
