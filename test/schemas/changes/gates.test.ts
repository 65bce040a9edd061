import { expect, test } from 'vitest';
import { z } from 'zod';
import { artifact, check, requireHumanBefore, step } from '../../../compiler/dsl/index.js';
import { compareManifests } from '../../../schemas/changes/compare.js';
import { ask, text } from '../../support/flows.js';
import { above, changes, effects, manifestOf, upTo } from './support.js';

const pay = (options = {}) => step('pay', { irreversible: true, ...options });
const final = (label, options = {}) => check(label, { final: true, ...options });
const draft = (shape = { text: z.string() }, options = {}) => step('draft', { output: z.object(shape), ...options });
const payout = (options = {}) => [
  draft(),
  ask('manager'),
  ask('directors', {
    approvers: ['ana', 'ben'],
    about: ['draft', 'input'],
    target: 'draft',
    maxKickbacks: 1,
    ...options,
  }),
  pay(),
];
const escalate = (after, to = ['@board']) => ({ escalate: { after, to } });

test.each([
  [{ quorum: 2 }, {}, 'directors now has quorum 1, not 2'],
  [{}, { approvers: 'anyone' }, 'directors can now be answered by anyone'],
  [{}, { approvers: ['Ana', 'ben', '@interns'] }, 'directors can now be answered by @interns'],
  [{ excludeStarter: true }, {}, 'directors now has excludeStarter false, not true'],
  [{ distinctFrom: 'manager' }, {}, 'directors now has distinctFrom [], not [manager]'],
  [{}, escalate('1d'), 'directors can now be answered, once it is escalated, by @board'],
  [escalate('1d'), escalate('1s'), 'directors is escalated to @board sooner'],
  [
    { about: 'draft' },
    { about: 'draft', keepIfUnchanged: true },
    'a yes at directors now stands when work before it is redone',
  ],
  [{}, { onExhausted: 'ask' }, 'directors now has onExhausted ask, not fail'],
  [{}, { about: 'draft' }, 'directors no longer shows input'],
  [{ waiveWhen: upTo(10_000) }, { waiveWhen: upTo(50_000) }, 'directors is now waived for input.amount = 10001'],
  [{ form: z.object({ code: z.string() }) }, {}, 'directors no longer asks for a form'],
  [
    { form: z.object({ code: z.string() }) },
    { form: z.object({ code: z.string().default('') }) },
    'directors no longer requires form.code',
  ],
  [
    { form: z.object({ read: z.literal(true) }) },
    { form: z.object({ read: z.boolean() }) },
    'directors now takes other answers for form.read',
  ],
])('a change to an approval is weaker, and stricter the other way (%#)', (before, after, message) => {
  expect(effects(payout(before), payout(after))).toEqual([`weaker: ${message}`]);
  expect(effects(payout(after), payout(before))).toEqual([expect.stringMatching(/^stricter/)]);
});

test.each([
  [{}, { question: 'Really?', description: 'Words.', timeout: '90m', onTimeout: 'refuse', maxKickbacks: 5 }],
  [{}, { escalate: { after: '1d', to: ['BEN'] } }],
  [{ waiveWhen: upTo(10) }, { waiveWhen: [{ 'input.amount': 10 }, { 'input.amount': { lt: 10 } }] }],
])('a change with no effect on who lets what start is neutral (%#)', (before, after) => {
  expect(new Set(changes(payout(before), payout(after)).map(({ effect }) => effect))).toEqual(new Set(['neutral']));
});

test('a spelt-out default, and another order of a list or a condition, is no change at all', () => {
  const [low, high] = [upTo(1), { 'input.amount': { in: [7, 8] } }];
  const spelt = { quorum: 1, excludeStarter: false, keepIfUnchanged: false, onExhausted: 'fail', tags: [] };
  const reordered = { approvers: ['Ben', 'ana'], waiveWhen: [{ 'input.amount': { in: [8, 7] } }, low] };
  const [before, after] = [payout({ waiveWhen: [low, high] }), payout({ ...spelt, ...reordered })];
  expect(changes(before, after)).toEqual([]);
  expect(manifestOf(after).fingerprint).toBe(manifestOf(before).fingerprint);
});

test('whether a name is in a group, or will start the run, cannot be told', () => {
  for (const approvers of [['ana'], 'starter']) {
    expect(effects(payout({ approvers: ['@board'] }), payout({ approvers }))).toEqual([
      expect.stringMatching(/^weaker/),
    ]);
  }
});

const [ok, onlyIf] = [ask('ok'), (label, when) => final(label, { when })];
const asked = (approvers) => step('fix', { suspend: { question: 'How?', value: z.string(), approvers } });

