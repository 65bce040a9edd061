import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { describeProof } from '../../../compiler/diagnostics/formats/proof.js';
import {
  approval,
  atMost,
  check,
  each,
  neverAfter,
  requireBefore,
  requireHumanBefore,
  step,
  tool,
  workflow,
} from '../../../compiler/dsl/index.js';
import { lookupTool, refundInput, refundTool } from '../../support/agents.js';
import { build } from '../../support/build.js';
import { ask } from '../../support/flows.js';
import { one, saidOf } from './support.js';

const agent = (...tools) => step('agent', { tools });
const refund = (steps, more) => tool('refund', { input: refundInput, maxCalls: 3, steps, ...more });
const pay = step('pay', { irreversible: true });
const review = (target, more) => ask('review', { target, maxKickbacks: 1, ...more });
const said = (steps, ...rules) => saidOf(workflow('flow', { steps, rules }));
const over = (gt) => requireHumanBefore('pay', { id: 'big', when: { 'item.amount': { gt } } });

test('`check` says what it proved of each tool', () => {
  const steps = [agent(refundTool(), lookupTool()), review('agent')];
  expect(describeProof(build(workflow('flow', { steps, rules: [over(100)] })).manifest)).toEqual([
    'tool refund: agent can call it at most 3 times in a run',
    "  proved: pay never starts without a person's yes to that call when item.amount > 100",
    'tool lookup: agent can call it at most 5 times in a run',
    'a no at allow declines its call',
    'a no at review → agent: at most 1 kickback (gate 1), then the run fails',
    'worst-case rounds: agent 2, review 2, every other node 1',
    'rule big: proved by allow',
  ]);
});

describe('a rule', () => {
  test('counts only a yes in the same call', () => {
    expect(said([ask('all'), agent(refund([pay]))], over(100))).toEqual(
      one('"all" is given before any call', 'in the `steps` of "refund"'),
    );
    expect(said([ask('all'), agent(refundTool())], over(50))).toEqual(one('allow (waived)', 'item.amount = 51'));
    expect(said([ask('all'), agent(refund([pay]))], requireBefore('all', 'pay'))).toEqual([]);
  });

  test('outside is never met by a node in a tool, which need not be called', () => {
    const steps = [agent(refund([ask('allow', { tags: ['seen'] })])), step('send')];
    for (const rule of [requireHumanBefore('send'), requireBefore({ tag: 'seen', every: true }, 'send')])
      expect(said(steps, rule)).toEqual(one('"agent" need never call "refund"'));
  });

  test('`neverAfter` knows that a caller starts before its calls, which come in any order', () => {
    const steps = (maxCalls) => [agent(refundTool({ maxCalls }), lookupTool()), step('send')];
    expect(said(steps(3), neverAfter('agent', 'pay'))).toEqual(one('"pay" is inside "agent"'));
    expect(said(steps(3), neverAfter('pay', 'agent'))).toEqual(one('is tried again'));
    expect(said(steps(3), neverAfter('look', 'pay'))).toEqual(one('in any order'));
    expect(said(steps(3), neverAfter('pay', 'pay'))).toEqual(one('in another call', 'maxCalls: 1'));
    expect(said([...steps(1), review('agent')], neverAfter('pay', 'pay'))).toEqual([]);
    expect(said(steps(3), neverAfter('send', 'pay'))).toEqual([]);
    expect(said([...steps(3), review('agent')], neverAfter('send', 'pay'))).toEqual(one('a no at "review"'));
  });

  test('`neverAfter` knows that a fact goes on with old values', () => {
    const steps = (first) => [
      step('plan', { output: z.boolean() }),
      agent(refund([ask('allow'), first, step('tell', { when: { plan: true } })])),
      review('plan', { needs: ['plan'] }),
      step('close', { needs: ['review'], when: { plan: false } }),
    ];
    expect(said(steps(pay), neverAfter('close', 'tell'))).toEqual(one('plan = false; later, plan = true'));
    expect(said(steps(step('pay')), neverAfter('close', 'tell'))).toEqual([]);
  });

  test('knows that nothing is waived after a fact', () => {
    const steps = [
      ask('allow', { waiveWhen: { 'item.amount': { lte: 100 } } }),
      pay,
      step('log', { when: { allow: { ran: true } } }),
    ];
    const rule = atMost('log', 0, { when: { 'item.amount': { lte: 100 } } });
    expect(said([agent(refund(steps))], rule)).toEqual([]);
    expect(said([agent(refund(steps)), review('agent')], rule)).toEqual(one('"refund" has acted in an earlier round'));
  });

  test('`atMost` counts `maxCalls` once, however often the caller is redone', () => {
    const again = review('agent', { onExhausted: 'ask' });
    expect(said([agent(refundTool()), again], atMost('pay', 3))).toEqual([]);
    expect(said([agent(refundTool()), again], atMost('pay', 2))).toEqual(one('each of 3 calls', 'lower `maxCalls`'));
    const looping = [agent(refund([step('fix'), check('lint', { target: 'fix', maxKickbacks: 1 })])), again];
    expect(said(looping, atMost('fix', 6))).toEqual([]);
    expect(said(looping, atMost('fix', 5))).toEqual(one('in 6 rounds'));
  });
});

