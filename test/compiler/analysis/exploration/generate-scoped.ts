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
} from '../../../../compiler/dsl/index.js';
import { Dice } from '../../../runtime/simulation/dice.js';

/**
 * The kinds of random workflow that have waits, declines, undos and `finally` steps. `scoped` has a list of 0 to 3
 * items, with gates inside it and after it on shared budgets. `scopedRules` adds rules to that. `ending` has no list,
 * and more nodes, conditions and rules. `tools` has a step with a tool of 1 or 2 calls in place of the list, with
 * gates after it and beside it. `toolRules` adds rules to that, and sometimes a second tool.
 */
export const SCOPED_FAMILIES = {
  scoped: { hasList: true, after: [1, 2], conditions: 0.2, irreversible: 0.2, shared: 0.6, rules: 0 },
  scopedRules: { hasList: true, after: [1, 2], conditions: 0.25, irreversible: 0, shared: 0, rules: 8 },
  ending: { hasList: false, after: [3, 5], conditions: 0.45, irreversible: 0, shared: 0, rules: 8 },
  tools: { hasTools: true, after: [1, 2], conditions: 0.3, irreversible: 0.1, shared: 0.5, rules: 0 },
  toolRules: { hasTools: true, after: [1, 2], conditions: 0.4, irreversible: 0, shared: 0, rules: 8 },
};

const BUILDERS = { step, check, approval, wait, each, tool };
const LEVELS = ['low', 'high'];
const level = z.enum(LEVELS);

