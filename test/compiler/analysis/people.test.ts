import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { check, requireHumanBefore, step, wait, workflow } from '../../../compiler/dsl/index.js';
import { ask } from '../../support/flows.js';
import { one, saidOf } from './support.js';

const input = z.object({ owner: z.string(), reviewers: z.array(z.string()), counts: z.array(z.int()) });
const draft = step('draft', { output: z.object({ body: z.string(), words: z.int(), tone: z.enum(['warm', 'cold']) }) });
const said = (steps, more) => saidOf(workflow('flow', { input, steps: [draft, ...steps, step('pay')], ...more }));
const reviewed = (options, more) => said([ask('review', options)], more);
const from = (path, within = ['@staff']) => ({ approvers: { from: path, within } });
const form = z.object({ body: z.string(), price: z.number(), kind: z.enum(['a', 'b']), to: z.array(z.string()) });

describe('a path', () => {
  test.each([
    ['input.owner', []],
    ['input.reviewers', []],
    ['input.reviewer', one('did you mean "input.reviewers"')],
    ['input.counts', one('a list in which each is a whole number', 'a name, or a list of names')],
    ['draft', one('is an object', '"draft.body"')],
    ['pay', one('does not wait for')],
  ])('to approvers: %s', (path, expected) => {
    expect(reviewed(from(path))).toEqual(expected);
    expect(said([check('test', { target: 'draft', maxKickbacks: 1, onExhausted: 'ask', ...from(path) })])).toEqual(
      expected,
    );
    expect(said([step('talk', { suspend: { question: 'What?', value: z.string(), ...from(path) } })])).toEqual(
      expected,
    );
  });

  test.each([
    [{ body: 'draft.tone', price: 'draft.words', kind: 'draft.body', to: 'input.reviewers' }, []],
    [{ bodu: 'draft.body' }, one('not a field of its form', 'did you mean "body"')],
    [{ body: 'draft.text' }, one('not in the schema')],
    [{ body: 'pay' }, one('does not wait for')],
    [{ body: 'draft.words' }, one('a string, as the form\'s "body" is')],
    [{ kind: 'draft.tone' }, one('it must be "a" or "b"')],
    [{ to: 'input.counts' }, one('it must be a list in which each is a string')],
  ])('in prefill: %j', (prefill, expected) => expect(reviewed({ form, prefill })).toEqual(expected));
});

test.each([
  [{ prefill: { body: 'draft.body' } }, 'no `form`'],
  [{ quorum: 'all' }, 'nobody knows who all'],
  [{ quorum: 'all', approvers: ['ana', '@legal'] }, 'nobody knows who all'],
  [{ quorum: 'all', approvers: ['ana'], escalate: { after: '1d', to: ['bo'] } }, 'stand in for nobody'],
  [{ quorum: 'all', approvers: ['ana', 'bo'], form }, '`form`'],
  [{ delegable: ['@legal'] }, 'only a named approver'],
  [{ delegable: ['@legal'], approvers: ['@staff'] }, 'only a named approver'],
])('options conflict (%#)', (options, words) => expect(reviewed(options)).toEqual(one(words)));

test('a name that looks like something else is a warning, with the way to write it', () => {
  expect(reviewed({ approvers: ['input.reviewers'] })).toEqual(one("{ from: 'input.reviewers', within:"));
  expect(reviewed(from('input.owner', ['input.reviewers']))).toEqual(one('list the people themselves'));
  expect(said([], { starters: ['anyone'] })).toEqual(one('may be started by', "write starters: 'anyone'"));
  expect(said([wait('paid', { message: z.null(), senders: ['ana, bo'] })])).toEqual(one('takes messages from'));
  expect(said([wait('paid', { message: z.null(), senders: 'anyone' })], { starters: ['@staff'] })).toEqual([]);
});

test('too few people are found through `within` and `quorum: all`, and a stand-in adds no seat', () => {
  const few = { ...from('input.reviewers', ['ana', 'bo']), delegable: ['@legal'] };
  expect(reviewed({ ...few, quorum: 3 })).toEqual(one('only 2 different people', 'to the `within`'));
  expect(reviewed({ ...few, quorum: 'all' })).toEqual([]);
  const after = (first, quorum) =>
    said([ask('first', first), ask('second', { approvers: ['ana', 'bo'], quorum, distinctFrom: 'first' })]);
  expect(after({ approvers: ['ana'], delegable: ['cy'] }, 'all')).toEqual(one('needs everyone that it lists'));
  expect(after({ approvers: ['ana'] }, 1)).toEqual([]);
  expect(after(from('input.owner', ['ana']), 'all')).toHaveLength(1);
  expect(after({ ...from('input.owner', ['ana']), delegable: ['cy'] }, 'all')).toEqual([]);
});

test.each([
  [from('input.reviewers', ['@fin']), { among: ['@fin'] }, []],
  [from('input.reviewers'), { among: ['@fin'] }, one('take "@staff" out of `within`')],
  [{ approvers: ['ana'], delegable: ['@fin'] }, { among: ['ana', '@fin'] }, []],
  [{ approvers: ['ana'], delegable: ['@legal'] }, { among: ['ana'] }, one('handed a seat', 'out of `delegable`')],
  [{ approvers: ['ana', 'bo'], quorum: 'all' }, { quorum: 2 }, []],
  [{ approvers: ['ana', 'Ana'], quorum: 'all' }, { quorum: 2 }, one('needs one yes')],
  [{ ...from('input.reviewers'), quorum: 'all' }, { quorum: 2 }, one('may be one person', 'write quorum: 2')],
])('a strong rule (%#)', (options, rule, expected) => {
  expect(reviewed(options, { rules: [requireHumanBefore('pay', rule)] })).toEqual(expected);
});
