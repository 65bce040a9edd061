import { clausesOf, ruleApplies, splitKey } from '../../../schemas/manifest/condition.js';
import type { ManifestRule } from '../../../schemas/manifest/manifest.js';
import { resolveApprovers } from '../../../schemas/manifest/people.js';
import { type NodeState, type RunState, readValue } from '../state.js';
import { aboutOf } from '../views/subject.js';
import { openRequest } from './asking.js';
import { failRun } from './ending.js';
import type { Turn } from './turn.js';

/** Whether the rules let a node start now. If not, it has been held or the run has failed. */
export function admit(turn: Turn, node: NodeState): boolean {
  const { label } = node;
  const broken = brokenRules(turn.state, node);
  if (broken.length === 0) return true;
  const blocking = broken.filter(({ mode }) => mode === 'block' || mode === 'prove');
  if (blocking.length > 0) {
    const reasons = blocking.map((rule) => `rule ${rule.id} (${describe(turn, rule, label)})`).join(' and ');
    failRun(turn, { code: 'rule-violated', label, message: `"${label}" did not start: it would break ${reasons}` });
    return false;
  }
  const holding = broken.filter(({ id, mode }) => mode === 'suspend' && !node.current.grants?.has(id));
  if (holding.length === 0) return true;
  openRequest(turn, node, {
    kind: 'hold',
    question: `Let "${label}" start although it breaks ${nameRules(holding)}?`,
    about: [...new Set([...aboutOf(turn.state, label), ...sourcesOf(turn, holding)])],
    approvers: holding.every(({ approvers }) => approvers)
      ? [...new Set(holding.flatMap(({ approvers }) => resolveApprovers(approvers, turn.state.started.by) ?? []))]
      : undefined,
    rules: holding.map((rule) => ({
      id: rule.id,
      description: describe(turn, rule, label),
      ...(rule.approvers && { approvers: resolveApprovers(rule.approvers, turn.state.started.by) }),
    })),
  });
  return false;
}

/** Belongs in the same write as the start that breaks them. Each is logged once in a round. */
export function logViolations(turn: Turn, node: NodeState): void {
  const { label, round, current } = node;
  for (const rule of brokenRules(turn.state, node)) {
    if (current.loggedRules?.has(rule.id)) continue;
    turn.emit({ type: 'rule-violated', label, round, rule: rule.id, authorisedBy: current.grants?.get(rule.id) });
  }
}

export function nameRules(rules: readonly { id: string }[]): string {
  return `${rules.length === 1 ? 'rule' : 'rules'} ${rules.map(({ id }) => id).join(', ')}`;
}

function brokenRules(state: RunState, node: NodeState): ManifestRule[] {
  const { graph, guards } = state.plan;
  const rules = guards.get(node.label) ?? [];
  // A value on another branch may or may not be there yet, and a verdict must not depend on a race.
  return rules.filter(
    (rule) =>
      ruleApplies(rule, (source) =>
        source === 'input' || graph.isUpstream(source, node.label) ? readValue(state, source) : undefined,
      ) && !isKept(state, rule, node),
  );
}

function isKept(state: RunState, rule: ManifestRule, node: NodeState): boolean {
  const { graph } = state.plan;
  const passedUpstream = (label: string): boolean =>
    state.nodes.get(label)?.status === 'passed' && graph.isUpstream(label, node.label);
  // Another attempt in a round that has started is not another round.
  const roundsBefore = (other: NodeState | undefined): number =>
    (other?.startedRounds ?? 0) - (other === node && node.current.started ? 1 : 0);
  switch (rule.kind) {
    case 'requireHumanBefore': {
      const heldForAnother = rule.mode === 'warn' && !rule.approvers && (node.current.grants?.size ?? 0) > 0;
      const gates = rule.gates?.map((label) => graph.get(label)) ?? graph.sorted;
      return heldForAnother || gates.some(({ kind, label }) => kind === 'approval' && passedUpstream(label));
    }
    case 'requireBefore':
      return rule.earlier.some(passedUpstream);
    case 'neverAfter': {
      // A crash must not change the verdict, so what began while the step was running does not count against it.
      const { continues, admittedSeq = state.seq } = node.current;
      return rule.earlier.every((label) => {
        const other = state.nodes.get(label);
        return roundsBefore(other) === 0 || (continues && (other?.firstStartSeq ?? 0) > admittedSeq);
      });
    }
    case 'atMost':
      return roundsBefore(node) < rule.rounds;
  }
}

function describe(turn: Turn, rule: ManifestRule, label: string): string {
  const description = turn.state.plan.manifest.rules.find(({ id }) => id === rule.id)?.description;
  if (description !== undefined) return description;
  const anyOf = (labels: readonly string[]): string => labels.map((other) => `"${other}"`).join(' or ');
  switch (rule.kind) {
    case 'requireHumanBefore':
      return `"${label}" needs a person's yes${rule.gates?.length ? ` at ${anyOf(rule.gates)}` : ''} first`;
    case 'requireBefore':
      return `"${label}" starts only after ${anyOf(rule.earlier) || 'a node that this workflow lacks'} has passed`;
    case 'neverAfter':
      return `"${label}" never starts once ${anyOf(rule.earlier)} has started`;
    case 'atMost':
      return `"${label}" starts in at most ${rule.rounds} ${rule.rounds === 1 ? 'round' : 'rounds'}`;
  }
}

/** What made these rules apply, such as an amount. Whoever is asked to set them aside must see it. */
function sourcesOf({ state }: Turn, rules: readonly ManifestRule[]): string[] {
  const keys = rules.flatMap(({ when = [] }) => clausesOf(when).flatMap((clause) => Object.keys(clause)));
  return keys.map((key) => splitKey(key).source).filter((source) => readValue(state, source) !== undefined);
}
