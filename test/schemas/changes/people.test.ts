import { expect, test } from 'vitest';
import { z } from 'zod';
import { step, wait } from '../../../compiler/dsl/index.js';
import { ask, text } from '../../support/flows.js';
import { changes, effects } from './support.js';

const input = z.object({ team: z.array(z.string()), friends: z.array(z.string()), title: z.string() });
const reviewed = (options) => ({ input, steps: [step('draft', text), ask('review', options), step('pay')] });
const from = (path, ...within) => ({ approvers: { from: `input.${path}`, within } });
const all = (...approvers) => ({ approvers, quorum: 'all' });
const form = z.object({ body: z.string(), note: z.string().optional() });
const classesOf = (before, after) => [...new Set(effects(before, after).map((line) => line.split(':')[0]))];

test.each([
  ['a wider `within`', from('team', '@a'), from('team', '@a', '@b'), 'can now be answered by @b'],
  ['all of `within` for a list from data', from('team', '@a'), { approvers: ['@a'] }, 'can now be answered by @a'],
  ['a shorter list for `all`', all('ana', 'bo', 'cy'), all('ana', 'bo'), 'now needs a yes from all of'],
  ['a lower number for `all`', all('ana', 'bo'), { approvers: ['ana', 'bo'] }, 'now needs a yes from 1'],
  ['a number for `all` from data', { ...from('team', '@a'), quorum: 'all' }, from('team', '@a'), 'from 1, not all'],
  ['`delegable`', { approvers: ['ana'] }, { approvers: ['ana'], delegable: ['@legal'] }, 'delegable'],
  [
    'a wider `delegable`',
    { ...all('ana'), delegable: ['bo'] },
    { ...all('ana'), delegable: ['bo', 'cy'] },
    'delegable',
  ],
  ['`prefill` of a required field', { form }, { form, prefill: { body: 'draft' } }, 'without filling in form.body'],
  ['no `prefill` to show a value', { form, prefill: { note: 'input.title' } }, { form }, 'no longer shows input.title'],
])('%s is weaker, and the reverse stricter', (_name, before, after, words) => {
  expect(effects(reviewed(before), reviewed(after))).toEqual([expect.stringMatching(`^weaker: .*${words}`)]);
  expect(classesOf(reviewed(after), reviewed(before))).toEqual(['stricter']);
});

test.each([
  ['another `from`', from('team', '@a'), from('friends', '@a')],
  ['another person in `all`', all('ana', 'bo'), all('ana', 'cy')],
  ['`all` from data against 2', { ...from('team', '@a'), quorum: 'all' }, { ...from('team', '@a'), quorum: 2 }],
])('%s is weaker both ways', (_name, one, other) => {
  expect(classesOf(reviewed(one), reviewed(other))).toContain('weaker');
  expect(classesOf(reviewed(other), reviewed(one))).toContain('weaker');
});

test.each([
  ['`all` for the length of its list', { approvers: ['ana', 'bo'], quorum: 2 }, all('ana', 'bo')],
  ['`recall` and `remind`', {}, { recall: true, remind: '1d' }],
  ['`prefill` of an optional field from the subject', { form }, { form, prefill: { note: 'draft' } }],
])('%s is neutral', (_name, before, after) => {
  expect([...new Set(changes(reviewed(before), reviewed(after)).map(({ effect }) => effect))]).toEqual(['neutral']);
});

test.each([
  ['starters', (starters) => ({ steps: [step('work')], starters })],
  ['senders', (senders) => [wait('paid', { message: z.null(), senders })]],
])('more `%s` are weaker, and fewer stricter', (_name, version) => {
  const widening = [undefined, ['ana'], ['ana', '@ops'], 'anyone'].map(version);
  for (const [index, wider] of widening.slice(1).entries()) {
    expect(classesOf(widening[index], wider)).toEqual(['weaker']);
    expect(classesOf(wider, widening[index])).toEqual(['stricter']);
  }
});
