import { keysOfCondition, splitKey } from '../manifest/condition.js';
import { isSameCondition } from '../manifest/field-types.js';
import { Graph } from '../manifest/graph.js';
import type { Manifest, ManifestNode } from '../manifest/manifest.js';
import { conditionOf, endingsOf, isScope } from '../manifest/nodes.js';
import { approvalOutputSchema, storedSchemaOf } from '../manifest/stored-schemas.js';
import { type JsonObject, same } from '../values/json.js';
import { OPTIONAL_KEYWORD } from '../values/json-schema.js';
import { remembered } from '../values/remembered.js';
import type { SourceSchema } from './model.js';
import { type Shape, shapeAt } from './shape.js';

export type Side = 'before' | 'after';

export const SIDES = ['before', 'after'] as const;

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
  readonly #keepingAncestors = new Map<Side, Set<string>>();
  readonly #sameSchemas = new Map<string, boolean>();

  constructor(before: Manifest, after: Manifest) {
    this.before = { manifest: before, graph: new Graph(before.nodes) };
    this.after = { manifest: after, graph: new Graph(after.nodes) };
    this.pairs = this.after.graph.sorted.flatMap((node) => {
      const old = this.before.graph.find(node.label);
      return old?.kind === node.kind ? [{ before: old, after: node }] : [];
    });
    for (const { after: node } of this.pairs) {
      // A scope comes after its members, and a tool's caller after that, but whether they run is settled first.
      const scope = node.needs.length === 0 ? this.after.graph.find(node.scope ?? '') : undefined;
      for (const label of [scope?.kind === 'tool' ? scope.caller : undefined, scope?.label, node.label]) {
        if (label !== undefined && this.#runsAlike(label)) this.#steady.add(label);
      }
    }
  }

  #runsAlike(label: string): boolean {
    const [old, node] = [this.before.graph.find(label), this.after.graph.get(label)];
    if (old?.kind !== node.kind || old.scope !== node.scope) return false;
    if (node.scope !== undefined && !this.isSteady(node.scope)) return false;
    if (old.kind === 'tool' && node.kind === 'tool') return old.caller === node.caller && this.isSteady(node.caller);
    if (old.kind === 'each' && node.kind === 'each' && !same(old.over, node.over)) return false;
    return (
      isSameCondition(conditionOf(old), conditionOf(node)) &&
      keysReadBy(node).every((key) => this.readsAlike(key, label))
    );
  }

  isSteady(label: string): boolean {
    return this.#steady.has(label);
  }

  /**
   * Whether all that a node waits for on this side is upstream of it on the other too, or is not there at all. It
   * spares a walk over the ancestors, and may be false although that holds.
   */
  keepsAncestors(side: Side, label: string): boolean {
    const [own, other] = [this[side].graph, this[OTHER[side]].graph];
    return remembered(this.#keepingAncestors, side, () => nodesKeepingAncestors(own, other)).has(label);
  }

  /** Whether a node finds the same values under this key in both versions. */
  readsAlike(key: string, reader: string): boolean {
    const named = this.keyAt('after', key, reader);
    if (named !== this.keyAt('before', key, reader)) return false;
    const { source } = splitKey(named);
    if (source === 'input') return this.hasSameSchema(source);
    const howRead = (side: Side): boolean[] => [
      this.canRead(side, source, reader),
      mayStartEarly(this[side].graph.find(reader)),
    ];
    return this.isSteady(nodeOf(source)) && same(howRead('before'), howRead('after')) && this.hasSameSchema(source);
  }

  /** A key as a node writes it, made to mean one thing everywhere: inside `files`, `item.path` is `files[].path`. */
  keyAt(side: Side, key: string, reader: string): string {
    const { source, path } = splitKey(key);
    const scope = source === 'item' ? this[side].graph.find(reader)?.scope : undefined;
    return scope === undefined ? key : [itemOf(scope), ...path].join('.');
  }

  canRead(side: Side, source: string, reader: string): boolean {
    return source === 'input' || isItem(source) || this[side].graph.isVisible(source, reader);
  }

  hasSameSchema(source: string): boolean {
    const schemas = (side: Side): unknown => [this.schemaOf(side, source), this.schemaOf(side, source, 'given')];
    return remembered(this.#sameSchemas, source, () => same(schemas('before'), schemas('after')));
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

function nodesKeepingAncestors(own: Version['graph'], other: Version['graph']): Set<string> {
  const keeping = new Set<string>();
  const keeps = (label: string): boolean => {
    const reached = new Set(own.parents(label));
    for (const parent of reached) {
      if (!other.find(parent)) for (const earlier of own.parents(parent)) reached.add(earlier);
      else if (!keeping.has(parent) || !other.isUpstream(parent, label)) return false;
    }
    return true;
  };
  for (const { label } of own.sorted) if (other.find(label) && keeps(label)) keeping.add(label);
  return keeping;
}

/** The source that stands for an item of a scope. No label has brackets. */
export function itemOf(scope: string): string {
  return `${scope}[]`;
}

export function isItem(source: string): boolean {
  return source.endsWith('[]');
}

/** The node that gives a source its value. For an item, that is its scope. */
export function nodeOf(source: string): string {
  return isItem(source) ? source.slice(0, -'[]'.length) : source;
}

/** What decides whether a node runs. */
export function keysReadBy(node: ManifestNode): string[] {
  const list = node.kind === 'each' && typeof node.over === 'string' ? [node.over] : [];
  return [...keysOfCondition(conditionOf(node)), ...list];
}

/** Whether a node can start although those upstream have not all run: a `finally` step of a run that did not pass. */
export function mayStartEarly(node: ManifestNode | undefined): boolean {
  return node !== undefined && (endingsOf(node) ?? []).some((ending) => ending !== 'passed');
}

export function isFormat1({ manifest }: Version): boolean {
  return manifest.parsedInput === undefined;
}

function valueSchemaOf({ manifest, graph }: Version, source: string, isGiven: boolean): JsonObject | undefined {
  if (source === 'input') return isGiven ? manifest.input : storedSchemaOf(manifest, undefined, 'input');
  const node = graph.find(nodeOf(source));
  if (isItem(source) && isGiven && node?.kind === 'tool') return node.input;
  if (isItem(source)) return node && isScope(node) ? node.parsedItem : undefined;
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
    case 'tool':
    case undefined:
      return undefined;
  }
}
