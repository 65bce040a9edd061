import { z } from 'zod';
import {
  approval,
  atMost,
  check,
  each,
  neverAfter,
  requireBefore,
  requireHumanBefore,
  step,
  tool,
  wait,
  workflow,
} from '../../../compiler/dsl/index.js';
import { build } from '../../support/build.js';
import { randomAgent, randomAgentEdit } from './agents.js';
import {
  list,
  PEOPLE,
  randomApprovers,
  randomCondition,
  randomFinallyStep,
  randomList,
  randomNode,
  randomReview,
  reviewers,
} from './nodes.js';

const input = z.object({
  size: z.int().optional(),
  tag: z.string(),
  flags: z.array(z.string()),
  list: list.optional(),
  at: z.string().optional(),
  reviewers,
});
const reworded = { description: 'The same, with a default', input: input.extend({ zone: z.string().default('eu') }) };
const BUILDERS = { step, check, approval, wait, each, tool };
const PLAIN = { scopes: 0, waits: 0, undos: 0, declines: 0, endings: 0, exclusive: 0, people: 0, agents: 0 };

/** Workflows of one kind, which find a fault in that part of the engine in far fewer seeds. */
export const FOCUSES = {
  gates: PLAIN,
  scopes: { ...PLAIN, scopes: 12, reviews: 1, declines: 0.2 },
  declines: { ...PLAIN, scopes: 12, reviews: 1, declines: 0.6, undos: 0.9 },
  budgets: { ...PLAIN, scopes: 12, reviews: 1, isTight: true },
  waits: { ...PLAIN, waits: 5 },
  callbacks: { ...PLAIN, scopes: 12, reviews: 1, waits: 20 },
  endings: { ...PLAIN, width: 0, undos: 0.9, declines: 0.4, endings: 0.6 },
  exclusive: { ...PLAIN, exclusive: 1 },
  people: { ...PLAIN, people: 1 },
  agents: { ...PLAIN, agents: 1, waits: 1, undos: 0.3, endings: 0.15 },
};

/**
 * A random workflow, a later version of it, and the first with another schema. Only the structural checks apply: what
 * the compiler would refuse for other reasons must be stopped at run time too.
 */
export function randomVersions(dice, focus = undefined) {
  // Each seed leans to a few features, since a workflow with a little of everything rarely gets far with any.
  const style = {
    width: dice.pick([0, 5, 20]),
    scopes: dice.pick([0, 12]),
    waits: dice.pick([0, 0, 4]),
    undos: dice.pick([0, 0.4, 0.9]),
    declines: dice.pick([0, 0.4]),
    reviews: 0.5,
    endings: 0.25,
    exclusive: 0.2,
    people: dice.pick([0, 0, 0.8]),
    agents: 0.2,
    ...FOCUSES[focus],
  };
  if (dice.chance(style.agents)) return agentVersions(dice, style);
  const nodes = style.scopes && dice.chance(style.reviews) ? randomReview(dice, style) : [];
  const count = 3 + dice.below(style.scopes ? 3 : 5);
  while (nodes.length < count) nodes.push(randomNode(dice, nodes, style));
  const last = [0, 1]
    .filter(() => dice.chance(style.endings))
    .map((position) => randomFinallyStep(dice, nodes, position));
  const all = [...nodes, ...last].flatMap((node) => [node, ...(node.members ?? [])]);
  const first = {
    nodes,
    last,
    rules: [0, 1, 2].filter(() => dice.chance(0.35)).map((index) => randomRule(dice, all, index)),
    maxKickbacks: dice.maybe(0.3, 1 + dice.below(4)),
    onFailure: dice.maybe(style.endings * 0.6, 'end'),
    exclusive: dice.maybe(style.exclusive, dice.pick([true, 'input.tag'])),
  };
  return [first, { ...first, ...randomEdit(dice, first, all, style) }, { ...first, ...reworded }].map(compile);
}

function agentVersions(dice, style) {
  const nodes = randomAgent(dice, style);
  const first = {
    nodes,
    last: dice.chance(style.endings) ? [randomFinallyStep(dice, nodes, 0)] : [],
    rules: [requireHumanBefore('pay', { id: 'R0', mode: 'suspend', when: { 'item.size': { gt: 1 } } })],
    onFailure: dice.maybe(style.endings * 0.6, 'end'),
    exclusive: dice.maybe(style.exclusive, true),
  };
  const edits = new Map([randomAgentEdit(dice, nodes, style)]);
  return [first, { ...first, edits }, { ...first, ...reworded }].map(compile);
}

