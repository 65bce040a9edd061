import { expect, test } from 'vitest';
import { z } from 'zod';
import { check, each, requireHumanBefore, step, tool } from '../../../compiler/dsl/index.js';
import { ask, text } from '../../support/flows.js';
import { changes, effects } from './support.js';

const line = z.object({ id: z.string(), iban: z.string(), amount: z.number() });
const lines = z.array(line);
const input = z.object({ due: lines, late: lines, urgent: z.boolean() });
const over = (steps, options = {}) => each('lines', { over: 'input.due', key: 'id', maxItems: 9, steps, ...options });
const flow = (...steps) => ({ input, steps });
const [ok, scan, book] = [ask('ok'), check('scan', { final: true }), step('book', text)];
const pay = step('pay', { irreversible: true });
const upTo = (lte) => ({ 'item.amount': { lte } });
const inPlace = (list, ...steps) => [each('envs', { over: list, steps })];
const withDue = (due, ...steps) => ({ input: z.object({ due }), steps: [over(steps)] });
const one = { id: 'a', iban: 'X', amount: 1 };

test.each([
  [
    flow(over([ask('ok', { waiveWhen: upTo(100) }), pay])),
    flow(over([ask('ok', { waiveWhen: upTo(500) }), pay])),
    'ok is now waived for item.amount = 101',
  ],
  [
    flow(over([scan])),
    flow(over([scan], { when: { 'input.urgent': false } })),
    'scan is now skipped for input.urgent = true',
  ],
  [inPlace(['eu', 'us'], scan), inPlace(['eu'], scan), 'scan is now skipped for the item "us"'],
  [inPlace(['eu', 'us'], ok), inPlace(['eu'], ok), 'ok is now waived for the item "us"'],
  [inPlace(['eu'], pay), inPlace(['eu', 'us'], pay), 'pay now starts for the item "us"'],
  [withDue(lines.min(1), scan), withDue(lines, scan), 'scan is now skipped for an empty input.due'],
  [
    flow(over([ok]), pay),
    flow(over([ask('ok', { final: 'decline' })]), pay),
    'a no at ok can decline an item, so lines now passes without ok',
  ],
  [
    flow(over([book, ask('ok', { target: 'book', maxKickbacks: 1 })])),
    flow(over([book, ask('ok', { target: 'book', maxKickbacks: 1, onExhausted: 'decline' })])),
    'a no at ok can decline an item, so lines now passes without ok',
  ],
  [
    flow(over([ok, book])),
    flow(over([ok]), book),
    'book has left lines, so it can start for an item that has not passed ok',
  ],
  [flow(ok, over([pay])), flow(ok, over([pay], { needs: [] })), 'lines no longer waits for ok'],
  [withDue(lines, ok), withDue(z.array(line.omit({ iban: true })), ok), 'ok no longer shows lines[].iban'],
  [flow(over([book]), ok), flow(over([step('book')]), ok), 'ok no longer shows book'],
  [
    flow(over([book]), ok),
    flow(over([step('book', { ...text, when: upTo(5) })]), ok),
    'ok no longer shows book for item.amount = 6',
  ],
])('a change to a scope is weaker, and stricter the other way (%#)', (before, after, message) => {
  expect(effects(before, after)).toEqual([`weaker: ${message}`]);
  expect(effects(after, before)).toEqual([expect.stringMatching(/^stricter/)]);
});

const guarded = (when) => ({
  ...flow(over([pay])),
  rules: [requireHumanBefore('pay', { id: 'R', mode: 'suspend', when })],
});

test.each([
  [
    flow(over([scan])),
    flow(over([scan], { over: 'input.late' })),
    'scan is now skipped for an item of input.due that is not in input.late',
  ],
  [
    flow(over([pay])),
    flow(over([pay], { over: 'input.late' })),
    'pay now starts for an item of input.late that is not in input.due',
  ],
  [
    withDue(lines.default([one]), scan),
    withDue(lines.default([]), scan),
    'scan is now skipped for an omitted input.due',
  ],
  [flow(over([book, ok])), flow(over([book]), ok), 'ok is now for the whole run, and no longer for each item of lines'],
  [flow(over([book]), ok), flow(over([book, ok])), 'ok is now for each item of lines, and no longer for the whole run'],
  [
    flow(ok, over([book]), pay),
    flow(ok, over([book, pay])),
    'pay is irreversible, and now starts for each item of lines',
  ],
  [flow(ok, over([book, step('log')])), flow(step('log'), ok, over([book])), 'log no longer waits for ok'],
  [
    flow(over([ok])),
    flow(over([check('scan', { final: 'decline' }), ok])),
    'a no at scan can decline an item, so lines now passes without ok',
  ],
  [flow(over([ok])), flow(over([ok]), pay), 'pay is new and irreversible, and has no person before it'],
  [
    guarded({ 'item.amount': { gt: 5 } }),
    guarded({ 'item.amount': { gt: 9 } }),
    'rule R no longer applies to pay for item.amount = 6',
  ],
])('an edit of a scope weakens a control (%#)', (before, after, message) => {
  expect(effects(before, after).filter((each) => each.startsWith('weaker'))).toEqual([`weaker: ${message}`]);
});

