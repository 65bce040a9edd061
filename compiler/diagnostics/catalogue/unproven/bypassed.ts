import type { Selector } from '../../../../schemas/declaration/options.js';
import type { ManifestNode, ManifestRule } from '../../../../schemas/manifest/manifest.js';
import { conditionOption, endingsOf } from '../../../../schemas/manifest/nodes.js';
import { describeYes } from '../../../../schemas/manifest/rule-text.js';
import { asksForStrength } from '../../../../schemas/manifest/strength.js';
import type { Cause } from '../../../analysis/causes.js';
import { labelSeenFrom } from '../../../analysis/paths.js';
import type { Wording } from '../../problem.js';
import { arrows, quote, quoteList } from '../../words.js';
import { emptyListFix, valuesLine } from '../conditions.js';
import { type BreachBy, type Group, itemIn, unproven } from './group.js';
import { lackOf, strengthFix } from './weak.js';

// Rules that are broken by what has not passed: `requireHumanBefore` and `requireBefore`.

export function ruleBypassed(
  group: Group,
  breach: BreachBy<'bypassed'>,
  { path, cause, wanted }: { path: readonly string[]; cause: Cause; wanted: Selector | undefined },
): Wording {
  const { graph, rule } = group;
  const marks = new Map(
    breach.skipped.map((each) => {
      const mark = conditionOption(each) === 'when' || cause.kind === 'empty' ? 'skipped' : 'waived';
      return [each.label, cause.kind === 'declined' ? 'its item is declined' : mark];
    }),
  );
  const shown = path.map((label) => (marks.has(label) ? `${label} (${marks.get(label)})` : label));
  const witness = [`path: ${arrows(['start', ...shown])}`];
  if (cause.kind === 'weak') {
    const [gate] = cause.nodes;
    witness.push(`weaker: ${quote(gate.label)} ${cause.shortfalls.map((each) => lackOf(gate, each)).join(', ')}`);
  }
  if (cause.kind === 'inside') {
    const [{ label, scope = '' }] = cause.nodes;
    witness.push(
      `scope: ${quote(label)} is inside ${quote(scope)}, and counts only for its own ${itemIn(graph, label)} there`,
    );
  }
  if (cause.kind === 'outside')
    witness.push(
      `scope: the yes at ${quote(cause.nodes[0].label)} is given before any call, so it is no yes to a call's arguments`,
    );
  if (rule.kind === 'requireHumanBefore') {
    const what = wanted === undefined ? 'an approval()' : describeSelector(wanted, 'an approval');
    const fault = `can start without ${describeYes(rule)}${wanted === undefined ? '' : ` at ${what}`}`;
    const missing = asksForStrength(rule) ? `${what} that asks for as much` : what;
    return unproven(group, breach, fault, witness, bypassFix(group, breach.node, cause, missing));
  }
  const what = wanted === undefined ? 'a node' : describeSelector(wanted, 'a node');
  const lacking =
    rule.kind === 'requireBefore' && rule.every ? [...breach.absent, ...breach.skipped].map(({ label }) => label) : [];
  const fault = `can start although ${quoteList(lacking, 'and') || what} ${lacking.length > 1 ? 'have' : 'has'} not passed`;
  return unproven(group, breach, fault, witness, bypassFix(group, breach.node, cause, what));
}

function bypassFix(
  { graph, rule, earliest, waiters }: Group,
  guardedNode: ManifestNode,
  cause: Cause,
  missing: string,
): string {
  const guarded = quoteList(earliest, 'and');
  const nodes = quoteList(
    cause.nodes.map(({ label }) => label),
    'and',
  );
  switch (cause.kind) {
    case 'condition':
      return conditionFix(rule, cause.nodes[0]);
    case 'empty':
      return emptyListFix(cause.nodes[0]);
    case 'declined':
      return `let no item be declined at ${nodes}, or ask only that ${quote(cause.nodes[0].scope ?? '')} has passed`;
    case 'other-ending':
      return `add 'passed' to the \`on\` of ${nodes}`;
    case 'inside': {
      const scope = quote(cause.nodes[0].scope ?? '');
      const caller = graph.callerOf(cause.nodes[0].label);
      if (caller !== undefined)
        return `${quote(caller)} need never call ${scope}: put ${missing} before ${guarded} outside that tool, or move ${guarded} into it`;
      return rule.kind === 'requireBefore'
        ? `ask for ${scope} itself, or select ${nodes} by a tag with every: true`
        : `put ${missing} between ${scope} and ${guarded}, or move ${guarded} inside ${scope}`;
    }
    case 'weak':
      return `on ${nodes}, ${cause.shortfalls.map((each) => strengthFix(cause.nodes[0], each)).join(', ')}`;
    case 'after':
      if (cause.nodes.some(({ label }) => [guardedNode.scope, graph.callerOf(guardedNode.label)].includes(label)))
        return `move ${guarded} after ${nodes}`;
      return `move ${nodes} before ${quoteList([...new Set(cause.nodes.flatMap(waiters))], 'and')}`;
    case 'beside': {
      const waiting = [...new Set(cause.nodes.flatMap(waiters))];
      const needed = cause.nodes.map((node) => labelSeenFrom(graph, guardedNode, node));
      return `add ${quoteList([...new Set(needed)], 'and')} to the \`needs\` of ${quoteList(waiting, 'and')}`;
    }
    case 'itself':
      return `${nodes} cannot wait for itself: select the earlier nodes by a tag that it lacks`;
    case 'ending':
    case 'missing':
    case 'outside':
    case 'history': {
      const needsOwnYes = rule.kind === 'requireHumanBefore' && graph.isInTool(guardedNode.label);
      return `put ${missing} before ${guarded}${needsOwnYes ? ` in the \`steps\` of ${quote(guardedNode.scope ?? '')}` : ''}`;
    }
  }
}

function conditionFix(rule: ManifestRule, node: ManifestNode): string {
  const option = `the \`${conditionOption(node)}\` of ${quote(node.label)}`;
  if (rule.when === undefined) return `remove ${option}`;
  return conditionOption(node) === 'waiveWhen'
    ? `narrow ${option} so that it never holds when the rule applies`
    : `widen ${option} so that it holds whenever the rule applies`;
}

function describeSelector(selector: Selector, noun: string): string {
  if (typeof selector === 'string') return quote(selector);
  return 'tag' in selector ? `${noun} tagged ${quote(selector.tag)}` : 'an irreversible step';
}

export function ruleAtEnding(group: Group, breach: BreachBy<'ends'>): Wording {
  const endings = endingsOf(breach.node)?.filter((ending) => ending !== 'passed') ?? [];
  const witness = `ending: a run that ends ${quoteList(endings, 'or')} may have stopped at any node`;
  const fault = 'is a `finally` step that also starts in runs that did not pass';
  return unproven(group, breach, fault, [witness], `write on: ['passed'] on ${quote(breach.node.label)}`);
}

export function rulePartial(
  rule: ManifestRule,
  { node, scenario }: BreachBy<'bypassed'>,
  { enough, lacking }: { enough: string; lacking: readonly string[] },
): Wording {
  return {
    code: 'rule-partial',
    message: `rule ${quote(rule.id)} is met by one node of several: ${quote(enough)} lets ${quote(node.label)} start without ${quoteList(lacking, 'and')}`,
    witness: valuesLine(scenario),
    help: 'add every: true to the selector if all must pass, or every: false if one is enough',
  };
}
