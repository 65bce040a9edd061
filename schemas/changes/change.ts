import { z } from 'zod';

export const changeSchema = z.strictObject({
  workflow: z.string(),
  label: z.string().nullable().describe('The node that it is about. Null for the workflow or one of its rules.'),
  effect: z.enum(['weaker', 'stricter', 'neutral']),
  message: z.string(),
  witness: z.string().nullable().describe('Values that show the change, such as "input.amount = 10001".'),
});

/** One difference between two versions of a workflow. Its message is whole: it names the node and has the witness. */
export type Change = z.infer<typeof changeSchema>;
export type Effect = Change['effect'];

/** Where a change is written. With neither `node` nor `rule`, in the workflow's own options. Either may be gone. */
export interface Origin {
  readonly node?: string;
  /** The id of a rule. */
  readonly rule?: string;
  /**
   * The option as its author spells it, such as `['suspend', 'timeout']`, or a rule's argument: `['guards']`,
   * `['earlier']` or `['rounds']`. Empty for the whole. It may no longer be written, or never have been.
   */
  readonly option: readonly string[];
}

export interface LocatedChange extends Change {
  readonly origin: Origin;
}

/** A change as it is printed and stored. */
export function withoutOrigin({ origin: _origin, ...change }: LocatedChange): Change {
  return change;
}

export function isWeaker({ effect }: Change): boolean {
  return effect === 'weaker';
}
