import type { Selector } from '../../../schemas/declaration/options.js';
import type { Graph } from '../../../schemas/manifest/graph.js';
import type { ApprovalNode, ManifestNode, ManifestRule } from '../../../schemas/manifest/manifest.js';
import { conditionOption, endingsOf } from '../../../schemas/manifest/nodes.js';
import { boundOf, escalatedTo, includesName, isComputed } from '../../../schemas/manifest/people.js';
import { describeYes } from '../../../schemas/manifest/rule-text.js';
import { asksForStrength, type Shortfall } from '../../../schemas/manifest/strength.js';
import type { Cause } from '../../analysis/causes.js';
import { labelSeenFrom } from '../../analysis/paths.js';
import type { Breach } from '../../analysis/prover.js';
import type { Wording } from '../problem.js';
import { arrows, quote, quoteList } from '../words.js';
import { emptyListFix, valuesLine } from './conditions.js';

type BreachBy<How> = Extract<Breach, { how: How }>;

/** Breaches with one cause. The first is shown in full, and `rule` is its rule. */
export interface Group {
  readonly graph: Graph<ManifestNode>;
  readonly rule: ManifestRule;
  readonly guarded: readonly string[];
  /** The guarded nodes that follow none of the others. What comes before these comes before all. */
  readonly earliest: readonly string[];
  /** Those, or the scopes that they are in, whichever can wait for this node. */
  waiters(other: ManifestNode): string[];
  readonly others: readonly { rule: string; label: string }[];
}

const OTHERS_SHOWN = 5;
const HOLD = "mode: 'suspend' to hold the step and ask a person";
/** A run that is ending asks nobody. */
const BLOCK = "mode: 'block' to fail the step if it breaks the rule";

/** The help gives what keeps the rule first: an edit, then a hold. Narrowing it guards fewer runs, so that is last. */
function unproven(group: Group, breach: Breach, fault: string, witness: string[], fix: string): Wording {
  const { rule, others } = group;
  const canNarrow = breach.how === 'bypassed' && breach.skipped.length > 0 && rule.when === undefined;
  const narrow = canNarrow ? '; or, if the rule is not meant for such runs, say with `when` which it is for' : '';
  const also = others
    .slice(0, OTHERS_SHOWN)
    .map((other) => `${quote(other.label)}${other.rule === rule.id ? '' : ` against rule ${quote(other.rule)}`}`);
  const more = others.length > OTHERS_SHOWN ? ' and others' : '';
  return {
    code: 'rule-unproven',
    message: `rule ${quote(rule.id)} can be broken: ${quote(breach.node.label)} ${fault}`,
    witness: [
      ...witness,
      ...valuesLine(breach.scenario),
      ...(also.length > 0 ? [`also: ${also.join(', ')}${more}`] : []),
    ],
    help: `${fix}; or give the rule ${endingsOf(breach.node) ? BLOCK : HOLD}${narrow}`,
  };
}

export function ruleAtEnding(group: Group, breach: BreachBy<'ends'>): Wording {
  const endings = endingsOf(breach.node)?.filter((ending) => ending !== 'passed') ?? [];
  const witness = `ending: a run that ends ${quoteList(endings, 'or')} may have stopped at any node`;
  const fault = 'is a `finally` step that also starts in runs that did not pass';
  return unproven(group, breach, fault, [witness], `write on: ['passed'] on ${quote(breach.node.label)}`);
}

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

