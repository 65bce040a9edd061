import { budgetsOnRoute } from '../../../schemas/manifest/budgets.js';
import type { GateNode, Manifest, ManifestRule } from '../../../schemas/manifest/manifest.js';
import { budgetOf, isGate, isScope, mostItemsOf } from '../../../schemas/manifest/nodes.js';
import { counted, printable } from '../../../schemas/values/text.js';

/** A very large workflow is summed up here, and told in full by its manifest. */
const MOST_LINES = 20;

/** What a clean check has proved of one workflow: each route with its budgets, the worst case, and each rule. */
export function describeProof({ nodes, budgets, rules }: Manifest): string[] {
  const byLabel = new Map(nodes.map((node) => [node.label, node]));
  const route = (gate: GateNode, label: string): string => {
    const target = byLabel.get(label);
    const declared = budgetsOnRoute(gate, { label, maxKickbacks: target && budgetOf(target) }, budgets.workflow);
    const least = Math.min(...declared.map(({ max }) => max));
    const scopes = { gate: gate.scope, step: target?.scope, workflow: undefined };
    const sources = declared.map(({ on, max }) => `${on} ${max}${scopes[on] ? ' for each item' : ''}`).join(', ');
    const where = target?.scope !== gate.scope ? ' in the items that it picks' : '';
    return `a no at ${gate.label} → ${label}${where}: at most ${counted(least, 'kickback')} (${sources}), then ${afterLastNo(gate)}`;
  };
  const routes = nodes.filter(isGate).flatMap((node) => {
    if (node.targets.length > 0) return node.targets.map((target) => route(node, target));
    return `a no at ${node.label} ${node.final ? `declines ${declinedBy(node)}` : 'ends the run'}`;
  });
  const scopes = nodes.filter(isScope).map((node) => `${node.label}: at most ${counted(mostItemsOf(node), 'item')}`);
  const repeated = nodes.flatMap(({ label, maxRounds, scope }) =>
    maxRounds === 1
      ? []
      : `${label} ${maxRounds ?? 'as often as paid for'}${scope && maxRounds ? ' for each item' : ''}`,
  );
  const others = repeated.length < nodes.length ? [repeated.length > 0 ? 'every other node 1' : 'every node 1'] : [];
  return [
    ...shortened(scopes),
    ...shortened(routes),
    `worst-case rounds: ${[...shortened(repeated), ...others].join(', ')}`,
    ...shortened(rules.map(describeRule)),
  ].map(printable);
}

function afterLastNo(gate: GateNode): string {
  if (gate.onExhausted === 'decline') return `${declinedBy(gate)} is declined`;
  return gate.onExhausted === 'ask' ? 'a person may pay for more' : 'the run fails';
}

function declinedBy({ scope }: GateNode): string {
  return scope === undefined ? 'the run' : 'its item';
}

function describeRule({ id, status, mode, provedBy }: ManifestRule): string {
  if (status === 'monitored') return `rule ${id}: monitored at run time (${mode})`;
  return `rule ${id}: proved${provedBy.length > 0 ? ` by ${shortened(provedBy).join(', ')}` : ''}`;
}

function shortened(items: readonly string[]): readonly string[] {
  if (items.length <= MOST_LINES) return items;
  return [...items.slice(0, MOST_LINES), `and ${items.length - MOST_LINES} more in the manifest`];
}
