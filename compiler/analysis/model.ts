import type { Condition } from '../../schemas/condition.js';
import type { Graph } from '../../schemas/graph.js';
import type { JsonObject } from '../../schemas/json.js';
import type { ManifestNode, ManifestRule } from '../../schemas/manifest.js';

type Without<Each, Key extends string> = Each extends unknown ? Omit<Each, Key> : never;

/** Nodes and rules as the manifest has them, less what the analyses work out. */
export type ModelNode = Without<ManifestNode, 'maxRounds'>;
export type ModelRule = Without<ManifestRule, 'status' | 'provedBy'>;
export type ModelStep = Extract<ModelNode, { kind: 'step' }>;
export type ModelApproval = Extract<ModelNode, { kind: 'approval' }>;
export type ModelGate = Exclude<ModelNode, ModelStep>;

export interface ValueSchema {
  schema: JsonObject;
  /** JSON Schema cannot say that the whole value may be `undefined`. */
  optional: boolean;
}

/** What the analyses know of a workflow. Every target is a step upstream of its gate. */
export interface Model {
  graph: Graph<ModelNode>;
  maxKickbacks: number | undefined;
  /** The schema of `input` or of a node's output, as parsed; undefined for a node that gives no value. */
  schemaOf(source: string): ValueSchema | undefined;
}

export function conditionOf(node: ModelNode): Condition | undefined {
  return node.kind === 'approval' ? node.waiveWhen : node.when;
}
