import { expect } from 'vitest';
import { z } from 'zod';
import { step } from '../../../compiler/dsl/index.js';
import { eventSchema } from '../../../schemas/run/events.js';
import { runSchema } from '../../../schemas/run/views.js';
import { ask, flow, reviewed, shipIt, text } from '../../support/flows.js';
import { aborted, asked, decide, eventually, logged, refusal, yes } from './play.js';

const TICKET = { ticket: 'T-1' };

export function runs(test) {
  test('a run pauses at a person, and each finished step runs once however often the engine restarts', async ({
    start,
    restart,
  }) => {
    const ship = shipIt();
    let { engine, run } = await start(ship, TICKET, { by: 'sam' });
    expect(runSchema.parse(run)).toMatchObject({
      workflow: 'flow',
      status: 'paused',
      startedBy: 'sam',
      input: TICKET,
      failures: [],
      needsMigration: false,
      outputs: { analyse: 'analyse 1', implement: 'implement 1' },
      requests: [
        {
          runId: run.id,
          kind: 'approval',
          label: 'approve',
          round: 1,
          question: 'Good?',
          subject: { implement: 'implement 1' },
          state: 'pending',
          targets: ['implement'],
          kickbacksLeft: 1,
        },
      ],
    });
    engine = await restart(engine, ship);
    expect(await engine.resume(run.id)).toEqual(run);
    await engine.answer(run.requests[0].id, yes('dana', { note: 'fine' }));
    engine = await restart(engine, ship);
    run = await engine.resume(run.id);
    expect(run.status).toBe('passed');
    expect(run.outputs.approve).toEqual({ approvals: [{ by: 'dana', note: 'fine', at: expect.any(String) }] });
    expect(await engine.resume(run.id)).toEqual(run);
    for (const label of ['analyse', 'implement', 'test', 'deploy']) expect(ship.calls(label)).toHaveLength(1);
    expect(ship.calls('deploy')[0]).toMatchObject({
      input: TICKET,
      outputs: run.outputs,
      runId: run.id,
      round: 1,
      attempt: 1,
    });
  });

  test('the log is numbered, valid, paged, and tells the whole story', async ({ start }) => {
    const { engine, run } = await start(reviewed());
    await decide(engine, run, 'review', yes());
    const events = await engine.events(run.id);
    const stored = events.map(({ runId, ...event }) => (event.seq === 1 ? { ...event, runId } : event));
    expect(stored.map((event) => eventSchema.parse(event).type)).toEqual([
      'run-started',
      'node-started',
      'node-passed',
      'request-opened',
      'request-answered',
      'request-closed',
      'node-passed',
      'node-started',
      'node-passed',
      'run-passed',
    ]);
    expect(events).toMatchObject(events.map((_, index) => ({ seq: index + 1, runId: run.id })));
    expect(await engine.events(run.id, { after: 2, limit: 3 })).toEqual(events.slice(2, 5));
  });

  test('the same id and input is the same run, and anything else is a conflict', async ({ open }) => {
    const ship = shipIt();
    const other = flow([step('only')], {}, { name: 'other' });
    const [left, right] = [await open([ship, other]), await open(ship)];
    const [first, second] = await Promise.all([left, right].map((engine) => engine.start(ship, TICKET, { id: 'one' })));
    expect(second).toEqual(first);
    await refusal(left.start(ship, { ticket: 'T-2' }, { id: 'one' }), 'run-conflict');
    await refusal(left.start(other, undefined, { id: 'one' }), 'run-conflict');
    const ended = await decide(left, first, 'approve', yes());
    expect(await right.start(ship, TICKET, { id: 'one' })).toEqual(ended);
    expect(ship.calls('analyse')).toHaveLength(1);
  });

  test('a repeated start is recognised although a default parses differently', async ({ start }) => {
    const fresh = flow({
      input: z.object({ nonce: z.uuid().default(() => crypto.randomUUID()) }),
      steps: [step('only')],
    });
    const { engine, run } = await start(fresh, {}, { id: 'one' });
    expect((await engine.start(fresh, {}, { id: 'one' })).input).toEqual(run.input);
  });

  test('any text can name a run', async ({ open }) => {
    const review = reviewed();
    const engine = await open(review);
    for (const id of ['o\'hara" OR 1=1', 'a/b?c=%20', 'заказ 7', '__proto__']) {
      const run = await engine.start(review, undefined, { id });
      expect(await decide(engine, run, 'review', yes())).toMatchObject({ id, status: 'passed' });
    }
  });

  test('a bad input or option stores nothing', async ({ open }) => {
    const ship = shipIt();
    const engine = await open(ship);
    for (const input of [{ ticket: 7 }, undefined]) {
      const error = await refusal(engine.start(ship, input, { id: 'one' }), 'input-invalid');
      expect(error.details.issues).toMatchObject([{ path: 'input.ticket' }]);
    }
    await refusal(engine.start(ship, TICKET, { id: 'one', driev: false }), 'option-invalid');
    await refusal(engine.start(ship, TICKET, { id: ' ' }), 'option-invalid');
    await refusal(engine.start({ name: 'flow' }, TICKET, { id: 'one' }), 'option-invalid');
    await refusal(engine.get('one'), 'run-unknown');
  });

  test('unknown runs and requests are named', async ({ open }) => {
    const engine = await open(reviewed());
    for (const call of ['get', 'resume', 'events', 'manifest', 'cancel', 'retry', 'migrate']) {
      expect((await refusal(engine[call]('missing'), 'run-unknown')).message).toContain('missing');
    }
    await refusal(engine.request('missing'), 'request-unknown');
    await refusal(engine.answer('missing', yes()), 'request-unknown');
    await refusal(engine.claim('missing', { by: 'router' }), 'request-unknown');
  });

  test('branches run at the same time, and a handler sees only what is upstream', async ({ start, latch }) => {
    const [left, right] = [latch(), latch()];
    const meet =
      (own, other) =>
      async ({ label }) => {
        own.release();
        await other.released;
        return label;
      };
    const parallel = flow(
      [step('left', text), step('right', { ...text, needs: [] }), step('after', { needs: ['left'] }), step('join')],
      { left: meet(left, right), right: meet(right, left) },
    );
    expect((await start(parallel)).run.status).toBe('passed');
    expect({ ...parallel.calls('after')[0].outputs }).toEqual({ left: 'left' });
    expect({ ...parallel.calls('join')[0].outputs }).toEqual({ left: 'left', right: 'right' });
  });

  test('a condition skips its node alone, and a missing value fails safe', async ({ open }) => {
    const conditional = flow({
      input: z.object({ amount: z.number().optional() }),
      steps: [
        step('audit', { ...text, when: { 'input.amount': { gt: 100 } } }),
        ask('sign', { waiveWhen: { 'input.amount': { lte: 100 } } }),
        step('pay'),
      ],
    });
    const engine = await open(conditional);
    const small = await engine.start(conditional, { amount: 100 });
    expect(small.status).toBe('passed');
    expect(small.outputs).toEqual({});
    expect(await engine.start(conditional, { amount: 101 })).toMatchObject({
      status: 'paused',
      outputs: { audit: 'audit 1' },
    });
    expect((await engine.start(conditional, {})).nodes.map(({ status }) => status)).toEqual([
      'skipped',
      'waiting',
      'pending',
    ]);
  });

  test('cancel closes the requests, aborts the steps, and is for good', async ({ open }) => {
    const slow = flow([step('work'), ask('sign', { needs: [] }), step('after')], {
      work: ({ signal }) => aborted(signal),
    });
    const [engine, other] = [await open(slow), await open(slow)];
    const driving = engine.start(slow, undefined, { id: 'one' });
    const request = await asked(other, 'one', 'sign');
    const [{ signal }] = await eventually(() =>
      slow.calls('work').length > 0 ? slow.calls('work') : expect.unreachable(),
    );
    expect(await other.cancel('one', { by: 'sam', note: 'not needed' })).toMatchObject({
      status: 'cancelled',
      requests: [],
    });
    await aborted(signal);
    expect((await driving).status).toBe('cancelled');
    expect((await refusal(other.answer(request.id, yes()), 'request-closed')).details.request.state).toBe('cancelled');
    await refusal(other.retry('one'), 'run-ended');
    expect((await other.cancel('one')).status).toBe('cancelled');
    expect(await logged(other, 'one', 'run-cancelled')).toMatchObject([{ by: 'sam', note: 'not needed' }]);
    expect(slow.calls('after')).toEqual([]);
  });

  test('a run that has passed cannot be cancelled', async ({ start }) => {
    const { engine, run } = await start(flow([step('only')]));
    await refusal(engine.cancel(run.id), 'run-ended');
    expect((await engine.get(run.id)).status).toBe('passed');
  });

  test('a closed engine refuses calls', async ({ start }) => {
    const review = reviewed();
    const { engine, run } = await start(review);
    await engine.close();
    await refusal(engine.start(review), 'engine-closed');
    await refusal(engine.get(run.id), 'engine-closed');
    await refusal(engine.answer(run.requests[0].id, yes()), 'engine-closed');
    await refusal(engine.work(), 'engine-closed');
  });
}
