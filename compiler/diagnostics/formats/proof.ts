import { budgetsOnRoute } from '../../../schemas/manifest/budgets.js';
import type { GateNode, Manifest, ManifestRule } from '../../../schemas/manifest/manifest.js';
import { budgetOf, isGate } from '../../../schemas/manifest/nodes.js';
import { counted, printable } from '../../../schemas/values/text.js';

/** A very large workflow is summed up here, and told in full by its manifest. */
const MOST_LINES = 20;

/** What a clean check has proved of one workflow: each route with its budgets, the worst case, and each rule. */
export function describeProof({ nodes, budgets, rules }: Manifest): string[] {
  const sizes = new Map(nodes.map((node) => [node.label, budgetOf(node)]));
  const route = (gate: GateNode, target: string): string => {
    const declared = budgetsOnRoute(gate, { label: target, maxKickbacks: sizes.get(target) }, budgets.workflow);
    const least = Math.min(...declared.map(({ max }) => max));
    const sources = declared.map(({ on, max }) => `${on} ${max}`).join(', ');
    const then = gate.onExhausted === 'ask' ? 'a person may pay for more' : 'the run fails';
    return `a no at ${gate.label} → ${target}: at most ${counted(least, 'kickback')} (${sources}), then ${then}`;
  };
  const routes = nodes.filter(isGate).flatMap((node) => {
    return node.targets.length > 0
      ? node.targets.map((target) => route(node, target))
      : `a no at ${node.label} ends the run`;
  });
  const repeated = nodes.flatMap(({ label, maxRounds }) =>
    maxRounds === 1 ? [] : `${label} ${maxRounds ?? 'as often as paid for'}`,
  );
  const others = repeated.length < nodes.length ? [repeated.length > 0 ? 'every other node 1' : 'every node 1'] : [];
  return [
    ...shortened(routes),
    `worst-case rounds: ${[...shortened(repeated), ...others].join(', ')}`,
    ...shortened(rules.map(describeRule)),
  ].map(printable);
}

function describeRule({ id, status, mode, provedBy }: ManifestRule): string {
  if (status === 'monitored') return `rule ${id}: monitored at run time (${mode})`;
  return `rule ${id}: proved${provedBy.length > 0 ? ` by ${shortened(provedBy).join(', ')}` : ''}`;
}

function shortened(items: readonly string[]): readonly string[] {
  if (items.length <= MOST_LINES) return items;
  return [...items.slice(0, MOST_LINES), `and ${items.length - MOST_LINES} more in the manifest`];
}
