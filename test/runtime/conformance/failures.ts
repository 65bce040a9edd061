import { expect } from 'vitest';
import { z } from 'zod';
import { check, step } from '../../../compiler/dsl/index.js';
import { StepError } from '../../../runtime/index.js';
import { ask, flow, inTurn, reviewed, text, throwing } from '../../support/flows.js';
import { aborted, asked, decide, eventually, logged, no, refusal, yes } from './play.js';

const irreversible = { ...text, irreversible: true };

export function failures(test) {
  test('a throw blocks only what is downstream, and retry goes on from it with the same key', async ({
    start,
    restart,
  }) => {
    const branches = flow(
      [step('first'), step('flaky'), step('after'), ask('sign', { needs: [] }), step('aside', { needs: ['sign'] })],
      { flaky: inTurn(throwing('boom'), () => {}) },
    );
    let { engine, run } = await start(branches);
    const failed = [{ code: 'threw', label: 'flaky', message: 'boom' }];
    expect(run).toMatchObject({ status: 'paused', failures: failed });
    expect(await decide(engine, run, 'sign', yes())).toMatchObject({ status: 'failed', failures: failed });
    expect(branches.calls('after')).toEqual([]);

    engine = await restart(engine, branches);
    expect((await engine.resume(run.id)).status).toBe('failed');
    expect(await engine.retry(run.id, { by: 'sam' })).toMatchObject({ status: 'passed', failures: [] });
    const [before, after] = branches.calls('flaky');
    expect(after).toMatchObject({ round: 1, attempt: 2, idempotencyKey: before.idempotencyKey });
    for (const label of ['first', 'aside', 'after']) expect(branches.calls(label)).toHaveLength(1);
    await refusal(engine.retry(run.id), 'run-ended');
  });

  test('retry needs a failure', async ({ start }) => {
    const { engine, run } = await start(reviewed());
    await refusal(engine.retry(run.id), 'nothing-to-retry');
  });

  test('retries back off, keep the key, and run out', async ({ start }) => {
    const broken = flow([step('flaky', { retries: 2 })], { flaky: throwing('boom') });
    const { engine, run } = await start(broken);
    expect(run.failures).toEqual([{ code: 'threw', label: 'flaky', message: 'boom' }]);
    expect(broken.calls('flaky').map(({ attempt }) => attempt)).toEqual([1, 2, 3]);
    expect(new Set(broken.calls('flaky').map(({ idempotencyKey }) => idempotencyKey)).size).toBe(1);
    const [first, second] = await logged(engine, run.id, 'node-failed');
    const wait = ({ at, retryAt }) => Date.parse(retryAt) - Date.parse(at);
    expect(wait(second)).toBeGreaterThan(wait(first));
    expect((await logged(engine, run.id, 'node-started'))[2].at >= second.retryAt).toBe(true);
  });

  test('a check that throws is retried, and has not said no', async ({ start }) => {
    const flaky = flow([step('write'), check('lint', { target: 'write', maxKickbacks: 1, retries: 1 })], {
      lint: inTurn(throwing('boom'), () => ({ approved: true })),
    });
    expect((await start(flaky)).run).toMatchObject({ status: 'passed', budgets: [{ left: 1 }] });
  });

  test('anything can be thrown', async ({ start }) => {
    const thrown = ['text', null, { message: 'an object' }, Object.create(null), new Error('')];
    const labels = thrown.map((_, index) => `step${index}`);
    const handlers = Object.fromEntries(labels.map((label, index) => [label, () => Promise.reject(thrown[index])]));
    const { run } = await start(
      flow(
        labels.map((label) => step(label, { needs: [] })),
        handlers,
      ),
    );
    const messages = labels.map((label) => run.failures.find((failure) => failure.label === label).message);
    expect(messages).toEqual(['text', 'null', 'an object', expect.stringMatching(/\S/), expect.stringMatching(/\S/)]);
  });

  test('a timeout aborts the signal and fails the attempt, whether or not the handler stops', async ({
    start,
    latch,
  }) => {
    const never = latch();
    const slow = flow([step('slow', { timeout: '100ms', retries: 1 }), step('after')], { slow: () => never.released });
    const { run } = await start(slow);
    expect(run).toMatchObject({ status: 'failed', failures: [{ code: 'timed-out', label: 'slow' }] });
    expect(slow.calls('slow').map(({ signal }) => signal.aborted)).toEqual([true, true]);
  });

  test('an output that fails its schema names the field, and is not stored', async ({ start }) => {
    const output = z.object({ count: z.number().refine((count) => count % 2 === 0, 'must be even') });
    const { run } = await start(flow([step('count', { output })], { count: () => ({ count: 3 }) }));
    expect(run.failures).toMatchObject([
      { code: 'output-invalid', message: expect.stringContaining('output.count: must be even') },
    ]);
    expect(run.outputs).toEqual({});
  });

  test('a failure keeps its causes, and no credential', async ({ start }) => {
    const reset = Object.assign(new Error('socket hang up'), { code: 'ECONNRESET' });
    const circle = new Error('round');
    circle.cause = new Error('and round', { cause: circle });
    const thrown = {
      caused: new TypeError('fetch failed', { cause: reset }),
      plain: { status: 429, error: 'quota', request: { headers: { Authorization: 'Bearer hunter2' } } },
      worded: { message: 'no such card', status: 404 },
      many: new AggregateError(
        [new Error('one is down'), new Error('two is down', { cause: 'a storm' })],
        'all failed',
      ),
      circle,
    };
    const labels = Object.keys(thrown);
    const handlers = Object.fromEntries(labels.map((label) => [label, () => Promise.reject(thrown[label])]));
    const { run } = await start(
      flow(
        labels.map((label) => step(label, { needs: [] })),
        handlers,
      ),
    );
    expect(
      Object.fromEntries(run.failures.map(({ label, message, causes = [] }) => [label, [message, ...causes]])),
    ).toEqual({
      caused: ['fetch failed', 'socket hang up (ECONNRESET)'],
      plain: ['{"status":429,"error":"quota","request":{"headers":"[hidden]"}}'],
      worded: ['no such card', '{"message":"no such card","status":404}'],
      many: ['all failed', 'one is down', 'two is down', 'a storm'],
      circle: ['round', 'and round'],
    });
  });

  test('a StepError ends or delays the retries', async ({ start }) => {
    const fail = (retry) => () => Promise.reject(new StepError('not now', { retry, cause: new Error('429') }));
    const limited = flow([step('call', { retries: 5 })], { call: inTurn(fail('40ms'), fail(false)) });
    const { engine, run } = await start(limited);
    expect(run.failures).toEqual([{ code: 'threw', label: 'call', message: 'not now', causes: ['429'] }]);
    const [first, ...rest] = await logged(engine, run.id, 'node-failed');
    expect([Date.parse(first.retryAt) - Date.parse(first.at), rest.length]).toEqual([40, 1]);
    expect(() => new StepError('not now', { retry: 30 })).toThrow(/retry: expected a duration/);
  });

  for (const [status, end] of [
    ['cancelled', (engine) => engine.cancel('one')],
    ['failed', (engine, request) => engine.answer(request.id, no('never'))],
  ]) {
    test(`a running irreversible step finishes and is recorded after its run is ${status}`, async ({ open, latch }) => {
      const bank = latch();
      const paying = flow([step('pay', irreversible), step('after'), ask('sign', { needs: [] })], {
        pay: ({ signal }) => bank.released.then(() => (signal.aborted ? 'aborted' : 'paid')),
      });
      const engine = await open(paying);
      const driving = engine.start(paying, undefined, { id: 'one' });
      const request = await asked(engine, 'one', 'sign');
      await eventually(() => expect(paying.calls('pay')).toHaveLength(1));
      expect((await end(engine, request)).status).toBe(status);
      bank.release();
      await driving;
      await eventually(async () => expect(await engine.get('one')).toMatchObject({ status, outputs: { pay: 'paid' } }));
      expect(paying.calls('after')).toEqual([]);
    });
  }

  test('an irreversible step that ends soon after its timeout has passed', async ({ start }) => {
    const paying = flow([step('pay', { ...irreversible, timeout: '50ms' })], {
      pay: ({ signal }) => aborted(signal).then(() => 'paid'),
    });
    expect((await start(paying)).run).toMatchObject({ status: 'passed', outputs: { pay: 'paid' } });
  });

  test('an irreversible step that was given up on still has its outcome recorded, and retry does not repeat it', async ({
    start,
    latch,
  }) => {
    const bank = latch();
    const paying = flow([step('pay', { ...irreversible, timeout: '50ms' }), step('after')], {
      pay: () => bank.released.then(() => 'paid'),
    });
    const { engine, run } = await start(paying);
    expect(run.failures).toMatchObject([{ code: 'timed-out', label: 'pay' }]);
    bank.release();
    await eventually(async () => expect((await engine.get(run.id)).outputs).toEqual({ pay: 'paid' }));
    expect((await engine.retry(run.id)).status).toBe('passed');
    expect(paying.calls('pay')).toHaveLength(1);
  });
}
