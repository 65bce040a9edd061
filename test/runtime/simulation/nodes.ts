import { z } from 'zod';
import { artifact } from '../../../compiler/dsl/index.js';

// Random nodes, as `{ kind, label, options, upstream, members }`. `upstream` has the nodes whose values it can read.

export const PEOPLE = ['ana', 'bo', 'cy', 'di'];
/** Those whom no workflow names. They may be in a list from data, or be handed a seat. */
export const OUTSIDERS = ['ed', 'flo'];
export const groupsOf = (name) => [
  ...(/^\s*(cy|di|temp)/i.test(name) ? ['ops'] : []),
  ...(/^\s*(bo|di|ed)/i.test(name) ? ['legal'] : []),
];
export const misspell = (dice, name) => dice.pick([name, name, name.toUpperCase(), ` ${name} `]);
export const KEYS = ['a', 'b', 'c'];

export const list = z.array(z.object({ id: z.string(), size: z.int() }));
export const reviewers = z.array(z.string()).optional();
export const plain = z.object({ size: z.int(), stamp: z.string(), reviewers });
const withFile = plain.extend({ file: artifact() });
const withList = plain.extend({ list, at: z.string() });
const form = z.object({ size: z.int().min(0) });

/**
 * A node that follows some of the earlier ones in its list. The greater the `width`, the more nodes hang side by side
 * from the first, where kickbacks catch them at work. `scopes` and `waits` are weights, and `undos` and `declines` chances.
 */
export function randomNode(dice, earlier, style, scope = undefined) {
  const kind = dice.weighted([
    [4, 'step'],
    [earlier.length > 0 ? 2 : 0, 'check'],
    [earlier.length > 0 ? 4 + 8 * style.people : scope ? 0.5 : 0, 'approval'],
    [earlier.length > 0 || scope ? style.waits : 0, 'wait'],
    [
      earlier.length > 0 && !scope ? style.scopes / (1 + 3 * earlier.filter(({ members }) => members).length) : 0,
      'each',
    ],
  ]);
  const parents = dice.weighted([
    [5, earlier.slice(-1)],
    [4, dice.some(earlier)],
    [style.width, earlier.slice(0, 1)],
    [kind === 'step' ? 1 : 0, []],
  ]);
  const upstream = [
    ...new Set([...(scope?.upstream ?? []), ...parents.flatMap((parent) => [...parent.upstream, parent])]),
  ];
  const label = `${scope ? `${scope.label}-` : ''}${kind}${earlier.length}`;
  const node = { kind, label, upstream, scope };
  node.options = {
    needs: labelsOf(parents),
    tags: earlier.length < 2 && (!scope || dice.chance(0.3)) ? ['early'] : undefined,
    ...(kind !== 'approval' && { when: dice.maybe(0.12, randomCondition(dice, node)) }),
    ...OPTIONS[kind](dice, node, style, earlier.length),
  };
  return node;
}

const OPTIONS = {
  step: (dice, node, style, position) => ({ ...attemptOptions(dice), ...stepOptions(dice, node, style, position) }),
  check: (dice, node, style) => {
    const gate = gateOptions(dice, node, style);
    const approvers = gate.onExhausted === 'ask' ? dice.maybe(style.people, listedOrRead(dice, node)) : undefined;
    return { ...attemptOptions(dice), ...gate, approvers };
  },
  approval: (dice, node, style) => ({ ...gateOptions(dice, node, style), ...approvalOptions(dice, node, style) }),
  wait: waitOptions,
  each: eachOptions,
};

/** A step that makes a list, a scope over it, and a gate that picks from it. Left to chance, a pick takes a hundred seeds. */
export function randomReview(dice, style) {
  const plan = {
    kind: 'step',
    label: 'step0',
    upstream: [],
    options: { output: withList, undo: dice.maybe(style.undos, true) },
  };
  const scope = { kind: 'each', label: 'each1', upstream: [plan] };
  scope.options = { needs: [plan.label], ...eachOptions(dice, scope, style) };
  const kind = dice.pick(['approval', 'approval', 'check']);
  const gate = { kind, label: `${kind}2`, upstream: [plan, scope] };
  const steps = scope.members.filter((node) => node.kind === 'step' && !node.options.irreversible);
  if (style.isTight) for (const { options } of steps) options.maxKickbacks = 1;
  gate.options = {
    ...(kind === 'approval' && approvalOptions(dice, gate, style)),
    needs: [scope.label],
    target: labelsOf(dice.shuffled([plan, ...dice.some(steps)])),
    maxKickbacks: 2 + dice.below(3),
    onExhausted: dice.pick(['ask', 'decline', undefined]),
  };
  return [plan, scope, gate];
}