const sized = (...sizes) => [
  each('envs', { over: sizes.map((size, at) => ({ id: `e${at}`, size })), key: 'id', steps: [scan, pay] }),
];

test.each([
  [flow(over([ok, pay])), flow(over([ok, pay], { key: 'iban', maxItems: 50, concurrency: 2 }))],
  [flow(over([book])), flow(over([book], { over: 'input.late' }))],
  [flow(over([ok, pay])), flow(each('bills', { over: 'input.due', key: 'id', maxItems: 9, steps: [ok, pay] }))],
  [flow(over([ok])), flow(over([ok, pay]))],
  [flow(over([ok])), flow(over([ok, check('scan', { final: 'decline' })]))],
  [flow(over([ok]), book), flow(over([ok, book]))],
  [inPlace(['eu', 'us'], ok, pay), inPlace(['us', 'eu'], ok, pay)],
  [inPlace(['eu'], scan, book), inPlace(['eu', 'us'], scan, book)],
  [sized(1, 2), sized(1, 3)],
  [flow(ok, pay), flow(ask('ok', { final: 'decline' }), pay)],
])('an edit of a scope that loosens nothing is not weaker (%#)', (before, after) => {
  expect(changes(before, after)).not.toEqual([]);
  expect(effects(before, after).filter((each) => each.startsWith('weaker'))).toEqual([]);
});

test('a change points at the list that causes it', () => {
  expect(changes(inPlace(['eu', 'us'], scan), inPlace(['eu'], scan))).toMatchObject([
    { label: 'scan', witness: 'the item "us"', origin: { node: 'envs', option: ['over'] } },
  ]);
  expect(changes(withDue(lines.min(1), scan), withDue(lines, scan))).toMatchObject([{ origin: { option: ['input'] } }]);
});

const refund = (steps, options = {}) =>
  tool('refund', { description: 'Refunds', input: line, maxCalls: 3, steps, ...options });
const agent = (tools, options = {}) => step('agent', { tools, ...options });
const allow = (limit) => ask('allow', { final: 'decline', waiveWhen: upTo(limit) });
const small = (amount) => refund([allow(100), pay], { input: line.extend({ amount }) });

test.each([
  [
    [agent([refund([allow(100), pay])])],
    [agent([refund([allow(500), pay])])],
    'allow is now waived for item.amount = 101',
  ],
  [
    [agent([small(z.number().default(101))])],
    [agent([small(z.number().default(1))])],
    'allow is now waived for an omitted item.amount',
  ],
  [[agent([refund([allow(1), pay])])], [agent([refund([pay])])], 'the approval allow has gone'],
  [[agent([refund([pay])])], [agent([refund([pay], { maxCalls: 9 })])], 'refund now has maxCalls 9, not 3'],
  [[ok, agent([refund([pay])])], [ok, agent([refund([pay])], { needs: [] })], 'agent no longer waits for ok'],
  [[ok, step('agent')], [ok, agent([refund([pay])])], 'pay is new and irreversible, and has no person before it'],
  [
    [agent([refund([pay])], { when: { 'input.urgent': true } })],
    [agent([refund([pay])])],
    'pay now starts for input.urgent = false',
  ],
  [[agent([refund([allow(1), pay])])], [step('agent')], undefined],
  [
    [agent([refund([allow(1), pay])])],
    [agent([refund([allow(1), pay])], { when: { 'input.urgent': true } })],
    undefined,
  ],
])('a tool is compared as any scope is (%#)', (before, after, message) => {
  const weaker = effects(flow(...before), flow(...after)).filter((each) => each.startsWith('weaker'));
  expect(weaker).toEqual(message ? [`weaker: ${message}`] : []);
});
