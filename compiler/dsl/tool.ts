import type { EntryOf } from '../../schemas/declaration/schema-types.js';
import type { AllOf, Node, Schema } from './nodes.js';
import { record } from './record.js';

export interface ToolOptions<Steps extends readonly Node[] = readonly Node[], Input extends Schema = Schema> {
  /** What a model is told of it. */
  description?: string;
  /** What a call is given. The nodes inside have it as `item`. Default: nothing. */
  input?: Input;
  /** How often it may be called in a whole run. Invalid calls count, and a kickback refills nothing. */
  maxCalls: number;
  /** The nodes that run once for each call. */
  steps: Steps;
}

/** A scope: nodes that run once for each call that a step's handler makes. It goes in the step's `tools`. */
export function tool<Label extends string, const Steps extends readonly Node[], Input extends Schema = Schema>(
  label: Label,
  options: ToolOptions<Steps, Input>,
): NoInfer<
  Node<Label | AllOf<Steps, 'label'>, AllOf<Steps, 'named'>, EntryOf<Label, 'item', Input> | AllOf<Steps, 'schemas'>>
> {
  return record('tool', tool, [label, options]);
}
