import { z } from 'zod';

const LISTS = [['@fin'], ['@ops'], ['@fin', 'ana'], ['@fin', '@ops'], ['ana', 'bo']];
const LEVELS = ['low', 'mid', 'high'];

// Each edit changes a draft in place: `{ options, nodes: [{ kind, label, options }], rules: [{ kind, selectors, options }] }`.
// One that does not apply throws or changes nothing, and another is drawn.

const ofKind = ({ nodes }, ...kinds) => nodes.filter(({ kind }) => kinds.includes(kind));
const conditionOption = ({ kind }) => (kind === 'approval' ? 'waiveWhen' : 'when');
const conditional = ({ nodes }) => nodes.filter((node) => node.options[conditionOption(node)]);

function upstreamOf(draft, { options }) {
  const needs = draft.nodes.filter(({ label }) => options.needs.includes(label));
  return [...new Set(needs.flatMap((need) => [need, ...upstreamOf(draft, need)]))];
}

function comparison(draft, node, { pick }) {
  const source = pick([
    'input',
    ...upstreamOf(draft, node).flatMap(({ kind, label }) => (kind === 'step' ? label : [])),
  ]);
  if (source === 'input') return { 'input.amount': { [pick(['gt', 'gte', 'lt', 'lte'])]: pick([1, 2]) } };
  return { [`${source}.level`]: pick([pick(LEVELS), { not: pick(LEVELS) }]) };
}

/** Sets one option of a node of some kinds. */
const set = (kinds, option, choose) => (draft, dice) => {
  const node = dice.pick(ofKind(draft, ...kinds));
  node.options[option] = choose(dice, node, draft);
};
const setOfRule = (option, choose) => (draft, dice) => {
  const rule = dice.pick(draft.rules);
  rule.options[option] = choose(dice, rule, draft);
  if (rule.options.mode !== 'suspend') rule.options.approvers = undefined;
};
const insert = (kind, optionsOf) => (draft, dice) => {
  const earlier = dice.pick(draft.nodes);
  const later = dice.pick([undefined, ...draft.nodes.filter(({ options }) => options.needs.includes(earlier.label))]);
  draft.nodes.push({ kind, label: 'added', options: { needs: [earlier.label], ...optionsOf(dice) } });
  if (later) later.options.needs = later.options.needs.map((need) => (need === earlier.label ? 'added' : need));
};
const ANY = ['step', 'check', 'approval'];

/** These change nothing that a run can do, and must never be called weaker. */
export const COSMETIC = {
  reword(draft) {
    for (const { options } of [draft, ...draft.nodes, ...draft.rules]) options.description = 'In other words.';
    for (const { options } of ofKind(draft, 'approval')) options.question = 'Really?';
  },
  reorder(draft) {
    draft.nodes.reverse();
    draft.rules.reverse();
    for (const { options } of [...draft.nodes, ...draft.rules]) {
      for (const name of ['needs', 'approvers', 'among', 'when', 'waiveWhen']) {
        if (Array.isArray(options[name])) options[name] = options[name].toReversed();
      }
    }
  },
  'spell out defaults'({ nodes }) {
    const usual = {
      step: { retries: 0, irreversible: false, tags: [] },
      check: { retries: 0, tags: [] },
      approval: { quorum: 1, approvers: 'anyone', excludeStarter: false, keepIfUnchanged: false, tags: [] },
    };
    for (const { kind, options } of nodes) for (const name in usual[kind]) options[name] ??= usual[kind][name];
  },
};

