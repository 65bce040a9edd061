import type { Spelt } from '../../schemas/declaration/schema-types.js';
import type { AllOf, Node, NodeOptions, Skippable } from './nodes.js';
import { record } from './record.js';

interface AnyEach<Steps, Needs extends string> extends NodeOptions<Needs>, Skippable {
  /** A path to a list, such as `'plan.files'`, or the list itself. */
  over: string | readonly unknown[];
  /** A path in the item to what names it from round to round. Default: the item itself, if it is text or a number. */
  key?: string;
  /** A longer list fails the node before any item starts. Required with a path, and at most 10,000. */
  maxItems?: number;
  /** The most handlers inside that run at once. */
  concurrency?: number;
  /** The nodes that run once for each item. */
  steps: Steps;
}

export type EachOptions<Steps extends readonly Node[] = readonly Node[], Needs extends string = string> = AnyEach<
  Steps,
  Needs
> &
  ({ maxItems: number } | { over: readonly unknown[] });

/** A scope: nodes that run once for each item of a list. */
export function each<Label extends string, const Steps extends readonly Node[], Needs extends string = never>(
  label: Label,
  options: EachOptions<Steps, Needs>,
): NoInfer<Node<Label | AllOf<Steps, 'label'>, AllOf<Steps, 'named'> | Spelt<Needs>, AllOf<Steps, 'schemas'>>> {
  return record('each', each, [label, options]);
}
