import { budgetsOnRoute } from '../../../schemas/manifest/budgets.js';
import { describeCondition } from '../../../schemas/manifest/condition-text.js';
import type { GateNode, Manifest, ManifestNode, ManifestRule, ToolNode } from '../../../schemas/manifest/manifest.js';
import { budgetOf, isGate, isIrreversible, isScope, targetsOfNode } from '../../../schemas/manifest/nodes.js';
import { describeYes } from '../../../schemas/manifest/rule-text.js';
import { counted, printable } from '../../../schemas/values/text.js';

/** A very large workflow is summed up here, and told in full by its manifest. */
const MOST_LINES = 20;

/** What a clean check has proved of one workflow: each scope, each route with its budgets, the worst case, and each rule. */
export function describeProof({ nodes, budgets, rules }: Manifest): string[] {
  const byLabel = new Map(nodes.map((node) => [node.label, node]));
  const isInTool = ({ scope = '' }: ManifestNode): boolean => byLabel.get(scope)?.kind === 'tool';
  const itemOf = (node: ManifestNode): string => (isInTool(node) ? 'call' : 'item');
  const declinedBy = (gate: GateNode): string => (gate.scope === undefined ? 'the run' : `its ${itemOf(gate)}`);
  const route = (gate: GateNode, label: string): string => {
    const target = byLabel.get(label);
    const declared = budgetsOnRoute(gate, { label, maxKickbacks: target && budgetOf(target) }, budgets.workflow);
    const least = Math.min(...declared.map(({ max }) => max));
    const scopes = { gate: gate.scope, step: target?.scope, workflow: undefined };
    const sources = declared
      .map(({ on, max }) => `${on} ${max}${scopes[on] ? ` for each ${itemOf(gate)}` : ''}`)
      .join(', ');
    const where = target?.scope !== gate.scope ? ' in the items that it picks' : '';
    return `a no at ${gate.label} → ${label}${where}: at most ${counted(least, 'kickback')} (${sources}), then ${afterLastNo(gate, declinedBy(gate))}`;
  };
  const routes = nodes.filter(isGate).flatMap((node) => {
    if (node.targets.length > 0) return node.targets.map((target) => route(node, target));
    return `a no at ${node.label} ${node.final ? `declines ${declinedBy(node)}` : 'ends the run'}`;
  });
  const scopes = nodes
    .filter(isScope)
    .flatMap((node) =>
      node.kind === 'tool'
        ? describeTool(node, nodes, rules)
        : `${node.label}: at most ${counted(node.maxItems, 'item')}`,
    );
  // Within one call, only a no in that call repeats a node.
  const looping = new Set(nodes.filter((node) => targetsOfNode(node).length > 0).map(({ scope }) => scope));
  const repeated = nodes.flatMap((node) => {
    const { label, maxRounds, scope, kind } = node;
    const isOnceInCall = isInTool(node) && (!looping.has(scope) || isIrreversible(node));
    if (maxRounds === 1 || kind === 'tool' || isOnceInCall) return [];
    return `${label} ${maxRounds ?? 'as often as paid for'}${scope && maxRounds ? ` for each ${itemOf(node)}` : ''}`;
  });
  const others = repeated.length < nodes.length ? [repeated.length > 0 ? 'every other node 1' : 'every node 1'] : [];
  return [
    ...shortened(scopes),
    ...shortened(routes),
    `worst-case rounds: ${[...shortened(repeated), ...others].join(', ')}`,
    ...shortened(rules.map(describeRule)),
  ].map(printable);
}

/** Its most calls, and what stands between a call and each step that is irreversible or that a rule wants a person for. */
function describeTool(
  { label, caller, maxCalls }: ToolNode,
  nodes: Manifest['nodes'],
  rules: Manifest['rules'],
): string[] {
  const guarantees = nodes
    .filter(({ scope }) => scope === label)
    .flatMap((node) => {
      const proved = rules.flatMap((rule) => {
        if (rule.kind !== 'requireHumanBefore' || !rule.guards.includes(node.label)) return [];
        const when = rule.when ? ` when ${describeCondition(rule.when)}` : '';
        const yes = `${describeYes(rule)} to that call${when}`;
        if (rule.status === 'proved') return `proved: ${node.label} never starts without ${yes}`;
        return `monitored (${rule.mode}): ${node.label} should have ${yes}`;
      });
      return proved.length === 0 && isIrreversible(node)
        ? `${node.label} is irreversible, and no rule asks for a person before it`
        : proved;
    });
  return [
    `tool ${label}: ${caller} can call it at most ${counted(maxCalls, 'time')} in a run`,
    ...guarantees.map((line) => `  ${line}`),
  ];
}

function afterLastNo(gate: GateNode, declined: string): string {
  if (gate.onExhausted === 'decline') return `${declined} is declined`;
  return gate.onExhausted === 'ask' ? 'a person may pay for more' : 'the run fails';
}

function describeRule({ id, status, mode, provedBy }: ManifestRule): string {
  if (status === 'monitored') return `rule ${id}: monitored at run time (${mode})`;
  return `rule ${id}: proved${provedBy.length > 0 ? ` by ${shortened(provedBy).join(', ')}` : ''}`;
}

function shortened(items: readonly string[]): readonly string[] {
  if (items.length <= MOST_LINES) return items;
  return [...items.slice(0, MOST_LINES), `and ${items.length - MOST_LINES} more in the manifest`];
}
