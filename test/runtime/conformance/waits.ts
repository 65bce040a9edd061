import { expect } from 'vitest';
import { z } from 'zod';
import { each, step, wait } from '../../../compiler/dsl/index.js';
import { ask, flow, listInput, overList, text } from '../../support/flows.js';
import { decide, logged, no, past, placesOf, reaches, refusal, yes } from './play.js';

const DAY = 86_400_000;
const payment = z.object({ amount: z.number(), currency: z.string().default('EUR') });

function charged({ charge, ...options } = {}) {
  const steps = [
    step('charge', text),
    wait('paid', { message: payment, key: 'charge', ...options }),
    ask('ok', { target: 'charge', maxKickbacks: 2 }),
  ];
  return flow(steps, charge ? { charge } : {});
}

export function waits(test) {
  test('a timed wait pauses the run, survives a restart, and a worker ends it', async ({ start, restart }) => {
    const soaking = flow([
      wait('long', { for: '30d' }),
      wait('short', { for: '300ms', needs: [] }),
      step('next', { needs: ['short'] }),
    ]);
    let { engine, run } = await start(soaking);
    const [long] = run.waits;
    expect([run.status, Date.parse(long.until) - Date.parse(run.startedAt)]).toEqual(['paused', 30 * DAY]);
    engine = await restart(engine, soaking);
    void engine.work();
    await expect.poll(() => soaking.calls('next').length, { timeout: 90_000 }).toBe(1);
    expect((await reaches(engine, run.id, 'paused')).waits).toEqual([long]);
  });

  test('it counts from the yes that made it ready, and a kickback starts it afresh', async ({ start }) => {
    const gate = { target: 'deploy', maxKickbacks: 1, needs: ['deploy'] };
    const soaking = flow([step('deploy'), ask('go'), wait('soak', { for: '1d' }), ask('stop', gate)]);
    let { engine, run } = await start(soaking);
    const { updatedAt } = await engine.answer(run.requests[0].id, yes());
    await past(updatedAt);
    run = await engine.resume(run.id);
    expect(Date.parse(run.waits[0].until)).toBe(Date.parse(updatedAt) + DAY);
    run = await decide(engine, run, 'stop', no('again'));
    expect(run.waits).toEqual([]);
    run = await decide(engine, run, 'go', yes());
    expect(run.waits[0].round).toBe(2);
    expect(Date.parse(run.waits[0].until)).toBeGreaterThan(Date.parse(updatedAt) + DAY);
  });

  test('until passes at once if it is past, and fails on what is no time', async ({ open }) => {
    const input = z.object({ at: z.string().optional() });
    const dated = flow({ input, steps: [wait('launch', { until: 'input.at' })] });
    const engine = await open(dated);
    expect((await engine.start(dated, { at: '2001-01-01T00:00:00Z' })).status).toBe('passed');
    for (const [at, until] of [
      ['2199-01-01T10:00+02:00', '2199-01-01T08:00:00.000Z'],
      ['2199-01-01', '2199-01-01T00:00:00.000Z'],
    ])
      expect((await engine.start(dated, { at })).waits).toMatchObject([{ until }]);
    for (const at of [undefined, 'tomorrow', '2199-01-01T10:00:00'])
      expect((await engine.start(dated, { at })).failures).toMatchObject([{ code: 'wait-invalid', label: 'launch' }]);
  });

  test('a message with the key passes it, parsed, and is in the next subject', async ({ start, restart }) => {
    const paying = charged();
    let { engine, run } = await start(paying);
    expect(run).toMatchObject({ status: 'paused', waits: [{ label: 'paid', key: 'charge 1' }] });
    engine = await restart(engine, paying);
    expect((await engine.send(run.id, 'paid', { amount: 1 }, { key: 'another' })).status).toBe('paused');
    await engine.send(run.id, 'paid', { amount: 5 }, { key: 'charge 1', by: 'bank' });
    run = await engine.resume(run.id);
    expect(run.requests[0].subject).toEqual({ charge: 'charge 1', paid: { amount: 5, currency: 'EUR' } });
  });

  test('a message that is wrong is refused, and nothing is logged', async ({ start }) => {
    const { engine, run } = await start(charged());
    const key = 'charge 1';
    for (const [label, value, options, cause] of [
      ['paid', { amount: 'x' }, { key }, 'message.amount'],
      ['paid', { amount: 1 }, {}, 'needs a key'],
      ['charge', { amount: 1 }, { key }, 'send it to "paid"'],
    ])
      expect((await refusal(engine.send(run.id, label, value, options), 'message-invalid')).message).toContain(cause);
    await refusal(engine.send('nobody', 'paid', { amount: 1 }, { key }), 'run-unknown');
    expect(await engine.get(run.id)).toEqual(run);
  });

  test('an early message is kept, a repeated id is harmless, and an ended run takes none', async ({ open }) => {
    const signing = flow([step('mail'), wait('signed', { message: z.string() })]);
    const engine = await open(signing);
    const { id } = await engine.start(signing, {}, { drive: false });
    await Promise.all([1, 2].map(() => engine.send(id, 'signed', 'first', { id: 'e1' })));
    await engine.send(id, 'signed', 'second');
    expect(await engine.resume(id)).toMatchObject({ status: 'passed', outputs: { signed: 'first' } });
    expect((await engine.send(id, 'signed', 'first', { id: 'e1' })).status).toBe('passed');
    await refusal(engine.send(id, 'signed', 'third'), 'run-ended');
    expect(await logged(engine, id, 'message-received')).toHaveLength(2);
  });

  test('no message of one round passes the next, even with the same key', async ({ start }) => {
    let { engine, run } = await start(charged({ charge: () => 'same' }));
    for (const amount of [1, 2]) await engine.send(run.id, 'paid', { amount }, { key: 'same' });
    run = await decide(engine, await engine.resume(run.id), 'ok', no('again'));
    expect(run).toMatchObject({ requests: [], waits: [{ round: 2 }] });
    expect((await engine.send(run.id, 'paid', { amount: 3 }, { key: 'same' })).outputs.paid.amount).toBe(3);
  });

  test('at its deadline it fails, and a retry uses what has come since', async ({ start }) => {
    const { engine, run } = await start(charged({ timeout: '100ms' }));
    await past((await logged(engine, run.id, 'wait-started'))[0].expiresAt);
    const late = await engine.send(run.id, 'paid', { amount: 1 }, { key: 'charge 1' });
    expect(late).toMatchObject({ status: 'failed', failures: [{ code: 'timed-out', label: 'paid' }] });
    expect((await engine.retry(run.id)).requests).toMatchObject([{ label: 'ok' }]);
  });

  test('in a scope, a message passes the item with its key', async ({ start }) => {
    const inside = [wait('signed', { message: z.string(), key: 'item' })];
    const signing = flow({ input: listInput, steps: [each('all', { ...overList, steps: inside })] });
    let { engine, run } = await start(signing, { list: ['a', 'b'] });
    run = await engine.send(run.id, 'signed', 'by b', { key: 'b' });
    expect(placesOf(run.waits)).toEqual(['signed:a']);
    await engine.send(run.id, 'signed', 'by a', { key: 'a' });
    expect((await engine.resume(run.id)).outputs.all.map(({ outputs }) => outputs.signed)).toEqual(['by a', 'by b']);
  });

  test('a cancelled run waits for nothing', async ({ start }) => {
    const { engine, run } = await start(flow([wait('soak', { for: '200ms' })]));
    const [{ until }] = await logged(engine, run.id, 'wait-started');
    const cancelled = await engine.cancel(run.id).catch(() => engine.get(run.id));
    await past(until);
    expect([cancelled.waits, await engine.get(run.id)]).toEqual([[], cancelled]);
  });

  test('conditions read lists, absent values, and whether a node ran', async ({ open }) => {
    const input = z.object({ tags: z.array(z.string()), coupon: z.string().nullish() });
    const branching = flow({
      input,
      steps: [
        step('linux', { when: { 'input.tags': { contains: 'linux' } } }),
        step('upload', { when: { linux: { ran: true } } }),
        step('explain', { when: { linux: { ran: false } } }),
        step('discount', { when: { 'input.coupon': { exists: true } } }),
        step('full', { when: { 'input.coupon': { exists: false } } }),
      ],
    });
    const engine = await open(branching);
    const ran = async (given) =>
      (await engine.start(branching, given)).nodes.flatMap(({ label, status }) => (status === 'passed' ? label : []));
    expect(await ran({ tags: ['mac', 'linux'], coupon: '' })).toEqual(['linux', 'upload', 'discount']);
    expect(await ran({ tags: ['linux-arm'], coupon: null })).toEqual(['explain', 'full']);
    expect(await ran({ tags: [] })).toEqual(['explain', 'full']);
  });

  test("an item's early message does not pass the round after a no to its list", async ({ start }) => {
    const inside = [ask('go'), wait('signed', { message: z.string(), key: 'item' })];
    const signing = flow(
      [
        step('plan', { output: z.array(z.string()).min(1) }),
        each('all', { over: 'plan', maxItems: 2, steps: inside }),
        ask('stop', { needs: ['plan'], target: 'plan', maxKickbacks: 1 }),
      ],
      { plan: () => ['a'] },
      { unchecked: true },
    );
    let { engine, run } = await start(signing);
    await engine.send(run.id, 'signed', 'the first plan', { key: 'a' });
    run = await decide(engine, await decide(engine, run, 'stop', no('again')), 'go:a', yes());
    expect(placesOf(run.waits)).toEqual(['signed:a']);
  });

  test('no message passes a round that a migration began after it came', async ({ start, restart }) => {
    const version = (...before) =>
      flow([...before, step('charge', text), wait('paid', { message: payment, key: 'charge' }), ask('ok')], {
        charge: () => 'same',
      });
    let { engine, run } = await start(version());
    for (const amount of [1, 2]) await engine.send(run.id, 'paid', { amount }, { key: 'same' });
    engine = await restart(engine, version(step('screen')));
    await engine.migrate(run.id, { by: 'ops', allowWeaker: true });
    expect(await engine.resume(run.id)).toMatchObject({ requests: [], waits: [{ round: 2 }] });
  });

  test('an id belongs to one key', async ({ start }) => {
    const { engine, run } = await start(charged());
    await engine.send(run.id, 'paid', { amount: 1 }, { key: 'another', id: 'e1' });
    await refusal(engine.send(run.id, 'paid', { amount: 1 }, { key: 'charge 1', id: 'e1' }), 'message-invalid');
  });

  test('a wait and a scope are skipped by their conditions', async ({ start }) => {
    const when = { 'input.list': { contains: 'slow' } };
    const steps = [wait('soak', { for: '1d', when }), each('all', { ...overList, when, steps: [step('fix')] })];
    const { run } = await start(flow({ input: listInput, steps }), { list: ['a'] });
    expect([run.status, run.outputs, run.nodes[0].status]).toEqual(['passed', {}, 'skipped']);
  });
}
