import { expect, test } from 'vitest';
import { z } from 'zod';
import { check, step, wait } from '../../../compiler/dsl/index.js';
import { ask } from '../../support/flows.js';
import { above, changes, effects } from './support.js';

const input = z.object({
  amount: z.number(),
  id: z.string(),
  opens: z.string(),
  closes: z.string(),
  code: z.string().optional(),
  labels: z.array(z.string()),
});
const flow = (steps, options = {}) => ({ input, steps, ...options });
const [ok, deploy, tell] = [ask('ok'), step('deploy'), step('tell')];
const pay = (options = {}) => step('pay', { irreversible: true, ...options });
const held = (options, last = pay()) => flow([deploy, wait('hold', options), last]);
const paid = z.object({ status: z.literal('paid') });
const settled = z.object({ status: z.enum(['paid', 'failed']) });
const reserve = step('reserve', { undo: true });
const atEnd = (last, gate = ok) => flow([gate], { finally: [last] });
const scan = (when) => check('scan', { final: true, when });
const waived = (waiveWhen, when) => flow([scan(when), ask('ok', { about: 'input', waiveWhen })]);

test.each([
  [held({ for: '1d' }), held({ for: '5m' }), 'hold now has for 5m, not 1d'],
  [held({ for: '1d' }), flow([deploy, pay()]), 'the wait hold has gone'],
  [held({ for: '1d' }), held({ for: '1d', when: above(5) }), 'hold is now skipped for input.amount = 5'],
  [held({ for: '1d' }), held({ for: '1d', needs: [] }), 'hold no longer waits for deploy'],
  [held({ for: '1d' }), held({ for: '1d' }, pay({ needs: ['deploy'] })), 'pay no longer waits for hold'],
  [
    held({ for: '1d' }),
    flow([step('deploy', { when: above(5) }), wait('hold', { for: '1d' }), pay()]),
    'hold now counts its time without deploy for input.amount = 5',
  ],
  [held({ message: paid, key: 'input.id' }), held({ message: paid }), 'hold no longer has key'],
  [held({ message: paid }), held({ message: settled }), 'hold now takes other answers for message.status'],
  [
    held({ message: settled }, step('ship', { when: { 'hold.status': 'paid' } })),
    held({ message: settled }, step('ship')),
    'ship now starts for hold.status = "failed"',
  ],
  [flow([pay()], { exclusive: true }), flow([pay()]), 'the workflow no longer has exclusive'],
  [
    flow([pay()], { exclusive: true }),
    flow([pay()], { exclusive: 'input.id' }),
    'the workflow now has exclusive input.id, not true',
  ],
  [flow([reserve, ok]), flow([step('reserve'), ok]), 'reserve now has undo false, not true'],
  [flow([reserve, tell], { onFailure: 'end' }), flow([reserve, tell]), 'a step that fails no longer undoes reserve'],
  [flow([ok, tell]), atEnd(tell), 'tell now starts when the run ends as cancelled or failed'],
  [
    atEnd(pay({ on: ['declined'] })),
    atEnd(pay({ on: ['declined', 'cancelled'] })),
    'pay now starts when the run ends as cancelled',
  ],
  [
    atEnd(pay({ on: ['declined'] })),
    atEnd(pay({ on: ['declined'] }), ask('ok', { final: 'decline' })),
    'pay now starts after a no at ok',
  ],
  [atEnd(pay({ when: { ok: { ran: true } } })), atEnd(pay()), 'pay now starts for a run that ends at ok'],
  [
    flow([scan({ 'input.code': { exists: true } })]),
    flow([scan({ 'input.code': { exists: true, not: 'x' } })]),
    'scan is now skipped for input.code = "x"',
  ],
  [
    waived({ 'input.labels': { contains: 'docs' } }),
    waived([{ 'input.labels': { contains: 'docs' } }, { 'input.labels': { contains: 'typo' } }]),
    'ok is now waived for input.labels = ["typo"]',
  ],
])(
  'a change to a wait, an ending or a condition is weaker, and stricter the other way (%#)',
  (before, after, message) => {
    expect(effects(before, after)).toEqual([`weaker: ${message}`]);
    expect(effects(after, before)).toEqual([expect.stringMatching(/^stricter/)]);
  },
);

test.each([
  [held({ until: 'input.opens' }), held({ until: 'input.closes' }), 'hold now has until input.closes, not input.opens'],
  [held({ message: paid }), held({ for: '1d' }), 'hold now waits for a length of time, and no longer for a message'],
  [
    flow([reserve, ok, step('pay'), tell]),
    flow([reserve, ok, pay(), tell]),
    'once pay has passed, nothing undoes reserve',
  ],
  [flow([ok]), atEnd(pay()), 'pay is new and irreversible, and has no person before it for a run that ends at ok'],
  [
    waived({ scan: { ran: true } }, above(9)),
    waived({ scan: { ran: true } }, above(5)),
    'ok is now waived for input.amount = 9',
  ],
])('an edit of a wait or an ending weakens a control (%#)', (before, after, message) => {
  expect(effects(before, after).filter((line) => line.startsWith('weaker'))).toEqual([`weaker: ${message}`]);
});

test.each([
  [held({ message: paid }), held({ message: paid, timeout: '1d' })],
  [flow([reserve, ok]), flow([reserve, ok, pay()])],
  [flow([reserve, ok, pay(), tell]), flow([reserve, ok, pay(), step('bill', { irreversible: true }), tell])],
  [flow([ok]), atEnd(pay({ on: ['passed'] }))],
  [flow([ok, deploy]), flow([ok, deploy], { finally: [pay({ when: { deploy: { ran: true } } })] })],
  [atEnd(step('tell', { on: ['failed'] })), atEnd(tell)],
  [flow([ok, tell]), flow([ok, tell], { onFailure: 'end' })],
])('an edit of a wait or an ending that loosens nothing is neutral (%#)', (before, after) => {
  expect(new Set(changes(before, after).map(({ effect }) => effect))).toEqual(new Set(['neutral']));
});
