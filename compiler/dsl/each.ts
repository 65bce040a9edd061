import type { Spelt } from '../../schemas/declaration/schema-types.js';
import type { AllOf, Node, NodeOptions, Skippable } from './nodes.js';
import { record } from './record.js';

interface AnyEach<Steps, Needs extends string> extends NodeOptions<Needs>, Skippable {
  /**
   * A path to a list, such as `'plan.files'`, or the list itself. An empty list skips the `each`, and so any `each`
   * that is over its output.
   *
   * If the list is missing, is too long or repeats a key, the `each` fails as `list-invalid`. A retry reads the same
   * list, so cancel the run, or mend the workflow and migrate the run first.
   */
  over: string | readonly unknown[];
  /**
   * A path in the item to the text or number that names it from round to round, so that the list may grow or be
   * reordered. Default: the item itself, if it is text or a number.
   */
  key?: string | undefined;
  /** A longer list fails the node before any item starts. Required with a path, and at most 10,000. */
  maxItems?: number | undefined;
  /** The most handlers inside that run at once. */
  concurrency?: number | undefined;
  /** The nodes that run once for each item. Their labels must be unique in the whole workflow. */
  steps: Steps;
}

export type EachOptions<Steps extends readonly Node[] = readonly Node[], Needs extends string = string> = AnyEach<
  Steps,
  Needs
> &
  ({ maxItems: number } | { over: readonly unknown[] });

/**
 * A scope: nodes that run once for each item of a list. Scopes do not nest. Its output lists how each item ended, and
 * is optional in the types unless the list cannot be empty, as with `z.array(…).min(1)`.
 *
 * If a migration voids the gate that declined an item, as a new node before that gate does, the item is no longer
 * declined and starts from its first node. `migrate --dry-run` names it.
 */
export function each<Label extends string, const Steps extends readonly Node[], Needs extends string = never>(
  label: Label,
  options: EachOptions<Steps, Needs>,
): NoInfer<Node<Label | AllOf<Steps, 'label'>, AllOf<Steps, 'named'> | Spelt<Needs>, AllOf<Steps, 'schemas'>>> {
  return record('each', each, [label, options]);
}
