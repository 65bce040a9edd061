import { expect } from 'vitest';
import { z } from 'zod';
import { check, requireHumanBefore, step, tool } from '../../../compiler/dsl/index.js';
import { agentFlow, lookupTool, refundInput, refundTool } from '../../support/agents.js';
import { ask, inTurn, text, throwing } from '../../support/flows.js';
import { decide, logged, no, placesOf, refusal, requestAt, yes } from './play.js';

const codesOf = ({ failures }) => failures.map(({ code }) => code);
const amountsPaid = (agent) => agent.calls('pay').map(({ item }) => item.amount);

export function tools(test) {
  test('a call that must wait lets its handler go, which is called again from the top', async ({ start, restart }) => {
    let turns = 0;
    const agent = agentFlow({
      async agent({ once, tools }) {
        const amount = await once('turn', () => 500 + turns++);
        return [await tools.refund('small', { amount: 5 }), await tools.refund('large', { amount })];
      },
    });
    const { run, engine: first } = await start(agent);
    expect([run.status, agent.calls('agent')[0].signal.aborted]).toEqual(['paused', true]);
    expect(requestAt(run, 'allow:large')).toMatchObject({
      tool: 'refund',
      subject: { item: { amount: 500 } },
      calls: [{ tool: 'refund', key: 'small', input: { amount: 5 }, status: 'passed', fact: false }],
    });
    expect(run.nodes.filter(({ label }) => ['agent', 'refund'].includes(label))).toMatchObject([
      { status: 'waiting' },
      { status: 'waiting', callsLeft: 1, items: [{ status: 'passed' }, { status: 'waiting' }] },
    ]);
    const passed = await decide(await restart(first, agent), run, 'allow:large', yes());
    expect(passed.outputs.agent).toMatchObject([
      { status: 'passed', outputs: { pay: 'pay small 1' } },
      { status: 'passed', outputs: { pay: 'pay large 1', allow: { approvals: [{ by: 'dana' }] } } },
    ]);
    expect([passed.status, turns, amountsPaid(agent)]).toEqual(['passed', 1, [5, 500]]);
    expect(agent.calls('agent').map(({ attempt }) => attempt)).toEqual([1, 1]);
  });

  test('a no is the result of its call, and parallel calls do not wait for one another', async ({ open }) => {
    const agent = agentFlow({
      agent: ({ tools }) =>
        Promise.all([tools.refund('a', { amount: 200 }), tools.refund('b', { amount: 300 }), tools.lookup('c', {})]),
    });
    const engine = await open(agent, { concurrency: 1 });
    const run = await engine.start(agent);
    expect([placesOf(run.requests), agent.calls('look').length]).toEqual([['allow:a', 'allow:b'], 1]);
    const half = await decide(engine, run, 'allow:b', yes());
    expect([half.status, amountsPaid(agent)]).toEqual(['paused', [300]]);
    expect((await decide(engine, half, 'allow:a', no('too much'))).outputs.agent).toMatchObject([
      { status: 'declined', by: 'dana', note: 'too much' },
      { status: 'passed' },
      { status: 'passed', outputs: { look: 'look c 1' } },
    ]);
  });

  test('a handler is not let go while a once is running, and nothing counts once it has been', async ({ start }) => {
    const agent = agentFlow({
      async agent({ once, tools }) {
        const slow = once('slow', () => new Promise((resolve) => setTimeout(resolve, 200, 'stored')));
        return (await Promise.all([slow, tools.refund('a', { amount: 200 })]))[0];
      },
    });
    const { engine, run } = await start(agent);
    const [{ once, tools }] = agent.calls('agent');
    const late = [once('late', throwing('ran')), tools.refund('late', { amount: 1 })];
    await engine.resume(run.id);
    expect(await Promise.race([...late, 'unsettled'])).toBe('unsettled');
    expect((await logged(engine, run.id, 'once-stored')).map(({ key }) => key)).toEqual(['slow']);
    expect(await logged(engine, run.id, 'call-started')).toHaveLength(1);
  });

  test('invalid calls spend maxCalls, and a call after exhausted fails the step', async ({ start }) => {
    const results = [];
    const agent = agentFlow({
      async agent({ tools }) {
        results.push(await tools.refund(1, { amount: 'all' }), await tools.refund(2, { amount: 1n }));
        results.push(...(await Promise.all([3, 4, 5].map((key) => tools.refund(key, { amount: key })))));
        await tools.refund(6, { amount: 6 }).catch(() => {});
        return 'went on';
      },
    });
    const { run } = await start(agent);
    expect(results.map(({ status }) => status)).toEqual(['invalid', 'invalid', 'passed', 'exhausted', 'exhausted']);
    expect(results[0].note).toMatch(/^input.amount: .*expected number/);
    expect([codesOf(run), amountsPaid(agent)]).toEqual([['calls-exhausted'], [3]]);
  });

  test('a yes is never spent on other arguments, whatever the handler catches', async ({ start }) => {
    const refunding = (amount) => (context) => context.tools.refund('a', { amount }).catch(() => 'caught');
    const agent = agentFlow(
      { agent: inTurn(refunding(200), refunding(9000), refunding(200)) },
      { agent: { retries: 3 } },
    );
    const { engine, run } = await start(agent);
    expect(codesOf(await decide(engine, run, 'allow:a', yes()))).toEqual(['call-mismatch']);
    expect([(await engine.retry(run.id)).status, amountsPaid(agent)]).toEqual(['passed', [200]]);
  });

  test('a handler that returns with a call open fails, and the call starts nothing until a retry', async ({
    start,
  }) => {
    const racing = ({ tools }) => Promise.race([tools.refund('a', { amount: 200 }), tools.lookup('b')]);
    const agent = agentFlow({ agent: inTurn(racing, ({ tools }) => tools.refund('a', { amount: 200 })) });
    const { engine, run } = await start(agent);
    expect(codesOf(run)).toEqual(['calls-open']);
    expect([(await decide(engine, run, 'allow:a', yes())).status, amountsPaid(agent)]).toEqual(['failed', []]);
    expect([(await engine.retry(run.id)).status, amountsPaid(agent)]).toEqual(['passed', [200]]);

    const careless = agentFlow({ agent: ({ tools }) => void tools.refund('a', { amount: 1 }) });
    expect([codesOf((await start(careless)).run), amountsPaid(careless)]).toEqual([['calls-open'], []]);
  });

  test('a call inside once, or without a key, fails the step with the reason', async ({ start }) => {
    const agent = agentFlow({
      agent: inTurn(
        ({ once, tools }) => once('loop', () => tools.lookup('a')),
        ({ tools }) => tools.lookup(undefined),
      ),
    });
    const { engine, run } = await start(agent);
    expect(run.failures[0].message).toMatch(/"lookup" was called inside once/);
    expect((await engine.retry(run.id)).failures[0].message).toBe(
      'the key of a call of "lookup" is missing: a tool takes (key, input)',
    );
  });

  test('a call in doubt stays open, and its tool starts no other until it is resolved', async ({ start }) => {
    const agent = agentFlow({
      agent: ({ tools }) => Promise.all([tools.refund('a', { amount: 1 }), tools.refund('b', { amount: 200 })]),
      pay: inTurn(throwing('lost'), () => 'paid'),
    });
    const { engine, run } = await start(agent);
    const stopped = await decide(engine, run, 'allow:b', yes());
    expect([stopped.status, amountsPaid(agent)]).toEqual(['failed', [1]]);
    await refusal(engine.retry(run.id), 'in-doubt');
    await engine.resolve(run.id, 'pay', { by: 'ops', item: 'a', done: true, output: 'found' });
    expect((await engine.resume(run.id)).outputs.agent.map(({ outputs }) => outputs.pay)).toEqual(['found', 'paid']);
  });

  test('a no inside a call goes to a step inside, and a declined call is undone before it ends', async ({ start }) => {
    const steps = [
      step('hold', { undo: true }),
      check('lint', { target: 'hold', maxKickbacks: 1, onExhausted: 'decline' }),
    ];
    const agent = agentFlow(
      {
        agent: async ({ tools }) => [await tools.book('a'), agent.undone().map(({ reason }) => reason)],
        lint: () => ({ approved: false, note: 'wrong' }),
      },
      { tools: [tool('book', { maxCalls: 1, steps })] },
    );
    expect((await start(agent)).run.outputs.agent).toEqual([
      { status: 'declined', by: null, note: 'wrong' },
      ['kickback', 'declined'],
    ]);
  });

  test('a yes before the agent does not speak for its calls', async ({ start }) => {
    const paying = tool('refund', { input: refundInput, maxCalls: 1, steps: [step('pay', text)] });
    const agent = agentFlow(
      { agent: ({ tools }) => tools.refund('a', { amount: 1 }) },
      { tools: [paying], before: [ask('begin')], rules: [requireHumanBefore('pay', { mode: 'suspend' })] },
    );
    const { engine, run } = await start(agent);
    const held = await decide(engine, run, 'begin', yes());
    expect(requestAt(held, 'pay:a')).toMatchObject({ kind: 'hold', tool: 'refund', subject: { item: { amount: 1 } } });
    expect((await decide(engine, held, 'pay:a', yes())).status).toBe('passed');
  });

  test('a cancel closes the requests of calls, and ends a handler that waits for one', async ({ open, latch }) => {
    const [looking, finish] = [latch(), latch()];
    const agent = agentFlow(
      {
        agent: ({ tools }) => Promise.all([tools.refund('a', { amount: 200 }), tools.lookup('b')]),
        look() {
          looking.release();
          return finish.released.then(() => 'seen');
        },
      },
      { agent: { undo: true } },
    );
    const engine = await open(agent);
    const running = engine.start(agent, undefined, { id: 'r' });
    await looking.released;
    await engine.cancel('r');
    finish.release();
    expect(await running).toMatchObject({ status: 'cancelled', requests: [] });
    expect(agent.undone()).toHaveLength(1);
  });

  test('a migration asks an open call again under its new terms, and keeps what the handler has', async (world) => {
    let turns = 0;
    const handlers = {
      async agent({ once, tools }) {
        await once('turn', () => turns++);
        await tools.refund('a', { amount: 1 });
        return tools.refund('b', { amount: 200 });
      },
    };
    const { engine: old, run } = await world.start(agentFlow(handlers, { tools: [refundTool()] }));
    const input = refundInput.extend({ currency: z.string().default('EUR') });
    const stricter = agentFlow(handlers, {
      tools: [refundTool({ input, allow: { approvers: ['ana'] } }), lookupTool()],
    });
    const engine = await world.restart(old, stricter);
    expect(placesOf((await engine.migrate(run.id, { by: 'ops', allowWeaker: true })).voided)).toEqual(['allow:b']);
    const asked = await engine.resume(run.id);
    expect(requestAt(asked, 'allow:b')).toMatchObject({ approvers: ['ana'], subject: { item: { currency: 'EUR' } } });
    const passed = await decide(engine, asked, 'allow:b', yes('ana'));
    expect([passed.status, turns, amountsPaid(stricter)]).toEqual(['passed', 1, [200]]);
  });

  test('a migration that would redo a step whose call has paid is refused', async ({ start, restart }) => {
    const handlers = { agent: ({ tools }) => tools.refund('a', { amount: 1 }) };
    const { engine: old, run } = await start(agentFlow(handlers, { after: [ask('send')] }));
    const engine = await restart(old, agentFlow(handlers, { before: [step('brief')], after: [ask('send')] }));
    expect((await refusal(engine.migrate(run.id), 'migration-refused')).message).toMatch(/void "pay" for "a"/);
  });
}
