import { expect, test } from 'vitest';
import { z } from 'zod';
import {
  approval,
  atMost,
  check,
  defineConfig,
  neverAfter,
  requireBefore,
  requireHumanBefore,
  step,
  workflow,
} from '../../../compiler/dsl/index.js';
import { manifestSchema } from '../../../schemas/manifest/manifest.js';
import { build } from '../../support/build.js';

function manifestWith({ name = 'flow', top = {}, work = {}, test = {}, gate = {}, rule = {}, reverse = false } = {}) {
  const steps = [
    step('plan', { needs: [], output: z.string() }),
    approval('first', { needs: ['plan'], question: 'Start?', final: true }),
    step('work', { needs: ['first', 'plan'], output: z.string(), tags: ['a', 'b'], ...work }),
    check('test', { needs: ['work'], target: 'work', maxKickbacks: 2, ...test }),
    approval('gate', {
      needs: ['test'],
      question: 'Fine?',
      target: ['work', 'plan'],
      maxKickbacks: 1,
      about: 'work',
      approvers: ['dana', 'sam'],
      timeout: '3d',
      ...gate,
    }),
    step('ship', { needs: ['gate'] }),
  ];
  const rules = [
    requireHumanBefore('ship', { mode: 'suspend', ...rule }),
    atMost('work', 2, { mode: 'warn' }),
    atMost('work', 2, { mode: 'block' }),
  ];
  const options = reverse ? { steps: steps.reverse(), rules: rules.reverse() } : { steps, rules };
  return build(workflow(name, { ...options, ...top }), undefined, { unchecked: true }).manifest;
}

const suspend = { question: 'Why?', value: z.string() };
const condition = { 'input.size': { gt: 1 } };

test('each change that could move a run differently has a fingerprint of its own', () => {
  const changes = [
    {},
    { name: 'other' },
    { top: { maxKickbacks: 9 } },
    ...[
      { needs: ['first'] },
      { tags: ['a'] },
      { when: condition },
      { retries: 1 },
      { timeout: '1s' },
      { maxKickbacks: 1 },
      { irreversible: true },
      { suspend },
      { suspend: { ...suspend, approvers: ['dana'] } },
      { suspend: { ...suspend, timeout: '1d' } },
    ].map((work) => ({ work })),
    ...[{ target: 'plan' }, { maxKickbacks: 3 }, { onExhausted: 'ask' }, { target: undefined, final: true }].map(
      (test) => ({ test }),
    ),
    ...[
      { target: ['plan', 'work'] },
      { about: 'input' },
      { waiveWhen: condition },
      { approvers: ['dana'] },
      { quorum: 2 },
      { excludeStarter: true },
      { distinctFrom: ['first'] },
      { timeout: '4d' },
      { onTimeout: 'refuse' },
      { escalate: { after: '1d', to: ['kim'] } },
      { escalate: { after: '2d', to: ['kim'] } },
      { escalate: { after: '2d', to: ['lee'] } },
      { keepIfUnchanged: true },
    ].map((gate) => ({ gate })),
    ...[{ id: 'R' }, { mode: 'block' }, { when: condition }, { approvers: ['dana'] }, { gate: 'gate' }].map((rule) => ({
      rule,
    })),
  ];
  expect(new Set(changes.map((change) => manifestWith(change).fingerprint)).size).toBe(changes.length);
});

test.each([
  { reverse: true },
  { top: { description: 'Words.', input: z.object({ size: z.number() }) } },
  { work: { description: 'Words.', output: z.number(), tags: ['b', 'a'], needs: ['plan', 'first'] } },
  { gate: { question: 'Really?', form: z.object({}), approvers: ['Sam ', 'dana'], timeout: '72h' } },
  { rule: { description: 'Words.' } },
])('wording, schemas and the order in the file leave the fingerprint alone (%#)', (change) => {
  expect(manifestWith(change).fingerprint).toBe(manifestWith().fingerprint);
});

test('a manifest has routes, budgets and milliseconds, and omits what is absent', () => {
  const manifest = manifestWith({
    top: { maxKickbacks: 9 },
    work: { maxKickbacks: 1 },
    gate: { maxKickbacks: 4, about: 'input' },
  });
  expect(manifestSchema.parse(manifest)).toStrictEqual(manifest);
  expect(manifest.routes).toEqual([
    { gate: 'test', target: 'work', maxKickbacks: 1 },
    { gate: 'gate', target: 'work', maxKickbacks: 1 },
    { gate: 'gate', target: 'plan', maxKickbacks: 4 },
  ]);
  expect(manifest.budgets).toEqual({ workflow: 9, gates: { test: 2, gate: 4 }, steps: { work: 1 } });
  expect(manifest.nodes[4]).toMatchObject({ timeoutMs: 259_200_000, about: ['input'] });
  expect(Object.keys(manifest.nodes[1])).toEqual(['kind', 'label', 'needs', 'maxRounds', 'targets', 'question']);
});

test("selectors become labels, and a config's rule appears only where it selects something", () => {
  const steps = [
    check('test', { final: true, tags: ['gate'] }),
    approval('ok', { question: 'Fine?', final: true, tags: ['gate', 'live'] }),
    step('eu', { tags: ['live'] }),
    step('us', { tags: ['live'] }),
  ];
  const rules = [requireHumanBefore({ tag: 'live' }, { gate: { tag: 'gate' } }), requireBefore({ tag: 'gate' }, 'us')];
  const config = defineConfig({ rules: [atMost('elsewhere', 1), neverAfter('us', 'eu', { id: 'ORDER' })] });
  expect(
    build(workflow('flow', { steps, rules }), undefined, { config, unchecked: true }).manifest.rules,
  ).toMatchObject([
    { id: 'requireHumanBefore(tag:live)', mode: 'prove', guards: ['eu', 'us'], gates: ['ok'] },
    { id: 'requireBefore(tag:gate, us)', guards: ['us'], earlier: ['test', 'ok'] },
    { id: 'ORDER', kind: 'neverAfter', guards: ['eu'], earlier: ['us'] },
  ]);
});
