import { valueAt } from '../../../schemas/manifest/condition.js';
import { type DeclaredApprovers, isComputed, nameKey, resolveApprovers } from '../../../schemas/manifest/people.js';
import { identifierSchema } from '../../../schemas/run/answers.js';
import type { TakenAnswer } from '../../../schemas/run/events.js';
import { LIMITS } from '../../../schemas/values/limits.js';
import { readerAt } from '../lookup.js';
import type { NodeState, RunState } from '../state.js';

export interface ResolvedApprovers {
  readonly approvers: string[] | undefined;
  readonly within?: string[];
  /** Why a path gave no list. Its approvers are then nobody, and never anyone. */
  readonly problem?: string;
}

/** Who is asked if a request opens at this node now. One name may stand in place of a list. */
export function approversAt(state: RunState, node: NodeState, declared: DeclaredApprovers): ResolvedApprovers {
  if (!isComputed(declared)) return { approvers: resolveApprovers(declared, state.started.by) };
  const { from } = declared;
  const within = [...declared.within];
  const nobody = (fault: string): ResolvedApprovers => ({ approvers: [], within, problem: `${from} ${fault}` });
  const value = valueAt(from, readerAt(state, node));
  if (value === undefined || value === null) return nobody('is missing');
  const list = Array.isArray(value) ? value : [value];
  if (list.length === 0) return nobody('is empty');
  if (list.length > LIMITS.approvers) return nobody(`has more than the limit of ${LIMITS.approvers} names`);
  const approvers = new Map<string, string>();
  for (const [index, entry] of list.entries()) {
    const { data: name } = identifierSchema.safeParse(entry);
    if (name === undefined)
      return nobody(Array.isArray(value) ? `has no name as its entry ${index + 1}` : 'is no name');
    if (!approvers.has(nameKey(name))) approvers.set(nameKey(name), name);
  }
  return { approvers: [...approvers.values()], within };
}

/** Those whom a yes counts against elsewhere: whoever gave it, and whoever's seat it was. */
export function votersOf(answers: readonly TakenAnswer[]): string[] {
  return answers.flatMap(({ by, onBehalfOf }) => (onBehalfOf === undefined ? [by] : [by, onBehalfOf]));
}
