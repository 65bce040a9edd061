import { ruleApplies } from '../../../schemas/manifest/condition.js';
import type { HumanRule, ManifestRule } from '../../../schemas/manifest/manifest.js';
import { includesName, isApprover } from '../../../schemas/manifest/people.js';
import { describeRule } from '../../../schemas/manifest/rule-text.js';
import { asksForStrength } from '../../../schemas/manifest/strength.js';
import { type NodeState, nodeOf, type RunState, readValue } from '../state.js';
import { viewRequest } from '../views/request.js';
import { failRun } from './ending.js';
import { hold } from './holds.js';
import type { Turn } from './turn.js';

/** Whether the rules let a node start now. If not, it has been held or the run has failed. */
export function admit(turn: Turn, node: NodeState): boolean {
  const { label } = node;
  const broken = brokenRules(turn.state, node);
  if (broken.length === 0) return true;
  const blocking = broken.filter(({ mode }) => mode === 'block' || mode === 'prove');
  if (blocking.length > 0) {
    const reasons = blocking.map((rule) => `rule ${rule.id} (${describeRule(rule, label)})`).join(' and ');
    failRun(turn, { code: 'rule-violated', label, message: `"${label}" did not start: it would break ${reasons}` });
    return false;
  }
  return !hold(
    turn,
    node,
    broken.filter(({ mode }) => mode === 'suspend'),
  );
}

/** Belongs in the same write as the start that breaks them. Each is logged once in a round. */
export function logViolations(turn: Turn, node: NodeState): void {
  const { label, round, current } = node;
  for (const rule of brokenRules(turn.state, node)) {
    if (current.loggedRules?.has(rule.id)) continue;
    turn.emit({ type: 'rule-violated', label, round, rule: rule.id, authorisedBy: current.grants?.get(rule.id) });
  }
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
      const heldForAnother =
        rule.mode === 'warn' && !rule.approvers && !asksForStrength(rule) && (node.current.grants?.size ?? 0) > 0;
      const gates = rule.gates?.map((label) => graph.get(label)) ?? graph.sorted;
      return (
        heldForAnother ||
        gates.some(
          ({ kind, label }) => kind === 'approval' && passedUpstream(label) && isStrongEnough(state, rule, label),
        )
      );
    }
    case 'requireBefore':
      return rule.earlier.some(passedUpstream) && (!rule.every || rule.earlier.every(passedUpstream));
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

/** Judges the people who said the yes that stands at an approval, which may be a kept one. */
function isStrongEnough(state: RunState, rule: HumanRule, gate: string): boolean {
  if (!asksForStrength(rule)) return true;
  const { quorum = 1, among, excludeStarter } = rule;
  const { lastYes } = nodeOf(state, gate);
  if (lastYes === undefined) return false;
  const { answers, approvers, barred, startedBy } = viewRequest(state, lastYes);
  const excluded = excludeStarter && startedBy !== undefined ? [startedBy] : [];
  // An answer in a log of format 1 has no groups, so there only the request's own list shows who was in one.
  const askedOnlyAmong = among !== undefined && approvers?.every((name) => includesName([...among, ...barred], name));
  return (
    answers.length >= quorum &&
    answers.every((answer) => !includesName(excluded, answer.by) && (askedOnlyAmong || isApprover(among, answer)))
  );
}
