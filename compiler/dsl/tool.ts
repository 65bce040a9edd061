import type { EntryOf } from '../../schemas/declaration/schema-types.js';
import type { AllOf, Node, Schema } from './nodes.js';
import { record } from './record.js';

export interface ToolOptions<Steps extends readonly Node[] = readonly Node[], Input extends Schema = Schema> {
  /** What a model is told of it. */
  description?: string | undefined;
  /** What a call is given. The nodes inside have it as `item`. Default: nothing. */
  input?: Input | undefined;
  /** How often it may be called in a whole run, up to 10,000. Invalid calls count, and a kickback refills nothing. */
  maxCalls: number;
  /**
   * The nodes that run once for each call. They can read all that is upstream of the calling step. No gate outside the
   * tool can target them.
   */
  steps: Steps;
}

/**
 * A scope: nodes that run once for each call that a step's handler makes. It goes in the step's `tools`. Calls made
 * together do not wait for one another. A call's key has at most 1,000 characters.
 *
 * A kickback that voids the step voids its calls, except one in which an irreversible step has started. That call runs
 * to its end, and in later rounds no approval in the tool is waived. So if a no can void the step, each irreversible
 * step in the tool needs an approval before it there. A later call that reuses such a call's key for another input is
 * shown as `key#round`.
 */
export function tool<Label extends string, const Steps extends readonly Node[], Input extends Schema = Schema>(
  label: Label,
  options: ToolOptions<Steps, Input>,
): NoInfer<
  Node<Label | AllOf<Steps, 'label'>, AllOf<Steps, 'named'>, EntryOf<Label, 'item', Input> | AllOf<Steps, 'schemas'>>
> {
  return record('tool', tool, [label, options]);
}
