import type { Graph } from '../manifest/graph.js';
import type { ManifestNode } from '../manifest/manifest.js';
import { conditionOf, endingsOf, isScope } from '../manifest/nodes.js';
import type { Json, JsonObject } from '../values/json.js';

/** What the analyses know of a workflow. Every target is a step upstream of its gate. */
export interface Model {
  graph: Graph<ManifestNode>;
  maxKickbacks: number | undefined;
  /** The schema of `input` or of a node's output, as parsed; undefined for a node that gives no value. */
  schemaOf(source: string): SourceSchema | undefined;
  /** The schema of one item of a scope. */
  itemOf(scope: string): SourceSchema | undefined;
}

/** The scope whose item a source means at this node. Outside a scope, `item` is a label like any other. */
export function scopeMeantBy(source: string, reader: ManifestNode | undefined): string | undefined {
  return source === 'item' ? reader?.scope : undefined;
}

/** The schema of what a node finds under the first part of a path. */
export function schemaAt(model: Model, source: string, reader: ManifestNode | undefined): SourceSchema | undefined {
  const scope = scopeMeantBy(source, reader);
  return scope === undefined ? model.schemaOf(source) : model.itemOf(scope);
}

/** Whether what follows the node might start although it has not passed. The solver says in which runs. */
export function mayBeSkipped(node: ManifestNode): boolean {
  return conditionOf(node) !== undefined || isScope(node) || endingsOf(node)?.includes('passed') === false;
}

/** The items of a scope, if they are written in the declaration. */
export function listInPlace(node: ManifestNode): readonly Json[] | undefined {
  return node.kind === 'each' && typeof node.over !== 'string' ? node.over : undefined;
}

export interface SourceSchema {
  schema: JsonObject;
  /** JSON Schema cannot say that the whole value may be `undefined`. */
  optional: boolean;
}

/** Marks the result of a transform or a `z.custom()`, which has a shape that its schema does not show. */
export const OPAQUE_KEYWORD = 'x-remand-opaque';
