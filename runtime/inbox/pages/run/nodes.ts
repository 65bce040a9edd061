import { html } from 'hono/html';
import { groupBy } from '../../../../schemas/values/group-by.js';
import { counted } from '../../../../schemas/values/text.js';
import type { BudgetLine } from '../../replay/focus.js';
import type { Replay } from '../../replay/replay.js';
import { type ItemStanding, isUnsettled, type NodeStanding, rankOf } from '../../replay/standings.js';
import type { Html } from '../text.js';
import type { RunAddresses } from './addresses.js';
import { budgetText, itemTitle, standingBadge, tally } from './standing.js';

/** A stretch of more rows than this, none of which needs attention, is folded. */
const FEW = 6;
const MOST_ROWS = 500;

interface View extends Pick<Replay, 'focus'> {
  /** The nodes of each scope, and under `undefined` those that are in none. */
  members: ReadonlyMap<string | undefined, NodeStanding[]>;
  addresses: RunAddresses;
  budgets: ReadonlyMap<string | undefined, BudgetLine>;
}

/** Every node and item, each a link that puts it in focus. */
export function nodesView(addresses: RunAddresses, { nodes, focus, budgets, position, count }: Replay): Html {
  const members = new Map(groupBy(nodes, ({ scope }) => scope).map((group) => [group[0].scope, group]));
  const view: View = { addresses, members, focus, budgets: new Map(budgets.map((line) => [line.label, line])) };
  const isShown = ({ label, standing, items }: NodeStanding): boolean =>
    label === (focus?.node.scope ?? focus?.node.label) || isUnsettled(standing) || items !== undefined;
  const stretches: NodeStanding[][] = [];
  for (const node of members.get(undefined) ?? []) {
    const last = stretches.at(-1);
    if (last?.[0] && !isShown(last[0]) && !isShown(node)) last.push(node);
    else stretches.push([node]);
  }
  const rows = stretches.map((stretch) => {
    const list = capped(view, stretch, (node) => nodeRow(view, node));
    return stretch.length > FEW ? fold(`${stretch[0]?.label} to ${stretch.at(-1)?.label}`, tally(stretch), list) : list;
  });
  return html`<section class="card"><h2>Nodes${position < count && html` <span class="faint">at event ${position}</span>`}</h2><ul class="nodes">${rows}</ul></section>`;
}

function nodeRow(view: View, node: NodeStanding): Html {
  const { addresses, focus, budgets } = view;
  const { label, kind, standing, round, items } = node;
  const budget = budgets.get(label);
  const remarks = [kind, !items && round > 1 && `round ${round}`, items && tally(items), budget && budgetText(budget)];
  const isCurrent = focus?.node.label === label && !focus.item;
  const line = row(addresses.node(label), label, remarks, standingBadge(standing), isCurrent);
  const members = view.members.get(label) ?? [];
  if (members.length === 0) return line;
  const inside = html`${members.map((member) => nodeRow(view, member))}${itemRows(view, node)}`;
  const isOpen = focus?.node.scope === label || focus?.node.label === label;
  const size = `${counted(members.length, 'node')}${items ? `, ${counted(items.length, itemNoun(node))}` : ''}`;
  return html`${line}${fold(`Inside ${label}`, size, inside, isOpen)}`;
}

/** The items that need attention come first, and the others are folded by how they stand. */
function itemRows(view: View, node: NodeStanding): Html[] {
  const { label: scope, items = [] } = node;
  const { addresses, focus } = view;
  const chosen = (focus?.node.scope ?? focus?.node.label) === scope ? focus?.item?.position : undefined;
  const itemRow = (item: ItemStanding): Html => {
    const { position, standing, label, round } = item;
    const remarks = [standing !== 'passed' && `at ${label}`, round > 1 && `round ${round}`];
    return row(addresses.node(label, position), itemTitle(item), remarks, standingBadge(standing), position === chosen);
  };
  const standings = [...new Set(items.map(({ standing }) => standing))].sort(
    (one, other) => rankOf(one) - rankOf(other),
  );
  return standings.map((name) => {
    const group = items.filter(({ standing }) => standing === name);
    const list = capped(view, group, itemRow);
    return group.length > FEW ? fold(counted(group.length, itemNoun(node)), name, list) : list;
  });
}

function itemNoun({ kind }: NodeStanding): string {
  return kind === 'tool' ? 'call' : 'item';
}

function row(
  address: string,
  name: Html | string,
  remarks: (string | false | undefined)[],
  badge: Html,
  isCurrent: boolean,
): Html {
  return html`<li aria-current="${String(isCurrent)}"><div><a href="${address}">${name}</a> <span class="hint">${remarks.filter(Boolean).join(' · ')}</span></div>${badge}</li>`;
}

function fold(name: string, remark: string, rows: Html, isOpen = false): Html {
  return html`<li class="fold"><details ${isOpen && 'open'}><summary>${name} <span class="hint">${remark}</span></summary><ul class="nodes">${rows}</ul></details></li>`;
}

function capped<Entry>({ addresses }: View, entries: readonly Entry[], draw: (entry: Entry) => Html): Html {
  const rest = entries.length - MOST_ROWS;
  return html`${entries.slice(0, MOST_ROWS).map(draw)}${rest > 0 && html`<li><a href="${addresses.links.run(addresses.runId, '/json')}">${rest} more, as JSON</a></li>`}`;
}