/** As `generate`. An output's `id` is new in each item and round, as the key of a message must be. */
export function generateScoped(familyName, seed) {
  const family = SCOPED_FAMILIES[familyName];
  const dice = new Dice(seed);
  const between = (least, most) => least + dice.below(most - least + 1);
  const sometimes = (probability, make) => (dice.chance(probability) ? make() : undefined);
  const workflowBudget = sometimes(family.shared, () => between(1, 3));
  const nodes = [];
  const read = new Set();

  const visibleFrom = ({ upstream, scope }) => upstream.filter((node) => !node.scope || node.scope === scope);
  const condition = (reader) => {
    const visible = visibleFrom(reader);
    const skippable = visible.filter(({ kind, options }) => kind === 'each' || options.when || options.waiveWhen);
    const steps = visible.filter(({ kind }) => kind === 'step');
    const [key, test] = dice.pick([
      ['input.tags', { contains: dice.pick(['x', 'y']) }],
      ['input.note', { exists: dice.chance(0.5) }],
      ...Array(reader.scope ? 3 : 0).fill(['item.level', dice.pick(LEVELS)]),
      ...steps.slice(-1).map(({ label }) => [`${label}.level`, dice.pick(LEVELS)]),
      ...[...skippable, ...skippable].map(({ label }) => [label, { ran: dice.chance(0.6) }]),
    ]);
    read.add(key);
    return { [key]: test };
  };

  const place = (kind, scope) => {
    const beside = nodes.filter((node) => node.scope === scope?.label);
    const needs = beside.filter((_, at) => dice.chance(at === beside.length - 1 ? 0.85 : 0.2));
    if (!scope && needs.at(-1)?.tools && needs.at(-1).upstream.length > 0 && dice.chance(0.5))
      needs.splice(0, needs.length, ...beside.slice(0, -1));
    const before = needs.flatMap((need) => [need, ...need.upstream, ...(need.members ?? [])]);
    const upstream = [...new Set([...(scope?.upstream ?? []), ...before])];
    const options = { needs: needs.map(({ label }) => label), tags: sometimes(0.4, () => ['marked']) };
    return { kind, scope: scope?.label, upstream, options };
  };
  const keep = (node) => {
    node.label = `${node.kind}${nodes.length}`;
    node.options[node.kind === 'approval' ? 'waiveWhen' : 'when'] = sometimes(family.conditions, () => condition(node));
    nodes.push(node);
    return node;
  };
  const output = z.object({ id: z.string(), level });

  const addNode = (scope, role) => {
    const node = place('step', scope);
    const { options, upstream } = node;
    const steps = upstream.filter(
      (other) => other.kind === 'step' && (scope ? other.scope === scope.label : !(family.hasTools && other.scope)),
    );
    if (role === 'ask' || (!role && dice.chance(steps.length > 0 ? 0.7 : 0.1))) {
      node.kind = role ? 'approval' : dice.pick(['check', 'approval']);
      if (node.kind === 'approval') options.question = 'Go on?';
      if (steps.length === 0 || dice.chance(0.15)) options.final = dice.pick(['decline', 'decline', true]);
      else {
        const targets = [...new Set([dice.pick(steps), ...(dice.chance(0.4) ? [steps[0]] : [])])];
        const isCovered = workflowBudget || targets.every((target) => target.options.maxKickbacks);
        options.target = targets.map(({ label }) => label);
        options.maxKickbacks = sometimes(isCovered ? 0.6 : 1, () => 1);
        options.onExhausted = sometimes(0.25, () => dice.pick(['fail', 'decline', 'decline', 'ask']));
      }
    } else if (!role && dice.chance(0.25)) {
      node.kind = 'wait';
      const givers = visibleFrom(node).filter((other) => other.kind === 'step' && !other.options.when);
      const keys = [undefined, ...(scope ? ['item.id'] : []), ...givers.map(({ label }) => `${label}.id`)];
      const key = family.rules > 0 ? undefined : dice.pick(keys);
      Object.assign(options, family.rules > 0 || dice.chance(0.2) ? { for: '1s' } : { message: z.null(), key });
    } else {
      options.output = output;
      options.irreversible = role === 'pay' || sometimes(family.irreversible, () => true);
      options.undo = sometimes(options.irreversible ? 0 : 0.2, () => true);
      options.maxKickbacks = sometimes(family.shared / 1.5, () => between(1, 2));
    }
    return keep(node);
  };

  const maxItems = dice.pick([1, 2, 2, 2, 3]);
  const minItems = dice.pick([0, 1, 1]);
  const list = z.array(z.object({ id: z.string(), level })).min(minItems);
  const from = family.hasList ? dice.pick(['input', 'input', 'plan', 'in place']) : undefined;
  const itemsOf = (levels, round = '') => levels.map((each, at) => ({ id: `${'abc'[at]}${round}`, level: each }));
  if (from === 'plan')
    nodes.push({ kind: 'step', label: 'plan', upstream: [], options: { output: output.extend({ list }) } });
  else if (dice.chance(family.hasTools ? 0.7 : 0.5)) addNode(undefined, family.hasTools && 'work');
  if (family.hasTools) {
    if (family.rules > 0 && dice.chance(0.4)) addNode(undefined, 'ask');
    const caller = addNode(undefined, 'work');
    Object.assign(caller.options, { irreversible: undefined, undo: undefined });
    Object.assign(caller, { tools: [], members: [] });
    const roles = dice.pick([
      ['ask', 'pay'],
      ['ask', 'pay'],
      ['ask', 'pay', undefined],
      ['pay', 'work'],
      ['work', undefined],
    ]);
    for (const inside of family.rules > 0 && dice.chance(0.2) ? [roles, ['work']] : [roles]) {
      const maxCalls = inside === roles ? dice.pick([1, 2, 2, 2]) : 1;
      const options = { input: output, maxCalls };
      const scope = { kind: 'tool', label: `tool${nodes.length}`, upstream: caller.upstream, options };
      scope.members = inside.map((role) => addNode(scope, role));
      // The usual way to write a tool: a person is asked unless the call is a small one.
      if (inside[0] === 'ask' && dice.chance(0.6)) {
        scope.members[0].options.waiveWhen = { 'item.level': 'low' };
        read.add('item.level');
      }
      caller.tools.push(scope);
      caller.members.push(...scope.members);
    }
  }
  if (from) {
    const scope = place('each');
    if (from === 'plan') Object.assign(scope, { upstream: [...nodes], options: { needs: ['plan'] } });
    const written = itemsOf(Array.from({ length: maxItems }, (_, at) => LEVELS[at % 2]));
    const over =
      from === 'in place' && maxItems > 1
        ? { over: written }
        : { over: `${from === 'plan' ? from : 'input'}.list`, maxItems };
    Object.assign(scope.options, over, { key: 'id', concurrency: sometimes(0.3, () => 1) });
    keep(scope).members = [];
    for (let left = dice.pick(maxItems === 3 ? [1, 2] : [1, 2, 2, 3]); left > 0; left--)
      scope.members.push(addNode(scope));
  }
  for (let left = between(...family.after); left > 0; left--) addNode();

  const on = dice.pick([['passed'], ['passed'], ['declined', 'failed'], undefined]);
  const last = { kind: 'step', label: 'last', upstream: [...nodes], options: { on } };
  const guardable = [...nodes.filter(({ kind }) => kind === 'step' || kind === 'check'), last];
  const hasFinally = guardable.length === 1 || dice.chance(0.4);
  if (!hasFinally) guardable.pop();
  const isMarked = nodes.some(({ options }) => options.tags);
  const rules = Array.from({ length: family.rules }, (_, at) => {
    const paying = at === 0 && family.hasTools && guardable.find(({ scope, options }) => scope && options.irreversible);
    const guarded = paying || dice.pick([dice.pick(guardable), guardable.at(-1)]);
    const options = { id: `rule${at}`, mode: 'warn', when: sometimes(0.4, () => condition(guarded)) };
    const earlier = dice.pick(guarded.upstream.length > 0 ? guarded.upstream : nodes).label;
    const all = at === 1 && isMarked ? { tag: 'marked', every: true } : earlier;
    return [
      () => (at === 0 ? requireHumanBefore(guarded.label, options) : requireBefore(earlier, guarded.label, options)),
      () => requireBefore(all, guarded.label, options),
      () => neverAfter(dice.pick(nodes).label, dice.pick(guardable).label, { ...options, when: undefined }),
      () => atMost(guarded.label, between(1, guarded.scope ? 5 : 2), options),
    ][at % 4]();
  });

  const declare = ({ kind, label, options, members, tools }) => {
    if (tools) return step(label, { ...options, tools: tools.map(declare) });
    return BUILDERS[kind](label, members ? { ...options, steps: members.map(declare) } : options);
  };
  const declaration = workflow('random', {
    input: z.object({ tags: z.array(z.string()), note: z.string().nullish(), list }),
    maxKickbacks: workflowBudget,
    steps: nodes.filter(({ scope }) => !scope).map(declare),
    finally: hasFinally ? [declare(last)] : undefined,
    rules,
  });

  // Items differ only in their level, so the order of a list with both does not matter.
  const lists = (round) =>
    Array.from({ length: maxItems + 1 - minItems }, (_, at) => at + minItems).flatMap((length) =>
      Array.from({ length: read.has('item.level') ? length + 1 : 1 }, (_, highs) =>
        itemsOf(
          Array.from({ length }, (_, at) => LEVELS[Number(at < highs)]),
          round,
        ),
      ),
    );
  const ifRead = (key, values) => (read.has(key) ? values : values.slice(0, 1));
  const usesInput = nodes.some(({ options }) => options.over === 'input.list');
  const valuesOf = (source, node) => {
    if (source === 'last') return [undefined];
    if (source.startsWith('tool'))
      return ifRead('item.level', LEVELS).map((level) => ({
        id: `${node.round} ${node.current.calls?.size ?? 0}`,
        level,
      }));
    if (source === 'input') {
      return ifRead('input.tags', [[], ['x'], ['y'], ['x', 'y']]).flatMap((tags) =>
        ifRead('input.note', [null, 'a note']).flatMap((note) =>
          (usesInput ? lists() : lists().slice(-1)).map((list) => ({ tags, note, list })),
        ),
      );
    }
    const plain = ifRead(`${source}.level`, LEVELS).map((level) => ({ id: `${node.id} ${node.round}`, level }));
    if (source !== 'plan') return plain;
    // A later list has the same keys, or all new ones.
    const later = node.round > 1 ? lists(node.round).filter(({ length }) => length > 0) : [];
    return plain.flatMap((value) => [...lists(), ...later].map((list) => ({ ...value, list })));
  };
  return { declaration, valuesOf, people: { dana: [] }, mostStates: family.hasTools ? 1000 : undefined };
}