test.each([
  [[ok, pay()], [pay()], 'the approval ok has gone'],
  [[pay(), ok], [pay()], 'the approval ok has gone'],
  [[ok, pay()], [final('ok'), pay()], 'ok has changed from approval to check'],
  [[final('scan'), pay()], [final('spell'), pay()], 'the check scan has gone'],
  [[ok, pay(), step('tell')], [ok, pay({ needs: [] }), step('tell', { needs: ['pay'] })], 'pay no longer waits for ok'],
  [[ok, step('log'), pay()], [ok, step('log', { needs: [] }), pay({ needs: ['log'] })], 'log no longer waits for ok'],
  [[ok, step('log'), pay()], [ok, pay({ needs: [] })], 'pay no longer waits for ok'],
  [[step('build'), final('test')], [step('build'), final('test', { needs: [] })], 'test no longer waits for build'],
  [[ok, pay()], [ok, step('wire', { irreversible: true, needs: [] })], 'wire no longer waits for ok'],
  [[ask('ok', { quorum: 2 }), pay()], [ask('fine'), pay()], 'fine now has quorum 1, not 2'],
  [[final('scan')], [onlyIf('scan', above(5))], 'scan is now skipped for input.amount = 5'],
  [[ok, pay()], [ok, step('pay')], 'pay now has irreversible false, not true'],
  [[step('log')], [pay()], 'pay is new and irreversible, and has no person before it'],
  [[pay({ when: upTo(5) })], [pay({ when: upTo(9) })], 'pay now starts for input.amount = 6'],
  [
    [ask('ok', { waiveWhen: upTo(5) }), step('send', { when: above(5) })],
    [ask('ok', { waiveWhen: upTo(5) }), step('send')],
    'send now starts past a gate that is skipped for input.amount = 5',
  ],
  [
    [draft(), final('test')],
    [draft(undefined, { when: above(5) }), final('test')],
    'test now runs without the output of draft for input.amount = 5',
  ],
  [[asked(['ana'])], [asked('anyone')], 'fix can now be answered by anyone'],
  [[asked(['ana']), pay()], [asked(['ana']), pay({ needs: [] })], 'pay no longer waits for fix'],
  [[asked(['ana'])], [step('fix')], 'fix no longer has suspend'],
  [[draft(), ok], [draft(), step('title', text), ok], 'ok no longer shows draft'],
  [[draft({ text: z.string(), to: z.string() }), ok], [draft(), ok], 'ok no longer shows draft.to'],
  [
    [draft({ to: z.array(z.object({ iban: z.string() })) }), ok],
    [draft({ to: z.array(z.object({})) }), ok],
    'ok no longer shows draft.to[].iban',
  ],
  [
    [draft({ file: artifact() }), ok],
    [draft({ file: z.string() }), ok],
    'ok is no longer bound to the file draft.file',
  ],
  [[step('draft', text), ok], [draft({}), ok], 'ok now shows less in draft'],
  [[draft(), ok], [draft({ text: z.boolean() }), ok], 'ok now shows less in draft.text'],
  [[draft(), ok], [draft({ text: z.literal('fine') }), ok], 'ok now shows less in draft.text'],
  [[draft(), ok], [draft(undefined, { when: above(5) }), ok], 'ok no longer shows draft for input.amount = 5'],
  [[draft(), ask('ok', { waiveWhen: upTo(5) })], [draft(), ok], 'ok no longer shows input.amount'],
])('an edit elsewhere weakens a gate (%#)', (before, after, message) => {
  expect(effects(before, after).filter((line) => line.startsWith('weaker'))).toEqual([`weaker: ${message}`]);
});

const branch = (name, when, waiveWhen) => [ask(`${name}Ok`, { waiveWhen }), step(name, { when })];
const [small, large] = [branch('small', upTo(5), above(5)), branch('large', above(5), upTo(5))];

test.each([
  [
    [draft(), ok, pay()],
    [step('write', { output: z.object({ text: z.string() }) }), ask('fine'), step('wire', { irreversible: true })],
  ],
  [
    [ok, pay()],
    [ok, pay(), step('tell'), step('bill', { irreversible: true })],
  ],
  [
    [ok, step('tell', { when: above(5) })],
    [ok, step('tell')],
  ],
  [
    [pay(), ok],
    [ok, pay()],
  ],
  [[step('log'), pay()], [pay()]],
  [
    [step('draft', text), ok],
    [draft(), ok],
  ],
  [
    [draft(), ok],
    [draft({ text: z.string().max(9), more: z.number() }), ok],
  ],
  [[ask('ok', { waiveWhen: upTo(5) })], [ok]],
  [
    [...small, ...large],
    [...large, ...small],
  ],
])('an edit that only looks like it is not weaker (%#)', (before, after) => {
  expect(effects(before, after).filter((line) => line.startsWith('weaker'))).toEqual([]);
});

