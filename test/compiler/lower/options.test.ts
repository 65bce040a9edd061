import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import {
  approval,
  atMost,
  check,
  defineConfig,
  requireBefore,
  requireHumanBefore,
  step,
  workflow,
} from '../../../compiler/dsl/index.js';
import {
  approvalOptionsSchema,
  checkOptionsSchema,
  humanRuleOptionsSchema,
  stepOptionsSchema,
} from '../../../schemas/declaration/options.js';
import { manifestSchema } from '../../../schemas/manifest/manifest.js';
import { build, diagnose } from '../../support/build.js';

const work = () => step('work', { output: z.string() });
const flow = (...nodes) => workflow('flow', { steps: [work(), ...nodes] });
const gate = (options, label = 'gate') => approval(label, { question: 'Fine?', final: true, ...options });
const ruled = (...rules) => workflow('flow', { steps: [work(), gate({}), step('ship')], rules });
const said = (declaration, config = undefined) =>
  diagnose(declaration, config).map(({ code, message, help }) => `${code}: ${message}; ${help}`);

describe('one mistake gives one option-invalid', () => {
  test.each([
    ['`retries` of step "a" cannot be -1', flow(step('a', { retries: -1 }))],
    ['`retries` of step "a" cannot be 1.5', flow(step('a', { retries: 1.5 }))],
    ['cannot be Infinity', flow(check('a', { target: 'work', maxKickbacks: Infinity }))],
    ["cannot be '3'", flow(check('a', { target: 'work', maxKickbacks: '3' }))],
    ['did you mean `maxKickbacks`', flow(check('a', { target: 'work', kickbacks: 3 }))],
    ['did you mean `target`', flow(check('a', { taget: 'work', maxKickbacks: 1 }))],
    ['did you mean `question`', flow(approval('a', { qestion: 'Fine?', final: true }))],
    ['did you mean `value`', flow(step('a', { suspend: { question: 'Why?', vaule: z.string() } }))],
    ['`suspend.value` of step "a" is missing', flow(step('a', { suspend: { question: 'Why?' } }))],
    ['cannot be an empty list', flow(check('a', { target: [], maxKickbacks: 1 }))],
    ['write a duration', flow(step('a', { timeout: 30 }))],
    ['write a duration', flow(step('a', { timeout: '30' }))],
    ['write a duration', flow(step('a', { timeout: '' }))],
    ['write a duration', flow(step('a', { timeout: '-1s' }))],
    ['write a list of labels', flow(step('a', { needs: 'work' }))],
    ['write a zod 4 schema', flow(step('a', { output: z.string }))],
    ['write an object of options', flow(check('a', 'work'))],
    ['use `waiveWhen`', flow(gate({ when: { 'input.a': 1 } }))],
    ['`question` of approval "gate" is missing', flow(gate({ question: undefined }))],
    ['not blank', flow(gate({ question: ' ' }))],
    ['write a zod object', flow(gate({ form: z.string() }))],
    ['`quorum` of approval "gate" cannot be 0', flow(gate({ quorum: 0 }))],
    ['at least one name', flow(gate({ approvers: [] }))],
    ['`approvers[1]`', flow(gate({ approvers: ['dana', ' \u200b'] }))],
    ['`approvers[0]`', flow(gate({ approvers: [undefined] }))],
    ['control characters', flow(gate({ approvers: ['da\u001bna'] }))],
    ['right after the @', flow(gate({ approvers: ['@'] }))],
    ['`escalate.to`', flow(gate({ approvers: ['dana'], escalate: { after: '1d', to: [] } }))],
    [
      'deadline has passed',
      flow(gate({ approvers: ['dana'], timeout: '1d', escalate: { after: '24h', to: ['kim'] } })),
    ],
    ["one of 'fail', 'refuse'", flow(gate({ timeout: '1d', onTimeout: 'approve' }))],
    ['cannot have `retries`', flow(step('a', { irreversible: true, retries: 1 }))],
    ['cannot `suspend`', flow(step('a', { irreversible: true, suspend: { question: 'Why?', value: z.string() } }))],
    ['both `target` and `final`', flow(gate({ target: 'work' }))],
    ['is final', flow(gate({ onExhausted: 'ask' }))],
    ['`quorum` above 1', flow(gate({ form: z.object({}), quorum: 2 }))],
    ['no `timeout`', flow(gate({ onTimeout: 'refuse' }))],
    ['no `about`', flow(gate({ keepIfUnchanged: true }))],
    ['compares the outputs of steps', flow(gate({ keepIfUnchanged: true, about: 'input' }))],
    ['compares the outputs of steps', flow(gate({}, 'first'), gate({ keepIfUnchanged: true, about: 'first' }))],
    ['did you mean "work"', flow(gate({ about: 'wrok' }))],
    ['no output to show', flow(step('a'), gate({ about: 'a' }))],
    ['does not wait for', flow(gate({ about: 'work', needs: [] }))],
    ['not an approval', flow(gate({ distinctFrom: ['work'] }))],
    ['does not wait for', flow(gate({ distinctFrom: ['gate'] }))],
    ['does not wait for', flow(gate({ distinctFrom: 'later' }), gate({}, 'later'))],
    ['spread the inner list', flow([step('a')], check('b', { target: 'a', maxKickbacks: 1 }))],
    ['holds false, which is not a node', flow(false)],
    ['did you mean `steps`', workflow('flow', { step: [work()] })],
    ['which is not a rule', ruled('ship')],
    ["one of 'prove'", ruled(requireHumanBefore('ship', { mode: 'hold' }))],
    ['has no option "gate"', ruled(requireBefore('work', 'ship', { gate: 'gate' }))],
    ['`guarded` of requireBefore() is missing', ruled(requireBefore('work'))],
    ['`guarded` of requireHumanBefore()', ruled(requireHumanBefore({ tags: 'x' }))],
    ['`gate` of requireHumanBefore()', ruled(requireHumanBefore('ship', { gate: { tag: 'x', label: 'y' } }))],
    ['`rounds` of atMost()', ruled(atMost('ship', -1))],
    ["only mode: 'suspend'", ruled(requireHumanBefore('ship', { approvers: ['dana'] }))],
    ['not an approval', ruled(requireHumanBefore('ship', { gate: 'work' }))],
    ['guards the start of a step', ruled(atMost('gate', 1))],
  ])('%s (%#)', (words, declaration) => {
    const findings = said(declaration);
    expect(findings).toEqual([expect.stringContaining(words)]);
    expect(findings[0]).toMatch(/^option-invalid/);
  });

  test.each([
    ['did you mean `rules`', { rule: [] }],
    ["inside the config's folder", { include: ['../other/*.workflow.ts'] }],
    ['`importExtension`', { importExtension: 'js' }],
  ])('in a config: %s', (words, options) => {
    expect(said(flow(), defineConfig(options))).toEqual([expect.stringContaining(words)]);
  });
});

