import type { Selector } from '../../../schemas/declaration/options.js';
import type { ManifestNode, ManifestRule } from '../../../schemas/manifest/manifest.js';
import { conditionOption } from '../../../schemas/manifest/nodes.js';
import type { Breach } from '../../analysis/prover.js';
import type { Wording } from '../problem.js';
import { arrows, nearest, quote, quoteList } from '../words.js';
import { valuesLine } from './conditions.js';

type BreachBy<How> = Extract<Breach, { how: How }>;

function unproven(rule: ManifestRule, breach: Breach, fault: string, witness: string[], fix: string): Wording {
  return {
    code: 'rule-unproven',
    message: `rule ${quote(rule.id)} can be broken: ${quote(breach.node.label)} ${fault}`,
    witness: [...witness, ...valuesLine(breach.scenario)],
    help: `${fix}; or give the rule mode: 'suspend' to hold the step and ask a person`,
  };
}

/** `elsewhere` would meet the rule if the guarded node waited for it. */
export function ruleBypassed(
  rule: ManifestRule,
  breach: BreachBy<'bypassed'>,
  facts: { path: readonly string[]; wanted: Selector | undefined; elsewhere?: { label: string; follows: boolean } },
): Wording {
  const { path, wanted, elsewhere } = facts;
  const node = quote(breach.node.label);
  const [near] = breach.skipped;
  const marks = new Map(
    breach.skipped.map((each) => [each.label, conditionOption(each) === 'when' ? 'skipped' : 'waived']),
  );
  const shown = path.map((label) => (marks.has(label) ? `${label} (${marks.get(label)})` : label));
  const human = rule.kind === 'requireHumanBefore';
  const what = wanted === undefined ? 'an approval()' : describeSelector(wanted, human ? 'an approval' : 'a node');
  const fault = human
    ? `can start without a person's yes${wanted === undefined ? '' : ` at ${what}`}`
    : `can start although ${what} has not passed`;
  let fix = `put ${what} before ${node}`;
  if (near) fix = conditionFix(rule, near);
  else if (elsewhere?.follows) fix = `move ${quote(elsewhere.label)} before ${node}`;
  else if (elsewhere) fix = `add ${quote(elsewhere.label)} to the \`needs\` of ${node}`;
  return unproven(rule, breach, fault, [`path: ${arrows(['start', ...shown])}`], fix);
}

function conditionFix(rule: ManifestRule, node: ManifestNode): string {
  const option = `the \`${conditionOption(node)}\` of ${quote(node.label)}`;
  if (rule.when === undefined) return `remove ${option}, or say with \`when\` which runs the rule is for`;
  return conditionOption(node) === 'waiveWhen'
    ? `narrow ${option} so that it never holds when the rule applies`
    : `widen ${option} so that it holds whenever the rule applies`;
}

export function ruleFollows(rule: ManifestRule, breach: BreachBy<'follows'>, path: readonly string[]): Wording {
  const { route } = breach;
  const [node, earlier] = [breach.node.label, breach.earlier.label].map(quote);
  const fault = `can start after ${node === earlier ? 'an earlier round of its own' : earlier} has started`;
  if (route) {
    const [gate, target] = [route.gate.label, route.target.label].map(quote);
    const witness = `order: ${earlier} starts, a no at ${gate} goes back to ${target}, and that can void ${node} or reopen a gate that can`;
    const fix = `see that ${gate} decides before ${earlier} starts, or end the run there with final: true`;
    return unproven(rule, breach, fault, [witness], fix);
  }
  const exclusive = 'give the two a `when` each that cannot both hold';
  return path.length > 0
    ? unproven(rule, breach, fault, [`path: ${arrows(path)}`], `move ${node} before ${earlier}, or ${exclusive}`)
    : unproven(
        rule,
        breach,
        fault,
        ['order: neither waits for the other'],
        `add ${node} to the \`needs\` of ${earlier}`,
      );
}

export function ruleRepeats(rule: ManifestRule, breach: BreachBy<'repeats'>, allowed: number): Wording {
  const { routes, rounds } = breach;
  const fault = `can start in ${rounds ?? 'any number of'} ${rounds === 1 ? 'round' : 'rounds'}, and the rule allows ${allowed}`;
  if (allowed === 0)
    return unproven(rule, breach, fault, [], 'give it a `when` that never holds when the rule applies');
  const sending = routes.filter(({ gate }) => rounds !== null || gate.onExhausted === 'ask');
  const gates = quoteList([...new Set(sending.map(({ gate }) => gate.label))], 'and');
  if (rounds === null) {
    const witness = `rounds: at ${gates}, a person can always pay for one more no`;
    return unproven(rule, breach, fault, [witness], `write onExhausted: 'fail' on ${gates}`);
  }
  const fix =
    allowed > 1
      ? `lower the budgets until ${gates} can send back ${allowed - 1} in all`
      : `move ${quote(breach.node.label)} after ${gates}, or send that no to a later step`;
  return unproven(rule, breach, fault, [`rounds: the first, and ${rounds - 1} sent back by ${gates}`], fix);
}

function describeSelector(selector: Selector, noun: string): string {
  return typeof selector === 'string' ? quote(selector) : `${noun} tagged ${quote(selector.tag)}`;
}

/** `known` are the labels, or the tags, that the selector could have named. */
export function ruleUnmatched(facts: {
  rule: string;
  selector: Selector;
  noun: string;
  scope: 'workflow' | 'project';
  known: readonly string[];
}): Wording {
  const { rule, selector, noun, scope, known } = facts;
  const [word, how] = typeof selector === 'string' ? [selector, 'labelled'] : [selector.tag, 'tagged'];
  const meant = nearest(word, known);
  const add =
    typeof selector === 'string' ? `add the ${noun} that it is for` : `add the tag to the ${noun} that it is for`;
  const choices = known.length > 0 ? `, name ${quoteList(known, 'or')} instead` : '';
  return {
    code: 'rule-unmatched',
    message: `rule ${quote(rule)} selects nothing: no ${noun} in this ${scope} is ${how} ${quote(word)}`,
    help: meant ? `did you mean ${quote(meant)}?` : `${add}${choices}, or remove the rule`,
  };
}

export function ruleDuplicate(id: string): Wording {
  return {
    code: 'rule-duplicate',
    message: `two rules have the id ${quote(id)}`,
    help: 'give each rule an id of its own',
  };
}
