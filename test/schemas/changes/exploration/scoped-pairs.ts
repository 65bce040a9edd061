import fc from 'fast-check';
import { z } from 'zod';
import { approval, check, each, step, wait, workflow } from '../../../../compiler/dsl/index.js';
import { same } from '../../../../schemas/values/json.js';
import { build, diagnose } from '../../../support/build.js';
import { COSMETIC } from './edits.js';

// Random workflows around one scope, with waits, declines, undos and `finally` steps, and random edits of those.
// A draft is `{ options, scope, nodes: [{ kind, label, place, options }], rules: [] }`.

export const ITEMS = { small: { id: 's', size: 0 }, large: { id: 'l', size: 3 }, other: { id: 'o', size: 0 } };

const BUILDERS = { step, check, approval, wait };
const PLACES = ['before', 'inside', 'after', 'finally'];
const OVERS = ['input.list', 'input.list', 'input.others', [ITEMS.small], [ITEMS.small, ITEMS.large], [ITEMS.large]];
const ENDINGS = [['passed'], ['declined'], ['failed'], ['declined', 'failed'], undefined];
const item = z.object({ id: z.string(), size: z.number() });
const input = (least) =>
  z.object({
    amount: z.number(),
    code: z.string().optional(),
    flags: z.array(z.string()),
    list: z.array(item).min(least),
    others: z.array(item),
  });
const WAITS = [{ for: '1m' }, { for: '1h' }, { message: z.object({ status: z.string() }) }];

const conditionOption = ({ kind }) => (kind === 'approval' ? 'waiveWhen' : 'when');
const ofKind = ({ nodes }, ...kinds) => nodes.filter(({ kind }) => kinds.includes(kind));

function condition({ nodes }, { label, place }, { pick }) {
  const bound = { [pick(['gt', 'lte'])]: 1 };
  const earlier = nodes.filter((node) => node.label !== label && PLACES.indexOf(node.place) <= PLACES.indexOf(place));
  return pick([
    { 'input.amount': bound },
    { [place === 'inside' ? 'item.size' : 'input.amount']: bound },
    { [place === 'inside' ? 'item.size' : 'input.amount']: bound },
    { 'input.flags': { contains: pick(['x', 'y']) } },
    { 'input.code': { exists: pick([true, false]) } },
    { [earlier.length > 0 ? pick(earlier).label : 'all']: { ran: pick([true, false]) } },
  ]);
}

function addNode(draft, dice, place) {
  const { pick } = dice;
  const kind = place === 'finally' ? 'step' : pick(['step', 'step', 'check', 'approval', 'approval', 'wait']);
  const output = z.object({ text: z.string() });
  const options = {
    step: () =>
      place === 'finally'
        ? { on: pick(ENDINGS), irreversible: pick([true, false]) }
        : pick([{ output }, { output, undo: true }, { irreversible: true }]),
    check: () => ({ final: pick([true, 'decline']) }),
    approval: () => ({ question: 'Go on?', final: pick([true, 'decline']) }),
    wait: () => ({ ...pick(place === 'inside' ? WAITS.slice(0, 2) : WAITS) }),
  }[kind]();
  const node = { kind, label: `${kind}${draft.count++}`, place, options };
  if (pick([true, false, false, false])) options[conditionOption(node)] = condition(draft, node, dice);
  return node;
}

const set = (kinds, option, choose) => (draft, dice) => {
  const node = dice.pick(ofKind(draft, ...kinds));
  node.options[option] = choose(dice, node, draft);
};

