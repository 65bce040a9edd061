import { expect } from 'vitest';
import { z } from 'zod';
import { step } from '../../../compiler/dsl/index.js';
import { StepError } from '../../../runtime/index.js';
import { flow, inTurn, text, throwing } from '../../support/flows.js';
import { eventually, logged, refusal } from './play.js';

const paying = (pay, options = {}) =>
  flow([step('pay', { ...text, irreversible: true, ...options }), step('ship')], { pay });
const notDone = { by: 'sam', done: false };

export function doubt(test) {
  test('an irreversible step that threw is in doubt, and runs again only once a person says that it did nothing', async ({
    start,
  }) => {
    const order = paying(inTurn(throwing('the line dropped'), () => 'paid'));
    const { engine, run } = await start(order);
    expect(run.failures).toEqual([
      { code: 'threw', label: 'pay', message: 'the line dropped', inDoubt: true, needsOutput: true },
    ]);
    expect((await refusal(engine.retry(run.id), 'in-doubt')).message).toContain('resolve');
    expect(await engine.resume(run.id)).toEqual(run);
    for (const _repeat of [1, 2]) expect((await engine.resolve(run.id, 'pay', notDone)).status).toBe('running');
    expect(order.calls('pay')).toHaveLength(1);
    expect(await engine.retry(run.id)).toMatchObject({ status: 'passed', outputs: { pay: 'paid' } });
    expect(await logged(engine, run.id, 'node-resolved')).toMatchObject([{ label: 'pay', by: 'sam', done: false }]);
    const [first, second] = order.calls('pay');
    expect(second).toMatchObject({ attempt: 2, idempotencyKey: first.idempotencyKey });
  });

  test('a step that is resolved as done passes with that output, parsed, and is not called again', async ({
    start,
  }) => {
    const order = paying(throwing('the line dropped'), { output: z.string().trim() });
    const { engine, run } = await start(order);
    for (const wrong of [
      { by: 'sam', done: true },
      { by: 'sam', done: true, output: 7 },
      { ...notDone, output: 'x' },
      { done: true },
    ]) {
      await refusal(engine.resolve(run.id, 'pay', wrong), 'option-invalid');
    }
    for (const label of ['ship', 'absent']) await refusal(engine.resolve(run.id, label, notDone), 'nothing-to-resolve');
    await engine.resolve(run.id, 'pay', { by: 'sam', done: true, output: ' R-1 ' });
    const { message } = await refusal(engine.resolve(run.id, 'pay', { by: 'lee', done: false }), 'nothing-to-resolve');
    expect(message).toContain('sam has said that it took effect');
    expect(await engine.resume(run.id)).toMatchObject({ status: 'passed', outputs: { pay: 'R-1' } });
    expect(order.calls('pay')).toHaveLength(1);
  });

  test('a receipt that does not fit is kept, and passes under a mended schema without another call', async ({
    start,
    restart,
  }) => {
    const receipt = () => ({ id: 41 });
    const strict = paying(receipt, { output: z.object({ id: z.string() }) });
    let { engine, run } = await start(strict);
    expect(run.failures).toMatchObject([{ code: 'output-invalid', inDoubt: true, returned: { value: { id: 41 } } }]);
    expect((await refusal(engine.retry(run.id), 'in-doubt')).message).toContain('output.id');
    await refusal(engine.resolve(run.id, 'pay', notDone), 'in-doubt');
    const mended = paying(receipt, { output: z.object({ id: z.coerce.string() }) });
    engine = await restart(engine, mended);
    expect(await engine.retry(run.id)).toMatchObject({ status: 'passed', outputs: { pay: { id: '41' } } });
    expect([strict.calls('pay').length, mended.calls('pay').length]).toEqual([1, 0]);
  });

  test('a receipt that is not JSON is kept as text, and only a person can pass the step', async ({ start }) => {
    const { engine, run } = await start(paying(() => new Map([['id', 41]])));
    expect(run.failures).toMatchObject([{ inDoubt: true, returned: {}, causes: ['it returned [["id",41]]'] }]);
    await refusal(engine.retry(run.id), 'in-doubt');
    await refusal(engine.resolve(run.id, 'pay', notDone), 'in-doubt');
    await engine.resolve(run.id, 'pay', { by: 'sam', done: true, output: '41' });
    expect((await engine.resume(run.id)).status).toBe('passed');
  });

  test('a step that says that nothing happened is not in doubt', async ({ start }) => {
    const declined = () => Promise.reject(new StepError('the card was declined', { noEffect: true }));
    const { engine, run } = await start(paying(inTurn(declined, () => 'paid')));
    expect(run.failures).toEqual([{ code: 'threw', label: 'pay', message: 'the card was declined' }]);
    await refusal(engine.resolve(run.id, 'pay', notDone), 'nothing-to-resolve');
    expect((await engine.retry(run.id)).status).toBe('passed');
  });

  test('a late success passes a step that was said not to be done, if it has not started again', async ({
    start,
    latch,
  }) => {
    const bank = latch();
    const order = paying(() => bank.released.then(() => 'paid'), { timeout: '50ms' });
    const { engine, run } = await start(order);
    await engine.resolve(run.id, 'pay', notDone);
    bank.release();
    await eventually(async () => expect((await engine.get(run.id)).outputs).toEqual({ pay: 'paid' }));
    expect(await engine.resume(run.id)).toMatchObject({ status: 'passed', warnings: [] });
    expect(order.calls('pay')).toHaveLength(1);
  });

  test('a late success after a second call is a warning, also once the run has passed', async ({ start, latch }) => {
    const bank = latch();
    const first = () => bank.released.then(() => 'first receipt');
    const { engine, run } = await start(
      paying(
        inTurn(first, () => 'second receipt'),
        { timeout: '50ms' },
      ),
    );
    await engine.resolve(run.id, 'pay', notDone);
    expect((await engine.resume(run.id)).status).toBe('passed');
    bank.release();
    await eventually(async () =>
      expect(await engine.get(run.id)).toMatchObject({
        outputs: { pay: 'second receipt' },
        warnings: [{ code: 'ran-twice', label: 'pay' }],
      }),
    );
    expect(await logged(engine, run.id, 'late-success')).toMatchObject([{ output: 'first receipt' }]);
  });

  test('after a late success, a second call that did nothing does not allow a third', async ({ start, latch }) => {
    const bank = latch();
    const duplicate = () => Promise.reject(new StepError('a payment is under way', { noEffect: true }));
    const order = paying(
      inTurn(() => bank.released.then(() => 'paid'), duplicate),
      { timeout: '50ms' },
    );
    const { engine, run } = await start(order);
    await engine.resolve(run.id, 'pay', notDone);
    await engine.resume(run.id);
    bank.release();
    await eventually(async () => expect((await engine.get(run.id)).failures).toMatchObject([{ inDoubt: true }]));
    await refusal(engine.retry(run.id), 'in-doubt');
    await refusal(engine.resolve(run.id, 'pay', notDone), 'in-doubt');
  });

  test('a failed run can be cancelled, and then nothing starts it again', async ({ start, open }) => {
    const order = paying(throwing('the line dropped'));
    const { engine, run } = await start(order);
    expect(await engine.cancel(run.id, { by: 'sam' })).toMatchObject({
      status: 'cancelled',
      failures: [{ inDoubt: true }],
    });
    await refusal(engine.retry(run.id), 'run-ended');
    const changed = await open(paying(throwing('unused'), { timeout: '1h' }));
    await changed.resolve(run.id, 'pay', { by: 'sam', done: true, output: 'by hand' });
    expect(await engine.resume(run.id)).toMatchObject({
      status: 'cancelled',
      failures: [],
      outputs: { pay: 'by hand' },
    });
    expect(order.calls('ship')).toEqual([]);
  });

  test('a run that is stopped by a schema still takes a resolution, and is not told to migrate', async ({
    start,
    restart,
  }) => {
    const version = (output) =>
      flow([step('calc', { output }), step('pay', { ...text, irreversible: true })], { pay: throwing('no line') });
    const { engine, run } = await start(version(z.string()));
    const later = await restart(engine, version(z.number()));
    const resolved = await later.resolve(run.id, 'pay', { by: 'sam', done: true, output: 'R-1' });
    expect(resolved).toMatchObject({
      outputs: { pay: 'R-1' },
      incompatible: expect.stringMatching(/accept it, or cancel/),
    });
  });
}
