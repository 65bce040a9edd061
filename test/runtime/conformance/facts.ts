import { expect } from 'vitest';
import { each, requireBefore, step, tool } from '../../../compiler/dsl/index.js';
import { agentFlow, refundInput } from '../../support/agents.js';
import { ask, text } from '../../support/flows.js';
import { decide, logged, no, placesOf, requestAt, yes } from './play.js';

const review = (target, more = {}) => ask('review', { target, maxKickbacks: 2, ...more });

export function facts(test) {
  test('a kickback repeats no payment: the same input gives the fact, and any other is asked', async ({ start }) => {
    const agent = agentFlow(
      {
        async agent({ tools, round }) {
          await tools.lookup('l');
          if (round === 1) return tools.refund('c1', { amount: 5 });
          return [await tools.refund('other', { amount: 5 }), await tools.refund('c1', { amount: 6 })];
        },
      },
      { after: [review('agent')] },
    );
    const { engine, run } = await start(agent);
    const again = await decide(engine, run, 'review', no('be kinder'));
    const fact = { tool: 'refund', key: 'c1', round: 1, input: { amount: 5 }, fact: true, status: 'passed' };
    expect(agent.calls('agent').map(({ calls }) => calls)).toEqual([[], [{ ...fact, outputs: { pay: 'pay c1 1' } }]]);
    expect(requestAt(again, 'allow:c1#2')).toMatchObject({ subject: { item: { amount: 6 } }, calls: [fact] });
    const { outputs } = await decide(engine, again, 'allow:c1#2', yes());
    expect(outputs.agent.map((result) => result.outputs.pay)).toEqual(['pay c1 1', 'pay c1#2 1']);
    expect(agent.calls('pay').map(({ item }) => item.amount)).toEqual([5, 6]);
    expect(new Set(agent.calls('look').map(({ idempotencyKey }) => idempotencyKey)).size).toBe(2);
  });

  test('a call that has not acted is voided with its caller, and its budget is not refilled', async ({ start }) => {
    const agent = agentFlow(
      { agent: ({ tools, round }) => tools.refund('c', { amount: 200 * round }) },
      { before: [step('brief', text)], after: [review('brief', { needs: ['brief'], maxKickbacks: 3 })] },
    );
    let { engine, run } = await start(agent);
    for (const amount of [200, 400, 600]) {
      const { id, subject } = requestAt(run, 'allow:c');
      expect(subject.item).toEqual({ amount });
      run = await decide(engine, run, 'review', no('again'));
      expect((await engine.request(id)).state).toBe('superseded');
    }
    expect([run.outputs.agent.status, agent.calls('pay')]).toEqual(['exhausted', []]);
  });

  test('a fact runs to its end against the outside as it stood, before its caller starts again', async ({ start }) => {
    const steps = [
      ask('allow', { final: 'decline' }),
      step('pay', { irreversible: true }),
      ask('confirm', { about: 'brief' }),
      step('tell', { when: { brief: 'brief 1' } }),
    ];
    const agent = agentFlow(
      { agent: ({ tools }) => tools.refund('c', { amount: 1 }) },
      {
        tools: [tool('refund', { input: refundInput, maxCalls: 1, steps })],
        before: [step('brief', { ...text, undo: true })],
        after: [review('brief', { needs: ['brief'] })],
      },
    );
    const { engine, run } = await start(agent);
    const paid = await decide(engine, run, 'allow:c', yes());
    const sentBack = await decide(engine, paid, 'review', no('again'));
    expect([placesOf(sentBack.requests), sentBack.outputs.brief]).toEqual([['confirm:c', 'review'], 'brief 2']);
    expect(agent.calls('agent').map(({ round }) => round)).toEqual([1]);
    const ended = await decide(engine, sentBack, 'confirm:c', yes());
    expect(agent.calls('tell').map(({ outputs }) => outputs.brief)).toEqual(['brief 1']);
    expect(ended.outputs.agent.status).toBe('passed');
    expect(await logged(engine, run.id, 'call-skipped')).toMatchObject([{ status: 'repeated', fact: 'c' }]);

    await engine.cancel(run.id);
    await engine.resume(run.id);
    expect(agent.undone().map(({ output }) => output)).toEqual(['brief 2']);
  });

  test('the rules and bars of a fact read an earlier list as it stood', async ({ start }) => {
    const scan = ask('scan', { tags: ['scan'] });
    const steps = [
      ask('allow'),
      step('pay', { irreversible: true }),
      ask('hold'),
      step('tell'),
      ask('last', { distinctFrom: 'scan' }),
    ];
    const agent = agentFlow(
      { agent: ({ tools }) => tools.refund('c', { amount: 1 }) },
      {
        tools: [tool('refund', { input: refundInput, maxCalls: 1, steps })],
        before: [step('brief'), each('files', { over: ['a'], steps: [scan] })],
        after: [review('brief', { needs: ['brief'] })],
        rules: [requireBefore({ tag: 'scan', every: true }, 'tell')],
      },
    );
    let { engine, run } = await start(agent);
    run = await decide(engine, run, 'scan:a', { approved: true, by: 'scanner' });
    for (const [place, answer] of [
      ['allow:c', yes()],
      ['review', no('again')],
      ['hold:c', yes()],
    ])
      run = await decide(engine, run, place, answer);
    expect([run.failures, requestAt(run, 'last:c').barred]).toEqual([[], ['scanner']]);
  });

  test('a yes from before a payment is not kept for a call after it', async ({ start }) => {
    const steps = [
      ask('allow', { about: 'brief', keepIfUnchanged: true, final: 'decline' }),
      ask('second', { final: 'decline' }),
      step('pay', { irreversible: true }),
    ];
    const agent = agentFlow(
      {
        brief: () => 'the same',
        agent: ({ tools, round }) =>
          round === 2 ? tools.refund('b', { amount: 6 }) : tools.refund('a', { amount: 5 }),
      },
      {
        tools: [tool('refund', { input: refundInput, maxCalls: 3, steps })],
        before: [step('brief', text)],
        after: [review('brief', { needs: ['brief'] })],
      },
    );
    let { engine, run } = await start(agent);
    for (const place of ['allow:a', 'review', 'allow:b', 'second:b', 'review'])
      run = await decide(engine, run, place, place === 'review' ? no('again') : yes());
    expect(requestAt(run, 'allow:a').calls).toMatchObject([{ key: 'b', fact: true }]);
  });
}