test('a no that can void the caller needs an approval before each irreversible step of its tools', () => {
  const steps = (inside, gate) => [step('brief'), agent(refund(inside)), gate];
  for (const target of ['agent', 'brief']) {
    expect(said(steps([pay], review(target)))).toEqual(
      one('"agent" again, and its tool "refund" asks nobody before "pay"'),
    );
    expect(said(steps([pay, ask('allow')], review(target)))).toHaveLength(1);
    expect(said(steps([ask('allow'), pay], review(target)))).toEqual([]);
  }
  expect(said(steps([pay], review('brief', { needs: ['brief'] })))).toEqual(one('to the `needs` of "agent"'));
  expect(said([agent(refund([ask('allow'), step('draft'), pay, review('draft')]))])).toEqual(
    one('could run "pay" again'),
  );
});

test("other calls can use up the workflow's budget", () => {
  const steps = [agent(refund([step('fix'), check('lint', { target: 'fix', maxKickbacks: 1 })]))];
  expect(saidOf(workflow('flow', { steps, maxKickbacks: 2 }))).toEqual(one('can use up', 'to 3'));
  expect(saidOf(workflow('flow', { steps, maxKickbacks: 3 }))).toEqual([]);
});

test('a tool itself is no subject for a rule, a condition or `about`', () => {
  const caller = agent(refundTool());
  for (const rule of [requireHumanBefore('refund'), neverAfter('refund', 'send'), requireBefore('refund', 'send')])
    expect(said([caller, step('send')], rule)).toEqual(one('"refund", which is a tool', 'name', '"pay"'));
  expect(said([caller, step('send', { when: { refund: { ran: true } } })])).toEqual(
    one('is a tool', 'let "agent" return'),
  );
  expect(said([caller, step('send', { when: { pay: 'done' } })])).toEqual(one('for each call of "refund"'));
  expect(said([caller, ask('last', { about: 'refund' })])).toEqual(one('which is a tool'));
});

describe('the help for a slip in a tool', () => {
  test('offers a no that declines the call or the item, not one that ends the run', () => {
    const gate = (more) => approval('allow', { question: 'Well?', ...more });
    const decline = "final: 'decline' to decline that call";
    expect(said([agent(refund([gate(), pay]))])).toEqual(one('waits for no step', decline));
    expect(said([agent(refund([step('plan'), gate(), pay]))])).toEqual(one("target: 'plan'", decline));
    for (const target of ['refund', 'nowhere', 'pay'])
      expect(said([agent(refund([gate({ target, maxKickbacks: 1 }), pay]))])).toEqual(one(decline));
    expect(said([each('all', { over: ['a'], steps: [gate()] })])).toEqual(one("final: 'decline' to end that item"));
  });

  test.each([
    ['input.amount', 'item.amount'],
    ['amount', 'item.amount'],
    ['item.limit', 'input.limit'],
    ['limit', 'input.limit'],
  ])('reads %s as %s', (key, meant) => {
    const steps = [agent(refundTool({ allow: { waiveWhen: { [key]: 1 } } }))];
    const input = z.object({ limit: z.number() });
    expect(saidOf(workflow('flow', { input, steps }))).toEqual(one(`did you mean "${meant}"?`));
  });

  test('says that two steps cannot share a tool', () => {
    const tools = [lookupTool()];
    expect(said([step('first', { tools }), step('second', { tools })])).toEqual(
      one('both "first" and "second" have the tool "lookup"', 'declare a tool for each step'),
    );
  });
});