function itemIn(graph: Group['graph'], label: string): string {
  return graph.isInTool(label) ? 'call' : 'item';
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

function lackOf(gate: ApprovalNode, shortfall: Shortfall): string {
  switch (shortfall.option) {
    case 'quorum':
      if (gate.quorum === 'all' && isComputed(gate.approvers))
        return `needs all of ${quote(gate.approvers.from)}, which may be one person`;
      return `needs ${shortfall.given === 1 ? 'one yes' : `${shortfall.given} yeses`}`;
    case 'excludeStarter':
      return 'does not bar the starter';
    case 'among': {
      const { outsiders } = shortfall;
      if (typeof outsiders === 'string')
        return `takes a yes from ${outsiders === 'starter' ? 'the starter' : 'anyone'}`;
      const ways = listsWith(gate, outsiders).map(({ option, names }) => quoteList(names, 'or') + WHEN_ASKED[option]);
      return `takes a yes from ${ways.join(', or from ')}`;
    }
  }
}

function strengthFix(gate: ApprovalNode, shortfall: Shortfall): string {
  switch (shortfall.option) {
    case 'quorum':
      return `write quorum: ${shortfall.asked}`;
    case 'excludeStarter':
      return 'write excludeStarter: true';
    case 'among': {
      const { outsiders } = shortfall;
      if (typeof outsiders === 'string') return "set `approvers` to the rule's `among`";
      return listsWith(gate, outsiders)
        .map(
          ({ option, names }) =>
            `take ${quoteList(names, 'and')} out${option === 'approvers' ? '' : ` of \`${option}\``}`,
        )
        .join(', ');
    }
  }
}

const WHEN_ASKED = {
  approvers: '',
  within: ' if its list names them',
  escalate: ' once it escalates',
  delegable: ' if they are handed a seat',
};

/** The options of an approval that let these people in. */
function listsWith(
  gate: ApprovalNode,
  people: readonly string[],
): { option: keyof typeof WHEN_ASKED; names: string[] }[] {
  const listed = boundOf(gate.approvers);
  const lists = [
    [isComputed(gate.approvers) ? 'within' : 'approvers', typeof listed === 'object' ? listed : []],
    ['escalate', escalatedTo(gate)],
    ['delegable', gate.delegable ?? []],
  ] as const;
  return lists
    .map(([option, list]) => ({ option, names: list.filter((name) => includesName(people, name)) }))
    .filter(({ names }) => names.length > 0);
}

function describeSelector(selector: Selector, noun: string): string {
  if (typeof selector === 'string') return quote(selector);
  return 'tag' in selector ? `${noun} tagged ${quote(selector.tag)}` : 'an irreversible step';
}

export function ruleFollows(group: Group, breach: BreachBy<'follows'>, path: readonly string[]): Wording {
  const { graph } = group;
  const { route } = breach;
  const [caller, earlierCaller] = [breach.node, breach.earlier].map(({ label }) => graph.callerOf(label));
  const [node, earlier] = [breach.node.label, breach.earlier.label].map(quote);
  if (breach.isInAnotherItem) {
    const scope = quote(breach.node.scope ?? '');
    if (caller !== undefined) {
      const witness = `order: the rule counts over all the calls of ${scope}`;
      return unproven(
        group,
        breach,
        `can start after ${earlier} has started in another call`,
        [witness],
        `write maxCalls: 1 on ${scope}`,
      );
    }
    const witness = `order: the rule counts over all the items of ${scope}, and they do not wait for each other`;
    const fix = node === earlier ? `move ${node} out of ${scope}` : `move ${earlier} out of ${scope}, to come after it`;
    return unproven(group, breach, `can start after ${earlier} has started in another item`, [witness], fix);
  }
  const fault = `can start after ${node === earlier ? 'an earlier round of its own' : earlier} has started`;
  if (route) {
    const [gate, target] = [route.gate.label, route.target.label].map(quote);
    const witness = `order: ${earlier} starts, a no at ${gate} goes back to ${target}, and that can void ${node} or reopen a gate that can`;
    const fix = `see that ${gate} decides before ${earlier} starts, or end the run there with final: true`;
    return unproven(group, breach, fault, [witness], fix);
  }
  const guarded = quoteList(group.guarded, 'and');
  if (earlierCaller === breach.node.label) {
    const witness = `order: ${node} makes the call that starts ${earlier}, fails, and is tried again`;
    return unproven(group, breach, fault, [witness], `guard a step in a tool of ${node} instead`);
  }
  if (caller !== undefined && caller === earlierCaller && breach.node.scope !== breach.earlier.scope) {
    const witness = `order: ${quote(caller)} may call its tools in any order`;
    return unproven(
      group,
      breach,
      fault,
      [witness],
      `give ${quote(breach.node.scope ?? '')} to an earlier step than ${quote(caller)}`,
    );
  }
  if ([breach.node.scope, caller].includes(breach.earlier.label))
    return unproven(group, breach, fault, [`scope: ${node} is inside ${earlier}`], `move ${guarded} before ${earlier}`);
  if (path.length === 0) {
    const needed = breach.node.scope === undefined ? guarded : quote(labelSeenFrom(graph, breach.earlier, breach.node));
    const fix = `add ${needed} to the \`needs\` of ${quote(labelSeenFrom(graph, breach.node, breach.earlier))}`;
    return unproven(group, breach, fault, ['order: neither waits for the other'], fix);
  }
  const fix = `move ${guarded} before ${earlier}, or give the two a \`when\` each that cannot both hold`;
  return unproven(group, breach, fault, [`path: ${arrows(path)}`], fix);
}

export function ruleRepeats(group: Group, breach: BreachBy<'repeats'>, allowed: number): Wording {
  const { routes, rounds, items } = breach;
  const guarded = quoteList(group.guarded, 'and');
  const fault = `can start in ${rounds ?? 'any number of'} ${rounds === 1 ? 'round' : 'rounds'}, and the rule allows ${allowed}`;
  if (allowed === 0)
    return unproven(group, breach, fault, [], `give ${guarded} a \`when\` that never holds when the rule applies`);
  const sending = routes.filter(({ gate }) => rounds !== null || gate.onExhausted === 'ask');
  const gates = quoteList([...new Set(sending.map(({ gate }) => gate.label))], 'and');
  if (items > 1 && rounds !== null) {
    const scope = quote(breach.node.scope ?? '');
    const again = rounds > items ? `, and ${rounds - items} sent back by ${gates}` : '';
    const item = itemIn(group.graph, breach.node.label);
    const witness = `rounds: one in each of ${items} ${item}s of ${scope}${again}`;
    const fix = `the rule counts over all ${item}s: allow ${rounds}, or give ${scope} ${item === 'call' ? 'a lower `maxCalls`' : 'fewer items'}${again && ' or lower budgets'}`;
    return unproven(group, breach, fault, [witness], fix);
  }
  if (rounds === null && sending.length === 0) {
    const witness = 'rounds: a person can always pay for one more list, and each new item starts afresh';
    return unproven(group, breach, fault, [witness], "write onExhausted: 'fail' on the gates that can renew the list");
  }
  if (rounds === null) {
    const witness = `rounds: at ${gates}, a person can always pay for one more no`;
    return unproven(group, breach, fault, [witness], `write onExhausted: 'fail' on ${gates}`);
  }
  const fix =
    allowed > 1
      ? `lower the budgets until ${gates} can send back ${allowed - 1} in all`
      : `move ${guarded} after ${gates}, or send that no to a later step`;
  return unproven(group, breach, fault, [`rounds: the first, and ${rounds - 1} sent back by ${gates}`], fix);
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
