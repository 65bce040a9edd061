import type { ApprovalNode, ManifestNode } from '../../schemas/manifest/manifest.js';
import type { Model, SourceSchema } from '../../schemas/solver/model.js';
import type { JsonObject } from '../../schemas/values/json.js';
import { type Lowered, type NodeSource, sourceOf, type ValueSchema } from './lowered.js';

/** A lowered workflow without its source, which is all that the analyses see. */
export function modelOf(workflow: Lowered): Model {
  const { graph, maxKickbacks, source } = workflow;
  return {
    graph,
    maxKickbacks,
    schemaOf(label) {
      if (label === 'input') return parsedSide(source.input);
      const node = graph.find(label);
      return node && outputOf(node, sourceOf(workflow, label));
    },
  };
}

function outputOf(node: ManifestNode, { schemas: { output, form } }: NodeSource): SourceSchema | undefined {
  switch (node.kind) {
    case 'step':
      return output && parsedSide(output);
    case 'check':
      return undefined;
    case 'approval':
      return approvalOutput(node, form);
  }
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
