import type { Graph } from '../manifest/graph.js';
import type { ManifestNode } from '../manifest/manifest.js';
import type { JsonObject } from '../values/json.js';

/** What the analyses know of a workflow. Every target is a step upstream of its gate. */
export interface Model {
  graph: Graph<ManifestNode>;
  maxKickbacks: number | undefined;
  /** The schema of `input` or of a node's output, as parsed; undefined for a node that gives no value. */
  schemaOf(source: string): SourceSchema | undefined;
}

export interface SourceSchema {
  schema: JsonObject;
  /** JSON Schema cannot say that the whole value may be `undefined`. */
  optional: boolean;
}

/** Marks the result of a transform or a `z.custom()`, which has a shape that its schema does not show. */
export const OPAQUE_KEYWORD = 'x-remand-opaque';
