import { z } from 'zod';
import { approvalOptions, plain, randomNode } from './nodes.js';

// Workflows around one step with tools, as nodes in the form of `nodes.ts`.

const input = z.object({ id: z.string(), size: z.int() });
const SMALL = { 'item.size': { lte: 1 } };

/** A brief, perhaps a yes to it, an agent, and a gate that sends either back: after the agent, or while it is at work. */
export function randomAgent(dice, style) {
  const nodes = [];
  const add = (kind, label, parent, options) => {
    const upstream = parent ? [...parent.upstream, parent] : [];
    nodes.push({ kind, label, upstream, options: { needs: parent ? [parent.label] : [], ...options } });
    return nodes.at(-1);
  };
  const brief = add('step', 'brief', undefined, { output: plain, undo: dice.maybe(style.undos, true) });
  const lead =
    dice.chance(0.4) && add('approval', 'lead', brief, { question: 'Go?', target: 'brief', maxKickbacks: 3 });
  const agent = add('step', 'agent', lead || brief, {
    output: plain,
    retries: dice.maybe(0.5, 2),
    timeout: dice.maybe(0.15, '500ms'),
    undo: dice.maybe(style.undos / 2, true),
    suspend: dice.maybe(0.15, { question: 'Which?', value: z.string() }),
  });
  agent.tools = [refund(dice, agent, lead, style), ...(dice.chance(0.6) ? [lookup(dice, agent, style)] : [])];
  const gate = (target) => ({ question: 'Good?', target, maxKickbacks: 3, onExhausted: 'decline' });
  if (dice.chance(0.8)) add('approval', 'review', agent, gate(dice.shuffled(dice.some(['agent', 'brief']))));
  if (dice.chance(0.6)) add('approval', 'rival', brief, gate('brief'));
  return nodes;
}

function toolOf(dice, label, { upstream }) {
  return { kind: 'tool', label, upstream, members: [], options: { input, maxCalls: dice.pick([1, 3, 6, 6]) } };
}

/** Its payment follows a yes in the call, or a rule holds it for one. */
function refund(dice, agent, lead, style) {
  const scope = toolOf(dice, 'refund', agent);
  const add = (kind, label, optionsOf) => {
    const node = { kind, label, scope, upstream: [...scope.upstream, ...scope.members] };
    node.options = { needs: scope.members.slice(-1).map((earlier) => earlier.label), ...optionsOf(node) };
    scope.members.push(node);
  };
  const isQuoted = dice.chance(0.3);
  if (isQuoted) add('step', 'quote', () => ({ output: plain, undo: dice.maybe(style.undos, true) }));
  if (dice.chance(0.85))
    add('approval', 'allow', (node) => ({
      ...(dice.chance(0.25) && approvalOptions(dice, node, { people: 0 })),
      ...(dice.chance(0.4) && { about: ['brief'], keepIfUnchanged: true }),
      ...(isQuoted ? { target: 'quote', maxKickbacks: 1, onExhausted: 'decline' } : { final: 'decline' }),
      question: 'Pay?',
      waiveWhen: dice.maybe(0.7, SMALL),
    }));
  add('step', 'pay', () => ({ output: plain, irreversible: true, timeout: dice.maybe(0.15, '500ms') }));
  if (dice.chance(0.3)) add('step', 'tell', () => ({ output: plain }));
  if (dice.chance(0.4))
    add('approval', 'confirm', () => ({
      question: 'Paid?',
      final: 'decline',
      distinctFrom: lead ? 'lead' : undefined,
    }));
  return scope;
}

function lookup(dice, agent, style) {
  const scope = toolOf(dice, 'lookup', agent);
  for (let count = 1 + dice.below(3); count > 0; count--)
    scope.members.push(randomNode(dice, scope.members, { ...style, declines: 1, people: 0 }, scope));
  return scope;
}

/** A later version, as the changes to one node. */
export function randomAgentEdit(dice, nodes, style) {
  const agent = nodes.find(({ tools }) => tools);
  const scope = dice.pick(agent.tools);
  const gate = dice.pick(scope.members.filter(({ kind }) => kind === 'approval'));
  const more = () => randomNode(dice, scope.members, { ...style, declines: 1, people: 0 }, scope);
  return dice.weighted([
    [2, () => [scope, { maxCalls: dice.pick([2, 8]) }]],
    [2, () => [scope, { members: [...scope.members, more()] }]],
    [
      gate ? 3 : 0,
      () => [gate, dice.pick([{ approvers: ['@ops', 'bo'] }, { waiveWhen: { 'item.size': { lte: 0 } } }])],
    ],
    [agent.tools.length > 1 ? 1 : 0, () => [agent, { tools: agent.tools.slice(0, 1) }]],
    [2, () => [dice.pick([agent, nodes[0]]), { when: { 'input.tag': { exists: true } } }]],
  ])();
}
