import type { Condition } from '../../schemas/manifest/condition.js';
import type { Graph } from '../../schemas/manifest/graph.js';
import type { ApprovalNode, ManifestNode } from '../../schemas/manifest/manifest.js';
import type { JsonObject } from '../../schemas/values/json.js';
import type { Lowered, ValueSchema } from '../lower/lowered.js';

export interface SourceSchema {
  schema: JsonObject;
  /** JSON Schema cannot say that the whole value may be `undefined`. */
  optional: boolean;
}

/** What the analyses know of a workflow. Every target is a step upstream of its gate. */
export interface Model {
  graph: Graph<ManifestNode>;
  maxKickbacks: number | undefined;
  /** The schema of `input` or of a node's output, as parsed; undefined for a node that gives no value. */
  schemaOf(source: string): SourceSchema | undefined;
}

export function modelOf({ graph, maxKickbacks, source, sources }: Lowered): Model {
  return {
    graph,
    maxKickbacks,
    schemaOf(label) {
      if (label === 'input') return parsedSide(source.input);
      const node = graph.find(label);
      const { output, form } = sources.get(label)?.schemas ?? {};
      return node?.kind === 'approval' ? approvalOutput(node, form) : output && parsedSide(output);
    },
  };
}

export function conditionOf(node: ManifestNode): Condition | undefined {
  return node.kind === 'approval' ? node.waiveWhen : node.when;
}

export function conditionOption(node: ManifestNode): 'when' | 'waiveWhen' {
  return node.kind === 'approval' ? 'waiveWhen' : 'when';
}

function parsedSide({ readable, optional }: ValueSchema): SourceSchema {
  return { schema: readable, optional };
}

function approvalOutput({ quorum = 1 }: ApprovalNode, form: ValueSchema | undefined): SourceSchema {
  const text = { type: 'string' };
  const yes = { type: 'object', properties: { by: text, note: text, at: text }, required: ['by', 'at'] };
  const approvals = { type: 'array', items: yes, minItems: quorum };
  const properties: JsonObject = form ? { approvals, form: form.readable } : { approvals };
  return { schema: { type: 'object', properties, required: Object.keys(properties) }, optional: false };
}
