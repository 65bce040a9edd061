import type { Node, NodeOptions, Skippable, Spelt } from './nodes.js';
import { record } from './record.js';

export interface EachOptions<Inner extends string = string, Named extends string = string, Needs extends string = Named>
  extends NodeOptions<Needs>,
    Skippable {
  /** A path to a list, such as `'plan.files'`, or the list itself. */
  over: string | readonly unknown[];
  /** A path in the item to what names it from round to round. Default: the item itself, if it is text or a number. */
  key?: string;
  /** A longer list fails the node before any item starts. Required with a path, and at most 10,000. */
  maxItems?: number;
  /** The most handlers inside that run at once. */
  concurrency?: number;
  /** The nodes that run once for each item. */
  steps: readonly Node<Inner, Named>[];
}

/** A scope: nodes that run once for each item of a list. */
export function each<
  Label extends string,
  Inner extends string,
  Named extends string = never,
  Needs extends string = never,
>(
  label: Label,
  options: EachOptions<Inner, Named, Needs>,
): Node<Label | NoInfer<Inner>, NoInfer<Spelt<Named | Needs>>> {
  return record('each', each, [label, options]);
}