test.each([
  ['has a function where a condition should be', () => true],
  ['has an empty object where a condition should be', {}],
  ['has an empty list where a condition should be', []],
  ['has a list where a condition should be', [[{ work: 'a' }]]],
  ['compares "work" with a list', { work: ['a', 'b'] }],
  ['compares "work" with undefined', [{ work: 'a' }, { work: undefined }]],
  ['compares "work" with NaN', { work: Number.NaN }],
  ['has no operator "eq"', { work: { eq: 'a' } }],
  ['has no operator "equals"', [{ work: { not: 'b', equals: 'a' } }]],
  ["gives '5' to `gt`", { work: { gt: '5' } }],
  ['gives an empty list to `in`', { work: { in: [] } }],
])('a malformed condition %s', (words, when) => {
  expect(said(flow(step('a', { when })))).toEqual([
    expect.stringContaining(`condition-invalid: \`when\` of step "a" ${words};`),
  ]);
});

test('options that only look like a clash are accepted', () => {
  const declaration = flow(
    step('pay', { irreversible: true, retries: 0, timeout: undefined }),
    gate({ form: z.object({}), quorum: 1, keepIfUnchanged: false }, 'first'),
    gate({ about: ['input', 'work'], keepIfUnchanged: true, distinctFrom: 'first' }),
  );
  expect(said(declaration)).toEqual([]);
});

test('independent faults are all reported in one pass', () => {
  const declaration = flow(
    step('a b', { retries: -1, colour: 'red' }),
    check('test', { target: 'work', timeout: 1 }),
    approval('ok', { question: 'Fine?', target: ['nowhere', 'test'], maxKickbacks: 1 }),
  );
  expect(
    diagnose(declaration)
      .map(({ code }) => code)
      .sort(),
  ).toEqual([
    'budget-missing',
    'label-invalid',
    'option-invalid',
    'option-invalid',
    'option-invalid',
    'target-not-step',
    'target-unknown',
  ]);
});

test('whatever the options hold, the result is findings or a valid manifest', () => {
  const label = fc.constantFrom('a', 'b', 'c', 'input', 'constructor');
  const value = fc.oneof(
    label,
    fc.array(label, { maxLength: 2 }),
    fc.constantFrom(
      0,
      1,
      true,
      '1d',
      'ask',
      z.string(),
      z.date(),
      { 'a.x': 1 },
      { tag: 'a' },
      Symbol('x'),
      1n,
      () => 1,
    ),
    fc.anything({ maxDepth: 2, withNullPrototype: true }),
  );
  const options = (schema) =>
    fc.oneof(
      {
        weight: 9,
        arbitrary: fc.dictionary(fc.constantFrom(...Object.keys(schema.shape), 'x'), value, { maxKeys: 2 }),
      },
      value,
    );
  const call = (builder, schema) => fc.tuple(label, options(schema)).map((given) => builder(...given));
  const node = fc.oneof(
    call(step, stepOptionsSchema),
    call(check, checkOptionsSchema),
    call(approval, approvalOptionsSchema),
  );
  const rules = fc.array(call(requireHumanBefore, humanRuleOptionsSchema), { maxLength: 1 });
  let compiled = 0;
  fc.assert(
    fc.property(fc.array(node, { maxLength: 4 }), rules, (steps, rules) => {
      const declaration = workflow('flow', { steps, rules });
      if (diagnose(declaration).some(({ severity }) => severity === 'error')) return;
      manifestSchema.parse(build(declaration).manifest);
      compiled++;
    }),
    { seed: 1, numRuns: 1500 },
  );
  expect(compiled).toBeGreaterThan(5);
});
