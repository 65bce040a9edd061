import type { ManifestNode } from '../../schemas/manifest/manifest.js';
import { approvalOutputSchema } from '../../schemas/manifest/stored-schemas.js';
import type { Model, SourceSchema } from '../../schemas/solver/model.js';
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
    itemOf(scope) {
      const { item } = sourceOf(workflow, scope).schemas;
      return item && parsedSide(item);
    },
  };
}

function outputOf(node: ManifestNode, { schemas: { output, form, message } }: NodeSource): SourceSchema | undefined {
  switch (node.kind) {
    case 'step':
      return output && parsedSide(output);
    case 'wait':
      return message && parsedSide(message);
    case 'each':
      return { schema: { type: 'array', items: { type: 'object' }, minItems: 1 }, optional: false };
    case 'check':
    case 'tool':
      return undefined;
    case 'approval':
      return { schema: approvalOutputSchema(node, form?.readable), optional: false };
  }
}

function parsedSide({ readable, optional }: ValueSchema): SourceSchema {
  return { schema: readable, optional };
}