export function randomFinallyStep(dice, nodes, position) {
  const node = { kind: 'step', label: `last${position}`, upstream: nodes };
  const on = dice.maybe(0.6, dice.some(['passed', 'declined', 'cancelled', 'failed']));
  const effect = dice.chance(0.15) ? { irreversible: true } : attemptOptions(dice);
  return {
    ...node,
    options: { on, output: dice.maybe(0.3, plain), when: dice.maybe(0.15, randomCondition(dice, node)), ...effect },
  };
}

function attemptOptions(dice) {
  return { retries: dice.maybe(0.3, 1 + dice.below(2)), timeout: dice.maybe(0.2, '500ms') };
}

function stepOptions(dice, node, style, position) {
  const { scope } = node;
  const output = dice.weighted([
    [6, plain],
    [2, withFile],
    [1, undefined],
    [scope ? 0 : (style.scopes + style.waits) * (position === 0 ? 4 : 1), withList],
  ]);
  if (position > 0 && dice.chance(scope ? 0.15 : 0.3))
    return { output, irreversible: true, retries: undefined, timeout: dice.maybe(0.5, '500ms') };
  const suspend = {
    question: 'Which?',
    value: z.string(),
    approvers: dice.chance(style.people) ? listedOrRead(dice, node) : dice.maybe(0.3, randomApprovers(dice)),
    remind: dice.maybe(style.people / 2, '700ms'),
    timeout: dice.maybe(0.3, '1s'),
  };
  return {
    output,
    undo: dice.maybe(style.undos, true),
    suspend: dice.maybe(0.15, suspend),
    maxKickbacks: dice.maybe(0.25, 1 + dice.below(3)),
  };
}

function gateOptions(dice, { upstream, scope }, { declines }) {
  const reachable = scope ? upstream.filter((node) => node.scope) : upstream.flatMap((node) => node.members ?? node);
  const steps = reachable.filter(({ kind, options }) => kind === 'step' && !options.irreversible);
  if (steps.length === 0 || dice.chance(0.08 + declines / (scope ? 2 : 5)))
    return { final: dice.chance(scope ? Math.max(declines, 0.7) : declines) ? 'decline' : true };
  return {
    target: labelsOf(dice.shuffled(dice.some(steps))),
    maxKickbacks: 1 + dice.below(3),
    onExhausted: dice.chance(declines) ? 'decline' : dice.maybe(0.4, 'ask'),
  };
}

export function approvalOptions(dice, node, style) {
  const { upstream } = node;
  const quorum = dice.maybe(0.3, 2);
  const approvers = dice.maybe(0.5, randomApprovers(dice));
  const timeout = dice.maybe(0.35, dice.pick(['1s', '3s', '60d']));
  const about = someOrNone(
    dice,
    0.6,
    upstream.filter(({ options, members }) => options.output || members),
  );
  return {
    question: 'Good?',
    quorum,
    approvers,
    timeout,
    about,
    form: quorum ? undefined : dice.maybe(0.25, form),
    waiveWhen: dice.maybe(0.2, randomCondition(dice, node)),
    excludeStarter: dice.maybe(0.25, true),
    distinctFrom: someOrNone(
      dice,
      0.4,
      upstream.filter(({ kind }) => kind === 'approval'),
    ),
    onTimeout: timeout && dice.maybe(0.5, 'refuse'),
    escalate: approvers && dice.maybe(0.4, { after: '500ms', to: randomApprovers(dice) }),
    keepIfUnchanged: about && dice.maybe(0.7, true),
    ...(dice.chance(style.people) && peopleOptions(dice, node)),
  };
}