const EDITS = {
  reword: COSMETIC.reword,
  'spell out defaults': (draft) =>
    COSMETIC['spell out defaults']({ nodes: ofKind(draft, 'step', 'check', 'approval') }),
  over: ({ scope }, { pick }) => Object.assign(scope, { over: pick(OVERS) }),
  key: ({ scope }) => Object.assign(scope, { key: scope.key === 'id' ? 'size' : 'id' }),
  concurrency: ({ scope }) => Object.assign(scope, { concurrency: 1 }),
  'the least of a list': ({ options }, { pick }) => Object.assign(options, { input: input(pick([0, 1])) }),
  "the scope's condition"(draft, dice) {
    draft.scope.when = draft.scope.when ? undefined : condition(draft, { place: 'before' }, dice);
  },
  "the scope's needs": ({ scope }) => Object.assign(scope, { needs: scope.needs ? undefined : [] }),
  'move a node'({ nodes }, { pick }) {
    const node = pick(nodes);
    node.place = pick(PLACES);
    if (node.place !== 'finally') node.options.on = undefined;
  },
  'add a node'(draft, dice) {
    draft.nodes.splice(dice.pick([...draft.nodes.keys()]), 0, addNode(draft, dice, dice.pick(PLACES)));
  },
  'remove a node': ({ nodes }, { pick }) => nodes.splice(pick([...nodes.keys()]), 1),
  'set a condition'(draft, dice) {
    const node = dice.pick(draft.nodes);
    node.options[conditionOption(node)] = condition(draft, node, dice);
  },
  'drop a condition'({ nodes }, { pick }) {
    const node = pick(nodes.filter((each) => each.options[conditionOption(each)]));
    node.options[conditionOption(node)] = undefined;
  },
  needs: set(['step', 'check', 'approval', 'wait'], 'needs', (_, { options }) => (options.needs ? undefined : [])),
  final: set(['check', 'approval'], 'final', (_, { options }) => (options.final === true ? 'decline' : true)),
  'send a no back'(draft, { pick }) {
    const gate = pick(ofKind(draft, 'check', 'approval'));
    const target = pick(ofKind(draft, 'step')).label;
    Object.assign(gate.options, { final: undefined, target, maxKickbacks: 1, onExhausted: pick(['fail', 'decline']) });
  },
  'what is awaited'(draft, { pick }) {
    Object.assign(pick(ofKind(draft, 'wait')).options, { for: undefined, message: undefined }, pick(WAITS));
  },
  'give a step an undo': set(['step'], 'undo', () => true),
  'unmark a step': set(['step'], 'undo', () => false),
  'mark a step irreversible': set(['step'], 'irreversible', () => true),
  on: set(['step'], 'on', ({ pick }) => pick(ENDINGS)),
};

/** As `generatePair`. The first edit makes the old version, so that what only edits can add can be taken away too. */
export function generateScopedPair(seed) {
  const draws = fc.sample(fc.noBias(fc.nat(9999)), { seed, numRuns: 2000 });
  const dice = { pick: (items) => items[draws.pop() % items.length] };
  for (let tries = 0; tries < 10; tries++) {
    const scope = { over: dice.pick(OVERS), key: 'id' };
    const draft = { options: { input: input(dice.pick([0, 1])) }, scope, nodes: [], rules: [], count: 0 };
    const counts = { before: [0, 1, 1, 2], inside: [1, 2, 2], after: [0, 1, 1, 2], finally: [0, 0, 1] };
    for (const place of PLACES) {
      for (let left = dice.pick(counts[place]); left > 0; left--) draft.nodes.push(addNode(draft, dice, place));
    }
    const before = editOnce(draft, dice);
    const after = before && editOnce(before.draft, dice);
    if (after) return { before: before.workflow, after: after.workflow, edit: after.name, compiles: true };
  }
  return undefined;
}

function editOnce(original, dice) {
  const before = compile(original);
  for (let tries = 0; before && tries < 20; tries++) {
    const [name, edit] = dice.pick(Object.entries(EDITS));
    const copy = (each) => ({ ...each, options: { ...each.options } });
    const draft = { ...copy(original), scope: { ...original.scope }, nodes: original.nodes.map(copy) };
    try {
      edit(draft, dice);
    } catch {
      continue;
    }
    const workflow = compile(draft);
    if (workflow && !same(workflow.manifest, before.manifest)) return { name, draft, workflow };
  }
  return undefined;
}

function compile({ options, scope, nodes }) {
  const at = (where) =>
    nodes.filter(({ place }) => place === where).map(({ kind, label, options }) => BUILDERS[kind](label, options));
  const maxItems = typeof scope.over === 'string' ? 3 : undefined;
  const steps = [...at('before'), each('all', { ...scope, maxItems, steps: at('inside') }), ...at('after')];
  const declaration = workflow('random', { ...options, steps, finally: at('finally') });
  return diagnose(declaration).some(({ severity }) => severity === 'error') ? undefined : build(declaration);
}