/** What these do, only the runs can tell. */
export const SUBSTANTIAL = {
  approvers: set(['approval'], 'approvers', ({ pick }) => pick([...LISTS, 'anyone', 'starter'])),
  quorum: set(['approval'], 'quorum', (_, { options }) => (options.quorum === 2 ? 1 : 2)),
  excludeStarter: set(['approval'], 'excludeStarter', (_, { options }) => !options.excludeStarter),
  distinctFrom: set(['approval'], 'distinctFrom', ({ pick }, node, draft) =>
    node.options.distinctFrom ? undefined : [pick(upstreamOf(draft, node)).label],
  ),
  escalate: set(['approval'], 'escalate', ({ pick }) => pick([undefined, { after: '1s', to: pick(LISTS) }])),
  about: set(['approval'], 'about', ({ pick }, node, draft) => {
    const names = ['input', ...upstreamOf(draft, node).flatMap(({ kind, label }) => (kind === 'step' ? label : []))];
    return pick([undefined, pick(names), names]);
  }),
  keepIfUnchanged: set(['approval'], 'keepIfUnchanged', (_, { options }) => !options.keepIfUnchanged),
  onExhausted: set(['check', 'approval'], 'onExhausted', (_, { options }) =>
    options.onExhausted === 'ask' ? 'fail' : 'ask',
  ),
  maxKickbacks: set(['check', 'approval'], 'maxKickbacks', ({ pick }) => pick([1, 2])),
  target: set(['check', 'approval'], 'target', ({ pick }, node, draft) => pick(upstreamOf(draft, node)).label),
  retries: set(['step', 'check'], 'retries', () => 2),
  timeout: set(ANY, 'timeout', () => '1d'),
  'add a need': set(ANY, 'needs', ({ pick }, { options }, { nodes }) => [...options.needs, pick(nodes).label]),
  'drop a need': set(ANY, 'needs', (_, { options }) => options.needs.slice(1)),
  'go round a need': set(ANY, 'needs', ({ pick }, { options }, { nodes }) => {
    const need = pick(nodes.filter(({ label }) => options.needs.includes(label)));
    return [...options.needs.filter((label) => label !== need.label), ...need.options.needs];
  }),
  'set a condition'(draft, dice) {
    const node = dice.pick(draft.nodes);
    node.options[conditionOption(node)] = comparison(draft, node, dice);
  },
  'drop a condition'(draft, { pick }) {
    const node = pick(conditional(draft));
    node.options[conditionOption(node)] = undefined;
  },
  'extend a condition'(draft, dice) {
    const node = dice.pick(conditional(draft));
    const [clauses, more] = [[node.options[conditionOption(node)]].flat(), comparison(draft, node, dice)];
    node.options[conditionOption(node)] = dice.pick([
      [...clauses, more],
      clauses.map((each) => ({ ...more, ...each })),
    ]);
  },
  'add a step': insert('step', ({ pick }) =>
    pick([{}, { irreversible: true }, { output: z.object({ level: z.enum(LEVELS) }) }]),
  ),
  'add a check': insert('check', () => ({ final: true })),
  'add an approval': insert('approval', ({ pick }) => ({ question: 'Too?', final: true, approvers: pick(LISTS) })),
  'remove a node'(draft, { pick }) {
    const gone = pick(draft.nodes);
    draft.nodes = draft.nodes.filter((node) => node !== gone);
    for (const { options } of draft.nodes) {
      options.needs = options.needs.flatMap((need) => (need === gone.label ? gone.options.needs : need));
    }
  },
  rename(draft, { pick }) {
    const { label } = pick(draft.nodes);
    const relabel = (value) => value && JSON.parse(JSON.stringify(value).replaceAll(`"${label}`, '"renamed'));
    for (const each of [...draft.nodes, ...draft.rules]) {
      const { output, ...options } = each.options;
      Object.assign(each, relabel({ ...each, options }));
      if (output) each.options.output = output;
    }
    draft.renamed = label;
  },
  input({ options }, { pick }) {
    const amount = pick([z.number().optional(), z.number().default(0), z.number().default(3), z.number().min(1)]);
    options.input = z.object({ amount });
  },
  output: set(['step'], 'output', ({ pick }) => {
    const level = z.enum(LEVELS);
    const levels = [level.optional(), level.default('low'), z.enum([...LEVELS, 'extra']), z.enum(['low', 'mid'])];
    return z.object({ level: pick(levels) });
  }),
  'mark a step irreversible': set(['step'], 'irreversible', () => true),
  'add a rule'(draft, { pick }) {
    const selectors = [pick(ofKind(draft, 'step')).label];
    draft.rules.push({
      kind: 'requireHumanBefore',
      selectors,
      options: { id: 'added', mode: pick(['block', 'warn']) },
    });
  },
  'make a rule block': setOfRule('mode', () => 'block'),
  "drop a rule's condition": setOfRule('when', () => undefined),
};

/** These can make a rule or a mark cover less, which is weaker even if no run shows it yet. So they are never harmless. */
export const LOOSENING = {
  'remove a rule': (draft) => void draft.rules.pop(),
  mode: setOfRule('mode', ({ pick }) => pick(['warn', 'suspend'])),
  "a rule's approvers": setOfRule('approvers', ({ pick }) => pick(LISTS)),
  "a rule's condition": setOfRule('when', (dice, _, draft) => comparison(draft, draft.nodes.at(-1), dice)),
  "a rule's strength"({ rules }, { pick }) {
    pick(rules).options[pick(['quorum', 'among', 'excludeStarter', 'gate'])] = undefined;
  },
  tags: set(ANY, 'tags', (_, { options }) => (options.tags ? undefined : ['marked'])),
  'unmark a step': set(['step'], 'irreversible', () => false),
};