function compile({ nodes, last, edits = new Map(), ...options }) {
  const declare = (node) => {
    const { members = node.members, tools = node.tools, ...changed } = edits.get(node) ?? {};
    const steps = members && { steps: members.map(declare) };
    return BUILDERS[node.kind](node.label, {
      ...node.options,
      ...changed,
      ...steps,
      ...(tools && { tools: tools.map(declare) }),
    });
  };
  const declaration = workflow('random', { input, steps: nodes.map(declare), finally: last.map(declare), ...options });
  return build(declaration, undefined, { unchecked: true });
}

function randomEdit(dice, { nodes, last, rules }, all, style) {
  const edit = (node, changes) => ({ edits: new Map([[node, changes]]) });
  const any = dice.pick(all);
  const scope = dice.pick(all.filter(({ members }) => members));
  const timed = dice.pick(all.filter(({ options }) => options.for || options.message));
  const undoable = dice.pick(
    nodes
      .flatMap((node) => node.members ?? node)
      .filter(({ kind, options }) => kind === 'step' && !options.irreversible),
  );
  const isLastRead = last.some(({ options }) => options.when);
  const isNamed = (node) => all.some(({ options }) => [options.target].flat().includes(node?.label));
  return dice.weighted([
    [2, () => ({ nodes: [...nodes, randomNode(dice, nodes, style)] })],
    [2, () => ({ rules: [...rules.slice(dice.below(2)), randomRule(dice, all, 3)] })],
    [
      4,
      () => edit(any, any.kind === 'approval' ? otherPeople(dice, any.options) : { when: randomCondition(dice, any) }),
    ],
    [isLastRead ? 0 : 1, () => ({ nodes: nodes.slice(0, -1), rules: [] })],
    [0.5, () => ({ last: [...last, randomFinallyStep(dice, nodes, 2)] })],
    [undoable ? 1 : 0, () => edit(undoable, { undo: !undoable.options.undo })],
    [timed ? 2 : 0, () => edit(timed, timed.options.for ? { for: '1s' } : { timeout: '2s' })],
    [scope ? 2 : 0, () => edit(scope, { members: [...scope.members, randomNode(dice, scope.members, style, scope)] })],
    [scope ? 2 : 0, () => edit(scope, { when: randomCondition(dice, scope) })],
    [
      scope?.members.length > 1 && !isNamed(scope.members.at(-1)) ? 2 : 0,
      () => ({ ...edit(scope, { members: scope.members.slice(0, -1) }), rules: [] }),
    ],
    [
      scope ? (Array.isArray(scope.options.over) ? 10 : 1) : 0,
      () => edit(scope, { over: randomList(dice), concurrency: 1 }),
    ],
  ])();
}

function otherPeople(dice, { approvers, delegable, quorum }) {
  if (delegable && dice.chance(0.4)) return { delegable: ['di'] };
  if (approvers?.from) return { approvers: { ...approvers, within: ['@ops'] } };
  return { approvers: quorum === 'all' ? ['bo', 'di'] : ['@ops', 'bo'] };
}

function randomRule(dice, nodes, index) {
  const guarded = dice.pick(nodes.filter(({ kind }) => kind === 'step' || kind === 'check'));
  const { label } = dice.pick(nodes.filter((node) => node !== guarded)) ?? guarded;
  const mode = dice.weighted([
    [6, 'suspend'],
    [2, 'warn'],
    [1, 'block'],
    [0.5, 'prove'],
  ]);
  const options = {
    id: `R${index}`,
    mode,
    when: dice.maybe(0.3, randomCondition(dice, guarded)),
    approvers: mode === 'suspend' ? dice.maybe(0.5, randomApprovers(dice)) : undefined,
  };
  const gate = dice.maybe(0.3, dice.pick(nodes.filter(({ kind }) => kind === 'approval'))?.label);
  return dice.pick([
    () => requireHumanBefore(guarded.label, { ...options, gate }),
    () => requireHumanBefore(dice.pick([guarded.label, { irreversible: true }]), strongOptions(dice, options)),
    () => requireBefore(dice.pick([label, label, { tag: 'early', every: dice.chance(0.7) }]), guarded.label, options),
    () => neverAfter(label, guarded.label, options),
    () => atMost(guarded.label, dice.pick([0, 1, 1, 2]), options),
  ])();
}

function strongOptions(dice, options) {
  const among = dice.maybe(0.6, randomApprovers(dice));
  const approvers = among && options.approvers ? dice.some(among) : options.approvers;
  const people = approvers ?? among ?? PEOPLE;
  const quorum = people.length > 1 || people.includes('@ops') ? dice.maybe(0.5, 2) : undefined;
  return { ...options, approvers, among, quorum, excludeStarter: dice.maybe(0.4, true) };
}
