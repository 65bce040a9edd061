import { z } from 'zod';
import {
  approval,
  artifact,
  atMost,
  check,
  neverAfter,
  requireBefore,
  requireHumanBefore,
  step,
  workflow,
} from '../../../compiler/dsl/index.js';
import { build } from '../../support/build.js';

export const PEOPLE = ['ana', 'bo', 'cy', 'di'];
export const groupsOf = (name) => (/^\s*(cy|di|temp)/i.test(name) ? ['ops'] : []);

const input = z.object({ size: z.int().optional() });
const plain = z.object({ size: z.int(), stamp: z.string() });
const withFile = plain.extend({ file: artifact() });
const form = z.object({ size: z.int().min(0) });
const reworded = { description: 'The same, with a default', input: input.extend({ zone: z.string().default('eu') }) };
const BUILDERS = { step, check, approval };

/**
 * A random workflow, a later version of it, and the first with another schema. Only the structural checks apply: what the compiler would refuse for
 * other reasons must be stopped at run time too.
 */
export function randomVersions(dice) {
  const nodes = [];
  const count = 3 + dice.below(5);
  const width = dice.pick([0, 5, 20]);
  while (nodes.length < count) nodes.push(randomNode(dice, nodes, width));
  const rules = [0, 1, 2].filter(() => dice.chance(0.35)).map((index) => randomRule(dice, nodes, index));
  const maxKickbacks = dice.maybe(0.3, 1 + dice.below(4));
  const compile = (steps, allRules, more = {}) => {
    const declared = steps.map(({ kind, label, options }) => BUILDERS[kind](label, options));
    return build(workflow('random', { input, steps: declared, rules: allRules, maxKickbacks, ...more }), undefined, {
      unchecked: true,
    });
  };

  const changed = dice.pick(nodes);
  const change =
    changed.kind === 'approval' ? { approvers: ['@ops', 'bo'] } : { when: randomCondition(dice, changed.upstream) };
  const later = dice.pick([
    () => compile([...nodes, randomNode(dice, nodes)], rules),
    () => compile(nodes, [...rules.slice(dice.below(2)), randomRule(dice, nodes, 3)]),
    () =>
      compile(
        nodes.map((node) => (node === changed ? { ...node, options: { ...node.options, ...change } } : node)),
        rules,
      ),
  ]);
  return [compile(nodes, rules), later(), compile(nodes, rules, reworded)];
}

/** The greater the width, the more nodes hang side by side from the first, where kickbacks catch them at work. */
function randomNode(dice, earlier, width = 0) {
  const kind =
    earlier.length === 0
      ? 'step'
      : dice.weighted([
          [4, 'step'],
          [2, 'check'],
          [4, 'approval'],
        ]);
  const parents = dice.weighted([
    [5, earlier.slice(-1)],
    [4, dice.some(earlier)],
    [width, earlier.slice(0, 1)],
    [kind === 'step' ? 1 : 0, []],
  ]);
  const upstream = [...new Set(parents.flatMap((parent) => [...parent.upstream, parent]))];
  const options = {
    needs: labelsOf(parents),
    tags: earlier.length < 2 ? ['early'] : undefined,
    ...(kind !== 'approval' && {
      when: dice.maybe(0.15, randomCondition(dice, upstream)),
      retries: dice.maybe(0.3, 1 + dice.below(2)),
      timeout: dice.maybe(0.2, '500ms'),
    }),
    ...(kind === 'step' ? stepOptions(dice, earlier.length) : gateOptions(dice, upstream)),
    ...(kind === 'approval' && approvalOptions(dice, upstream)),
  };
  return { kind, label: `${kind}${earlier.length}`, upstream, options };
}

function stepOptions(dice, position) {
  const output = dice.weighted([
    [6, plain],
    [2, withFile],
    [1, undefined],
  ]);
  if (position > 0 && dice.chance(0.3))
    return { output, irreversible: true, retries: undefined, timeout: dice.maybe(0.5, '500ms') };
  const suspend = {
    question: 'Which?',
    value: z.string(),
    approvers: dice.maybe(0.3, randomApprovers(dice)),
    timeout: dice.maybe(0.3, '1s'),
  };
  return { output, suspend: dice.maybe(0.2, suspend), maxKickbacks: dice.maybe(0.25, 1 + dice.below(3)) };
}

function gateOptions(dice, upstream) {
  const steps = upstream.filter(({ kind, options }) => kind === 'step' && !options.irreversible);
  if (steps.length === 0 || dice.chance(0.08)) return { final: true };
  return { target: labelsOf(dice.some(steps)), maxKickbacks: 1 + dice.below(3), onExhausted: dice.maybe(0.4, 'ask') };
}

function approvalOptions(dice, upstream) {
  const quorum = dice.maybe(0.3, 2);
  const approvers = dice.maybe(0.5, randomApprovers(dice));
  const timeout = dice.maybe(0.35, dice.pick(['1s', '3s', '60d']));
  const about = someOrNone(
    dice,
    0.6,
    upstream.filter(({ options }) => options.output),
  );
  return {
    question: 'Good?',
    quorum,
    approvers,
    timeout,
    about,
    form: quorum ? undefined : dice.maybe(0.25, form),
    waiveWhen: dice.maybe(0.2, randomCondition(dice, upstream)),
    excludeStarter: dice.maybe(0.25, true),
    distinctFrom: someOrNone(
      dice,
      0.4,
      upstream.filter(({ kind }) => kind === 'approval'),
    ),
    onTimeout: timeout && dice.maybe(0.5, 'refuse'),
    escalate: approvers && dice.maybe(0.4, { after: '500ms', to: randomApprovers(dice) }),
    keepIfUnchanged: about && dice.maybe(0.7, true),
  };
}

function randomRule(dice, nodes, index) {
  const guarded = dice.pick(nodes.filter(({ kind }) => kind !== 'approval'));
  const { label } = dice.pick(nodes.filter((node) => node !== guarded));
  const mode = dice.weighted([
    [6, 'suspend'],
    [2, 'warn'],
    [1, 'block'],
    [0.5, 'prove'],
  ]);
  const options = {
    id: `R${index}`,
    mode,
    when: dice.maybe(0.3, randomCondition(dice, guarded.upstream)),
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

function randomCondition(dice, upstream) {
  const source = dice.pick(['input', ...labelsOf(upstream.filter(({ options }) => options.output))]);
  return { [`${source}.size`]: dice.pick([{ gt: 0 }, { lte: 1 }, { not: 1 }]) };
}

const randomApprovers = (dice) => dice.some([...PEOPLE, '@ops']);
const labelsOf = (nodes) => nodes.map(({ label }) => label);
const someOrNone = (dice, probability, nodes) =>
  nodes.length > 0 ? dice.maybe(probability, labelsOf(dice.some(nodes))) : undefined;