test('one edit is one line', () => {
  const lines = (before, after) => changes(before, after).map(({ message }) => message);
  expect(lines([draft(), ok], [draft(), ask('ok', { waiveWhen: upTo(5) })])).toEqual([
    'ok is now waived for input.amount = 5',
  ]);
  expect(lines([draft(), ok, pay()], [draft(), pay()])).toEqual(['the approval ok has gone']);
  expect(lines([ok, pay()], [ok, step('log'), pay()])).toEqual(['the step log is new']);
  const tagged = (label) => ({
    steps: [ok, ...['send', 'file'].map((each) => step(each, { tags: each === label ? ['mail'] : [] }))],
    rules: [requireHumanBefore({ tag: 'mail' }, { id: 'M1' })],
  });
  expect(lines(tagged('send'), tagged('file'))).toEqual(['rule M1 no longer guards send', 'rule M1 now guards file']);
});

const screened = (shape, when) => ({ input: z.object(shape), steps: [onlyIf('scan', when)] });
const kinds = (...values) => ({ kind: z.enum(values) });

test.each([
  [
    { scan: z.boolean().default(true) },
    { scan: z.boolean().default(false) },
    { 'input.scan': true },
    'an omitted input.scan',
  ],
  [{ scan: z.boolean() }, { scan: z.boolean().optional() }, { 'input.scan': true }, 'a missing input.scan'],
  [kinds('code', 'docs'), kinds('code', 'docs', 'infra'), { 'input.kind': 'code' }, 'input.kind = "infra"'],
  [{ size: z.int().min(0) }, { size: z.int() }, { 'input.size': { gt: 5 } }, 'input.size = -1'],
  [
    { flags: z.object({ scan: z.boolean() }).default({ scan: true }) },
    { flags: z.object({ scan: z.boolean() }).default({ scan: false }) },
    { 'input.flags.scan': true },
    'an omitted input.flags',
  ],
])('a schema or a default under a condition is followed (%#)', (before, after, when, witness) => {
  expect(changes(screened(before, when), screened(after, when))).toMatchObject([
    { label: 'scan', effect: 'weaker', witness, origin: { option: ['input'] } },
  ]);
});

test('a wider schema is neutral if its new values meet the gate', () => {
  const when = { 'input.kind': { not: 'docs' } };
  expect(effects(screened(kinds('code', 'docs'), when), screened(kinds('code', 'docs', 'infra'), when))).toEqual([]);
});

test('a waiver is weaker if the step that feeds it runs more often, and the change points there', () => {
  const triaged = (when) => [
    step('triage', { output: z.object({ low: z.boolean() }), when }),
    ask('ok', { about: 'input', waiveWhen: { 'triage.low': true } }),
  ];
  expect(changes(triaged(upTo(5)), triaged(undefined))).toMatchObject([
    {
      label: 'ok',
      message: 'ok is now waived for triage.low = true and input.amount = 6',
      origin: { node: 'triage', option: ['when'] },
    },
  ]);
});

test('a workflow that has gone is weaker, and so is a new one that acts with nobody asked', () => {
  const effectsOf = (...manifests) => compareManifests(...manifests).map(({ effect, witness }) => [effect, witness]);
  expect(effectsOf(manifestOf([ok]), undefined)).toEqual([['weaker', null]]);
  expect(effectsOf(undefined, manifestOf([ok, pay()]))).toEqual([['neutral', null]]);
  expect(effectsOf(undefined, manifestOf([ask('ok', { waiveWhen: upTo(5) }), pay()]))).toEqual([
    ['weaker', 'input.amount = 5'],
    ['neutral', null],
  ]);
});

test('a recursive schema and a long chain of gates are compared', () => {
  const tree = (shape) => {
    const node = z.object({ ...shape, children: z.lazy(() => z.array(node)) });
    return [step('draft', { output: node }), ok];
  };
  expect(effects(tree({ name: z.string() }), tree({}))[0]).toBe('weaker: ok no longer shows draft.name');
  const gates = Array.from({ length: 300 }, (_, index) => ask(`gate${index}`, { waiveWhen: upTo(index) }));
  expect(effects([draft(), ...gates], [draft(), step('log'), ...gates])).not.toContainEqual(
    expect.stringMatching(/^weaker/),
  );
});
