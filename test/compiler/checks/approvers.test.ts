import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { atMost, check, defineConfig, requireHumanBefore, step, workflow } from '../../../compiler/dsl/index.js';
import { build, diagnose } from '../../support/build.js';
import { ask } from '../../support/flows.js';

const codesOf = (steps, rules = [], config = undefined) =>
  diagnose(workflow('flow', { steps, rules }), config).map(({ code, labels }) => [code, labels[0]].join(' ').trim());

/** Each kind of question, with the approvers given for it. */
function everyQuestion({ suspend, budget, approval, hold }) {
  const steps = [
    step('draft', { suspend: { question: 'What?', value: z.string(), approvers: suspend } }),
    check('test', { target: 'draft', maxKickbacks: 1, onExhausted: 'ask', approvers: budget }),
    check('lint', { final: true }),
    ask('review', { approvers: approval }),
    step('pay'),
  ];
  // Two unnamed rules that read alike get ids made from their options.
  return [steps, [atMost('pay', 1, { mode: 'suspend', approvers: hold }), atMost('pay', 1, { mode: 'warn' })]];
}
const all = (approvers) => ({ suspend: approvers, budget: approvers, approval: approvers, hold: approvers });
const manifestOf = ([steps, rules]) => build(workflow('flow', { steps, rules })).manifest;

describe('approvers-missing', () => {
  test.each([[['@hr']], ['starter']])('with one node for %j, every other question must say who answers', (named) => {
    const missing = (given) => codesOf(...everyQuestion(given)).map((code) => code.replace('approvers-missing ', ''));
    expect(missing({ approval: named })).toEqual(['draft', 'test', 'pay']);
    expect(missing({ suspend: named })).toEqual(['test', 'review', 'pay']);
    expect(missing({ budget: named })).toEqual(['draft', 'review', 'pay']);
    expect(missing({ ...all('anyone'), approval: named })).toEqual([]);
  });

  test('a workflow in which no node names approvers needs none', () => {
    for (const given of [{}, { approval: 'anyone' }, { hold: ['@hr'] }]) {
      expect(codesOf(...everyQuestion(given))).toEqual([]);
    }
  });

  test("a config's rule counts in a workflow where it can hold a node", () => {
    const steps = [ask('review', { approvers: ['@hr'] }), step('pay')];
    const config = (guarded, approvers) =>
      defineConfig({ rules: [requireHumanBefore(guarded, { mode: 'suspend', approvers })] });
    expect(codesOf(steps, [], config('pay'))).toEqual(['approvers-missing pay']);
    expect(codesOf(steps, [], config('pay', 'anyone'))).toEqual([]);
    expect(codesOf(steps, [], config('ship'))).toEqual(['rule-unmatched']);
  });

  test('approvers that are miswritten are not also missing', () => {
    const steps = [ask('a', { approvers: ['@hr'] }), ask('b', { approvers: 'ana' }), ask('c', { aprovers: ['ana'] })];
    expect(codesOf(steps)).toEqual(['option-invalid b', 'option-invalid c']);
  });
});

test("'anyone' leaves the manifest as it is, and 'starter' is nobody's name", () => {
  expect(manifestOf(everyQuestion(all('anyone')))).toEqual(manifestOf(everyQuestion({})));
  const { nodes, rules, fingerprint } = manifestOf(everyQuestion(all('starter')));
  for (const asker of [nodes[0].suspend, nodes[1], nodes[3], rules[0]]) expect(asker.approvers).toBe('starter');
  expect(fingerprint).not.toBe(manifestOf(everyQuestion(all(['starter']))).fingerprint);
});

test('a check takes approvers only if it can ask', () => {
  expect(codesOf([check('test', { final: true, approvers: ['ana'] })])).toEqual(['option-invalid test']);
});

describe('the starter is one person', () => {
  const starter = (options, label = 'a') => ask(label, { approvers: 'starter', ...options });
  const escalate = { after: '1d', to: ['ana'] };

  test.each([
    ['bars them', [starter({ excludeStarter: true })]],
    ['bars them', [starter({ excludeStarter: true, escalate, timeout: '1d' })]],
    ['only 1 person', [starter({ quorum: 2 })]],
    ['only 1 person', [starter({ quorum: 2, escalate, excludeStarter: true })]],
    ['once "a" has passed', [starter(), starter({ distinctFrom: 'a' }, 'b')]],
  ])('nobody can pass: %s (%#)', (words, steps) => {
    expect(diagnose(workflow('flow', { steps }))).toMatchObject([
      { code: 'gate-unanswerable', message: expect.stringContaining(words) },
    ]);
  });

  test.each([
    [[starter({ excludeStarter: true, escalate })]],
    [[starter({ quorum: 2, escalate })]],
    [[starter(), starter({ distinctFrom: 'a', escalate }, 'b')]],
    [[starter(), ask('b', { approvers: ['The Starter'], distinctFrom: 'a', excludeStarter: true })]],
  ])('somebody can pass (%#)', (steps) => {
    expect(codesOf(steps)).toEqual([]);
  });
});

describe('approvers-suspicious', () => {
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it is the mistake under test
  const suspicious = ['input.reviewers', '@input.team', 'draft.owner', 'ana, ben', '@a @b', 'Starter', '${owner}'];

  test.each(suspicious)('%s is a warning wherever it stands', (name) => {
    const [steps, rules] = everyQuestion(all([name]));
    const config = defineConfig({ rules: [atMost('pay', 2, { mode: 'suspend', approvers: [name] })] });
    const late = ask('late', { approvers: ['ana'], escalate: { after: '1d', to: [name] } });
    expect(diagnose(workflow('flow', { steps: [...steps, late], rules }), config)).toMatchObject(
      Array(6).fill({ code: 'approvers-suspicious', severity: 'warning' }),
    );
  });

  test('ordinary names are none', () => {
    const approvers = ['ana.lopez', 'draft.desk@example.com', 'Ana María', '@org/team', 'draft'];
    expect(codesOf(...everyQuestion(all(approvers)))).toEqual([]);
  });
});
