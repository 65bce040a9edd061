import type { JsonObject } from '../values/json.js';
import type { ApprovalNode, Manifest, ManifestNode } from './manifest.js';
import { quorumOf } from './people.js';

export type ValuePart = 'input' | 'output' | 'form' | 'value' | 'message' | 'call';

/**
 * The JSON Schema of a value as it is stored: the output side of its author's schema. For what people give, a manifest
 * of format 1 has only the input side, which is close to it, since that format had no transforms.
 */
export function storedSchemaOf(
  manifest: Manifest,
  node: ManifestNode | undefined,
  part: ValuePart,
): JsonObject | undefined {
  switch (part) {
    case 'input':
      return manifest.parsedInput ?? manifest.input;
    case 'output':
      return node?.kind === 'step' ? node.output : undefined;
    case 'form':
      return node?.kind === 'approval' ? (node.parsedForm ?? node.form) : undefined;
    case 'message':
      return node?.kind === 'wait' ? node.parsedMessage : undefined;
    case 'call':
      return node?.kind === 'tool' ? node.parsedItem : undefined;
    case 'value':
      return node?.kind === 'step' ? (node.suspend?.parsedValue ?? node.suspend?.value) : undefined;
  }
}

/** What an approval gives, as conditions read it. */
export function approvalOutputSchema(approval: ApprovalNode, form: JsonObject | undefined): JsonObject {
  const text = { type: 'string' };
  const yes = { type: 'object', properties: { by: text, note: text, at: text }, required: ['by', 'at'] };
  const approvals = { type: 'array', items: yes, minItems: quorumOf(approval) };
  const properties: JsonObject = form ? { approvals, form } : { approvals };
  return { type: 'object', properties, required: Object.keys(properties) };
}
