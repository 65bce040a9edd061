import { ruleApplies } from '../../../schemas/manifest/condition.js';
import type { HumanRule, ManifestRule } from '../../../schemas/manifest/manifest.js';
import { includesName, isApprover } from '../../../schemas/manifest/people.js';
import { rulesWith } from '../../../schemas/manifest/rule-index.js';
import { describeRule } from '../../../schemas/manifest/rule-text.js';
import { asksForStrength } from '../../../schemas/manifest/strength.js';
import { allSeenFrom, findFrom, readerAt } from '../lookup.js';
import type { NodeState, RunState } from '../state.js';
import { votersOf } from '../views/approvers.js';
import { viewRequest } from '../views/request.js';
import { failRun } from './ending.js';
import { hold } from './holds.js';
import { placeOf, type Turn } from './turn.js';

/** Whether the rules let a node start now. If not, it has been held, or it or the run has failed. */
export function admit(turn: Turn, node: NodeState): boolean {
  const { label, item, role } = node;
  const broken = brokenRules(turn.state, node);
  if (broken.length === 0) return true;
  // A run that is ending asks nobody, so what would hold a `finally` step fails it.
  const blocking = broken.filter(({ mode }) => mode !== 'warn' && (mode !== 'suspend' || role === 'finally'));
  if (blocking.length > 0) {
    const reasons = blocking.map((rule) => `rule ${rule.id} (${describeRule(rule, label)})`).join(' and ');
    const failure = {
      code: 'rule-violated',
      label,
      item,
      message: `"${label}" did not start: it would break ${reasons}`,
    } as const;
    if (role === 'finally') turn.emit({ type: 'node-failed', ...failure, round: node.round, noEffect: true });
    else failRun(turn, failure);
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
  const { current } = node;
  for (const rule of brokenRules(turn.state, node)) {
    if (current.loggedRules?.has(rule.id)) continue;
    turn.emit({ type: 'rule-violated', ...placeOf(node), rule: rule.id, authorisedBy: current.grants?.get(rule.id) });
  }
}

function brokenRules(state: RunState, node: NodeState): ManifestRule[] {
  const rules = rulesWith(state.plan.manifest, 'guards', node.label);
  return rules.filter((rule) => ruleApplies(rule, readerAt(state, node)) && !isKept(state, rule, node));
}

function isKept(state: RunState, rule: ManifestRule, node: NodeState): boolean {
  const { graph } = state.plan;
  const passedUpstream = (label: string): boolean =>
    graph.isVisible(label, node.label) && findFrom(state, node, label)?.status === 'passed';
  // Another attempt in a round that has started is not another round.
  const roundsBefore = (label: string): number =>
    (state.starts.get(label)?.rounds ?? 0) - (label === node.label && node.current.started ? 1 : 0);
  switch (rule.kind) {
    case 'requireHumanBefore': {
      const heldForAnother =
        rule.mode === 'warn' && !rule.approvers && !asksForStrength(rule) && (node.current.grants?.size ?? 0) > 0;
      const gates = rule.gates?.map((label) => graph.get(label)) ?? graph.sorted;
      return (
        heldForAnother ||
        gates.some(
          ({ kind, label }) =>
            kind === 'approval' &&
            graph.isYesFor(label, node.label) &&
            passedUpstream(label) &&
            isStrongEnough(state, rule, findFrom(state, node, label)),
        )
      );
    }
    case 'requireBefore':
      if (!rule.every) return rule.earlier.some(passedUpstream);
      return (
        rule.earlier.length > 0 &&
        rule.earlier.every((label) => passedUpstream(label) || passedInEveryItem(state, label, node))
      );
    case 'neverAfter': {
      // A crash must not change the verdict, so what began while the step was running does not count against it.
      const { continues, admittedSeq = state.seq } = node.current;
      return rule.earlier.every(
        (label) => roundsBefore(label) === 0 || (continues && (state.starts.get(label)?.firstSeq ?? 0) > admittedSeq),
      );
    }
    case 'atMost':
      return roundsBefore(node.label) < rule.rounds;
  }
}

/** Whether a node is inside a scope that has passed upstream, and none of its items skipped it or was declined. */
function passedInEveryItem(state: RunState, label: string, later: NodeState): boolean {
  const { graph } = state.plan;
  const scope = graph.find(label)?.scope;
  if (scope === undefined || !graph.isUpstream(scope, later.label)) return false;
  const listed = allSeenFrom(state, later, label).filter(({ within }) => within?.isListed);
  const hasPassed = ({ within, status }: NodeState): boolean => !within?.declined && status === 'passed';
  return findFrom(state, later, scope)?.status === 'passed' && listed.every(hasPassed);
}

/** Judges the people who said the yes that stands at an approval, which may be a kept one. */
function isStrongEnough(state: RunState, rule: HumanRule, gate: NodeState | undefined): boolean {
  if (!asksForStrength(rule)) return true;
  const { quorum = 1, among, excludeStarter } = rule;
  const lastYes = gate?.lastYes;
  if (lastYes === undefined) return false;
  const { answers, approvers, barred, startedBy } = viewRequest(state, lastYes);
  const excluded = excludeStarter && startedBy !== undefined ? [startedBy] : [];
  // An answer in a log of format 1 has no groups, so there only the request's own list shows who was in one.
  const askedOnlyAmong = among !== undefined && approvers?.every((name) => includesName([...among, ...barred], name));
  return (
    answers.length >= quorum &&
    !votersOf(answers).some((name) => includesName(excluded, name)) &&
    answers.every((answer) => (askedOnlyAmong && answer.groups === undefined) || isApprover(among, answer))
  );
}