function peopleOptions(dice, node) {
  const approvers = listedOrRead(dice, node);
  const quorum = dice.pick([undefined, 2, approvers.from || !approvers.includes('@ops') ? 'all' : 2]);
  const hasForm = !quorum && dice.chance(0.6);
  return {
    approvers,
    quorum,
    form: hasForm ? form : undefined,
    prefill: hasForm ? { size: 'input.size' } : undefined,
    escalate: quorum === 'all' ? undefined : dice.maybe(0.25, { after: '500ms', to: randomApprovers(dice) }),
    delegable: dice.maybe(0.8, dice.some(['@legal', '@legal', '@ops', 'flo', 'ana'])),
    recall: dice.maybe(0.4, true),
    remind: dice.maybe(0.3, '700ms'),
  };
}

function listedOrRead(dice, { upstream }) {
  if (dice.chance(0.5)) return dice.shuffled([...PEOPLE, '@ops']).slice(dice.pick([2, 3]));
  const source = dice.pick(['input', 'input', ...labelsOf(upstream.filter(({ options }) => options.output))]);
  return { from: `${source}.reviewers`, within: dice.pick([['@ops', '@legal'], PEOPLE, ['@ops', 'ana', 'bo']]) };
}

/** A list as data has it: now and then missing or empty, with a group, a stranger, or one name in two spellings. */
export function randomReviewers(dice) {
  const names = [...dice.shuffled(PEOPLE).slice(2), dice.pick([...PEOPLE, ...OUTSIDERS, '@ops', '@legal'])];
  return dice.weighted([
    [10, { reviewers: names.map((name) => misspell(dice, name)) }],
    [1, { reviewers: [] }],
    [1, {}],
  ]);
}

function waitOptions(dice, { upstream, scope }) {
  const times = upstream.filter(({ options }) => options.output === withList).map(({ label }) => `${label}.at`);
  const stamps = upstream
    .filter((node) => node.options.output && node.scope === scope)
    .map(({ label }) => `${label}.stamp`);
  const key = dice.pick(scope ? [...stamps, 'item.id', 'item.size'] : [...stamps, ...stamps, undefined]);
  return dice.weighted([
    [2, { for: dice.pick(['200ms', '2s']) }],
    [2, { until: dice.pick([...times, 'input.at']) }],
    [6, { message: z.string(), key, timeout: dice.maybe(0.3, '1s') }],
  ]);
}

function eachOptions(dice, node, style) {
  node.members = [];
  for (let count = 1 + dice.below(4); count > 0; count--)
    node.members.push(randomNode(dice, node.members, style, node));
  const lists = node.upstream.filter(({ options }) => options.output === withList);
  const source = dice.weighted([
    [lists.length > 0 ? 8 : 0, { over: `${dice.pick(lists)?.label}.list`, maxItems: KEYS.length }],
    [1, { over: 'input.list', maxItems: KEYS.length }],
    [2, { over: randomList(dice) }],
  ]);
  return { ...source, key: 'id', concurrency: dice.maybe(0.5, 1 + dice.below(2)) };
}

/** Some of the keys, in any order. */
export function randomList(dice) {
  const keys = dice.shuffled(KEYS).slice(dice.pick([0, 1, 1, 2]));
  return keys.map((id) => ({ id, size: dice.pick([0, 1, 2, 2, 2]) }));
}

export function randomCondition(dice, { upstream, scope }) {
  const sources = ['input', ...(scope ? ['item'] : []), ...labelsOf(upstream.filter(({ options }) => options.output))];
  return dice.weighted([
    [8, { [`${dice.pick(sources)}.size`]: dice.pick([{ gt: 0 }, { lte: 1 }, { not: 1 }]) }],
    [1, { 'input.size': { exists: dice.chance(0.7) } }],
    [1, { 'input.flags': { contains: 'x' } }],
    [upstream.length > 0 ? 2 : 0, { [dice.pick(upstream)?.label]: { ran: dice.chance(0.7) } }],
  ]);
}

export const randomApprovers = (dice) => dice.some([...PEOPLE, '@ops']);
const labelsOf = (nodes) => nodes.map(({ label }) => label);
const someOrNone = (dice, probability, nodes) =>
  nodes.length > 0 ? dice.maybe(probability, labelsOf(dice.some(nodes))) : undefined;
