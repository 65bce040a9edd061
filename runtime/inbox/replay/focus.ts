import type { Place } from '../../../schemas/run/events.js';
import type { Run } from '../../../schemas/run/views.js';
import type { LoggedEvent } from '../../engine/api.js';
import type { RunState } from '../../machine/index.js';
import { isDescribed } from '../../presentation/event.js';
import { itemOf } from '../../presentation/items.js';
import { byLabel } from '../../presentation/places.js';
import { type ItemStanding, isUnsettled, mostPressing, type NodeStanding } from './standings.js';

/** The node that a page keeps in view, and in a scope perhaps one item of it. */
export interface Focus {
  node: NodeStanding;
  item?: ItemStanding;
}

export interface BudgetLine {
  /** Absent for that of the workflow. */
  label?: string;
  left: number;
  max: number;
  /** For a node in a scope, unless the line is about one item: how many items have spent from theirs. */
  spenders?: number;
}

export function chosenFocus(nodes: readonly NodeStanding[], label?: string, position?: number): Focus | undefined {
  const node = nodes.find((each) => each.label === label);
  return node && { node, item: position === undefined ? undefined : node.items?.[position - 1] };
}

export function focusAt(nodes: readonly NodeStanding[], place: Place | undefined): Focus | undefined {
  const node = nodes.find(({ label }) => label === place?.label);
  return node && { node, item: node.items?.find(({ key }) => key === place?.item) };
}

/** Where the run ended, or else where it has gone wrong or waits, or else where it last did something. */
export function naturalFocus(
  state: RunState,
  nodes: readonly NodeStanding[],
  log: readonly LoggedEvent[],
): Focus | undefined {
  // A scope only repeats what a node inside it says.
  const node = mostPressing(nodes.filter(({ scope, items }) => scope !== undefined || !items));
  const { failure, declined } = state.end?.isOver ? state.end : {};
  const ended = node?.standing === 'in doubt' ? undefined : focusAt(nodes, failure ?? declined);
  if (ended) return ended;
  if (node && isUnsettled(node.standing)) return { node, item: mostPressing(node.items ?? []) };
  const last = log.findLast((event) => 'label' in event);
  return focusAt(nodes, last && 'label' in last ? last : undefined);
}

export function latestEventOf({ node, item }: Focus, log: readonly LoggedEvent[]): LoggedEvent | undefined {
  const isOwn = (event: LoggedEvent): boolean =>
    'label' in event && event.label === node.label && (!item || itemOf(event) === item.key);
  return log.findLast((event) => isOwn(event) && isDescribed(event));
}

/** One line for each budget, those that bear on the focus first. */
export function budgetLines({ plan }: RunState, budgets: Run['budgets'], focus: Focus | undefined): BudgetLine[] {
  const { graph, manifest } = plan;
  const here = focus?.node.label ?? '';
  const isFrom = (earlier: string, later: string): boolean => earlier === later || graph.isUpstream(earlier, later);
  const around = manifest.routes.filter(({ gate, target }) => isFrom(target, here) && isFrom(here, gate));
  const near = new Set(around.flatMap(({ gate, target }) => [gate, target]));
  const spent = byLabel(
    budgets.flatMap(({ label, item, left }) => (label && item !== undefined ? { label, item, left } : [])),
  );
  const lines = budgets.flatMap(({ label, item, left, max }): BudgetLine[] => {
    if (item !== undefined) return [];
    const scope = label === undefined ? undefined : graph.get(label).scope;
    if (label === undefined || scope === undefined) return [{ label, left, max }];
    const own = spent.get(label) ?? [];
    const key = focus?.node.scope === scope ? focus.item?.key : undefined;
    if (key === undefined) return [{ label, left, max, spenders: own.length }];
    return [{ label, left: own.find((budget) => budget.item === key)?.left ?? left, max }];
  });
  const distance = ({ label, left, max, spenders }: BudgetLine): number =>
    label === undefined || label === here ? 0 : near.has(label) ? 1 : left < max || spenders ? 2 : 3;
  return lines.toSorted((one, other) => distance(one) - distance(other));
}
