import { expect } from 'vitest';
import { each, step } from '../../../compiler/dsl/index.js';
import { ask, flow, inTurn, listInput, overList, text, throwing } from '../../support/flows.js';
import { aborted, decide, eventually, no, reaches, refusal, yes } from './play.js';

const undoable = (label, options = {}) => step(label, { ...text, undo: true, ...options });
const undone = (workflow) =>
  workflow.undone().map(({ label, key, round, reason }) => [label, key ?? [], round, reason].flat().join(' '));

export function undo(test) {
  test('a kickback undoes each voided round, the last first, before its target starts again', async ({ start }) => {
    const steps = [undoable('kept'), undoable('one'), step('plain'), undoable('two')];
    const order = flow([...steps, ask('ok', { target: 'one', maxKickbacks: 1 })]);
    let { engine, run } = await start(order);
    const answered = await engine.answer(run.requests[0].id, no('again'));
    expect(answered.undos.map(({ label, status }) => `${label} ${status}`)).toEqual(['one pending', 'two pending']);
    run = await decide(engine, await engine.resume(run.id), 'ok', yes());
    const log = (await engine.events(run.id)).filter(({ type }) => /^(undo-|node-started)/.test(type));
    expect(log.slice(4, 9).map(({ type, label }) => `${type} ${label}`)).toEqual([
      'undo-started two',
      'undo-passed two',
      'undo-started one',
      'undo-passed one',
      'node-started one',
    ]);
    expect([run.status, ...undone(order)]).toEqual(['passed', 'two 1 kickback', 'one 1 kickback']);
    const [{ output, outputs, runKey, idempotencyKey }] = order.undone();
    expect([output, { ...outputs }]).toEqual(['two 1', { kept: 'kept 1', one: 'one 1' }]);
    expect(runKey).toBe(order.calls('two')[0].idempotencyKey);
    expect(order.calls('two').map((call) => call.idempotencyKey)).not.toContain(idempotencyKey);
  });

  for (const [status, final] of [
    ['declined', 'decline'],
    ['failed', true],
  ]) {
    test(`a run that is ${status} undoes what started, and then runs its finally steps`, async ({ start }) => {
      const steps = [undoable('one'), undoable('skipped', { when: { one: 'never' } }), ask('ok', { final })];
      const seen = [];
      const order = flow(
        { steps: [...steps, undoable('later')], finally: [step('last')] },
        { last: () => void seen.push(...undone(order)) },
      );
      const { engine, run } = await start(order);
      expect(await decide(engine, run, 'ok', no('no'))).toMatchObject({ status, ended: true, undos: [] });
      expect(seen).toEqual([`one 1 ${status}`]);
    });
  }

  test('a round that failed is undone without an output, and only when the run ends for good', async ({ start }) => {
    const order = flow([undoable('hold', { retries: 1 })], { hold: { run: throwing('half done') } });
    const { engine, run } = await start(order);
    expect(order.undone()).toEqual([]);
    await engine.cancel(run.id);
    expect((await engine.resume(run.id)).status).toBe('cancelled');
    expect(order.undone()).toMatchObject([{ output: undefined, reason: 'cancelled', round: 1, attempt: 1 }]);
  });

  test('a running step is aborted and waited for before it is undone', async ({ open, latch }) => {
    const { released, release } = latch();
    const order = flow([undoable('hold')], { hold: { run: () => released.then(() => 'late') } });
    const [engine, other] = [await open(order), await open([])];
    const driving = engine.start(order, {}, { id: 'r' });
    await eventually(() => expect(order.calls('hold')).toHaveLength(1));
    expect(await other.cancel('r')).toMatchObject({ status: 'running', ending: 'cancelled' });
    await aborted(order.calls('hold')[0].signal);
    expect([(await other.cancel('r')).ending, order.undone()]).toEqual(['cancelled', []]);
    release();
    expect([(await driving).status, ...undone(order)]).toEqual(['cancelled', 'hold 1 cancelled']);
  });

  test("an undo has the step's retries, and one that fails leaves the run failed and retryable", async ({ start }) => {
    const failing = throwing('no network');
    const steps = [undoable('one'), undoable('two', { retries: 1 }), ask('ok', { final: 'decline' })];
    const order = flow(steps, { two: { undo: inTurn(failing, failing, () => {}) } });
    let { engine, run } = await start(order);
    run = await decide(engine, run, 'ok', no('no'));
    const failures = [{ code: 'undo-failed', label: 'two', message: 'no network' }];
    expect(run).toMatchObject({ status: 'failed', ended: false, ending: 'declined', failures });
    await refusal(engine.cancel(run.id), 'run-ended');
    expect(await engine.retry(run.id)).toMatchObject({ status: 'declined', failures: [] });
    expect(order.undone().map(({ label, attempt }) => `${label} ${attempt}`)).toEqual([
      'two 1',
      'two 2',
      'two 3',
      'one 1',
    ]);
    expect(new Set(order.undone().map(({ idempotencyKey }) => idempotencyKey)).size).toBe(2);
  });

  test('a failed undo holds back the new round', async ({ start }) => {
    const hold = { undo: inTurn(throwing('no network'), () => {}) };
    const order = flow([undoable('hold'), ask('ok', { target: 'hold', maxKickbacks: 1 })], { hold });
    let { engine, run } = await start(order);
    run = await decide(engine, run, 'ok', no('again'));
    expect([run.status, run.ending, order.calls('hold').length]).toEqual(['failed', undefined, 1]);
    expect((await engine.retry(run.id)).requests).toMatchObject([{ round: 2 }]);
  });

  test('an undo that is interrupted is called again', async ({ start, restart }) => {
    const order = flow([undoable('hold'), ask('ok')], {
      hold: {
        undo: inTurn(
          ({ signal }) => aborted(signal),
          () => {},
        ),
      },
    });
    let { engine, run } = await start(order);
    await engine.cancel(run.id);
    const driving = engine.resume(run.id);
    await eventually(() => expect(order.undone()).toHaveLength(1));
    engine = await restart(engine, order);
    await driving;
    void engine.work();
    await reaches(engine, run.id, 'cancelled');
    expect(order.undone()).toHaveLength(2);
  });

  const paying = (pay) =>
    flow(
      {
        steps: [
          undoable('before'),
          step('pay', { irreversible: true }),
          undoable('after'),
          ask('ok'),
          undoable('beside', { needs: [] }),
        ],
        finally: [step('last')],
      },
      { pay },
    );

  test('nothing upstream of an irreversible step that has passed is undone', async ({ start }) => {
    const order = paying(() => {});
    const { engine, run } = await start(order);
    await decide(engine, run, 'ok', no('no'));
    expect(undone(order).sort()).toEqual(['after 1 failed', 'beside 1 failed']);
  });

  for (const done of [true, false]) {
    test(`while it is in doubt, what is upstream waits to be resolved as ${done ? '' : 'not '}done`, async ({
      start,
    }) => {
      const order = paying(throwing('timeout'));
      let { engine, run } = await start(order);
      await engine.cancel(run.id);
      run = await engine.resume(run.id);
      expect(run).toMatchObject({ status: 'running', ending: 'cancelled', failures: [{ inDoubt: true }] });
      expect([undone(order), order.calls('last')]).toEqual([['beside 1 cancelled'], []]);
      await refusal(engine.retry(run.id), 'in-doubt');
      await engine.resolve(run.id, 'pay', { by: 'ops', done });
      expect((await engine.resume(run.id)).status).toBe('cancelled');
      expect(undone(order).slice(1)).toEqual(done ? [] : ['before 1 cancelled']);
      expect(['pay', 'after', 'last'].map((label) => order.calls(label).length)).toEqual([1, 0, 1]);
    });
  }

  test('an irreversible step that passes while the run is ending spares what is upstream', async ({ open, latch }) => {
    const { released, release } = latch();
    const order = paying(() => released);
    const engine = await open(order);
    const driving = engine.start(order, {}, { id: 'r' });
    await eventually(() => expect(order.calls('pay')).toHaveLength(1));
    await engine.cancel('r');
    expect(order.undone()).toEqual([]);
    release();
    expect([(await driving).status, ...undone(order)]).toEqual(['cancelled', 'beside 1 cancelled']);
  });

  test('items are undone each by itself, once, and one that has paid spares what is before the scope', async ({
    start,
  }) => {
    const inside = [undoable('hold'), ask('ok', { final: 'decline' }), step('pay', { irreversible: true })];
    const order = flow({ input: listInput, steps: [undoable('open'), each('all', { ...overList, steps: inside })] });
    let { engine, run } = await start(order, { list: ['declined', 'paid', 'open'] });
    run = await decide(engine, await decide(engine, run, 'ok:declined', no('no')), 'ok:paid', yes());
    expect(undone(order)).toEqual(['hold declined 1 declined']);
    await engine.cancel(run.id);
    expect((await engine.resume(run.id)).status).toBe('cancelled');
    expect(undone(order)).toEqual(['hold declined 1 declined', 'hold open 1 cancelled']);
  });

  test('a no that picks items undoes what followed the scope, and then those items', async ({ start }) => {
    const steps = [each('all', { over: ['a', 'b'], steps: [undoable('hold')] }), undoable('bundle')];
    const order = flow([...steps, ask('ok', { target: 'hold', maxKickbacks: 1 })]);
    const { engine, run } = await start(order);
    expect((await decide(engine, run, 'ok', no('b', 'dana', { items: ['b'] }))).requests[0].round).toBe(2);
    expect(undone(order)).toEqual(['bundle 1 kickback', 'hold b 1 kickback']);
  });

  test('no picked item starts again before all of them are undone', async ({ start }) => {
    const steps = [each('all', { over: ['a', 'b'], steps: [undoable('hold')] })];
    const hold = { undo: inTurn(throwing('no network'), () => {}) };
    const order = flow([...steps, ask('ok', { target: 'hold', maxKickbacks: 1 })], { hold });
    const { engine, run } = await start(order);
    expect([(await decide(engine, run, 'ok', no('both'))).status, order.calls('hold').length]).toEqual(['failed', 2]);
    expect((await engine.retry(run.id)).requests).toMatchObject([{ round: 2 }]);
  });

  test('a scope that a migration empties is not passed over before its items are undone', async ({
    start,
    restart,
  }) => {
    const version = (when) =>
      flow(
        {
          input: listInput,
          steps: [
            each('all', { ...overList, when, steps: [undoable('hold'), ask('ok')] }),
            step('pay', { irreversible: true }),
          ],
        },
        { hold: { undo: inTurn(throwing('no network'), () => {}) } },
      );
    let { engine, run } = await start(version(), { list: ['a'] });
    const next = version({ 'input.list': { contains: 'b' } });
    engine = await restart(engine, next);
    await engine.migrate(run.id, { by: 'ops', allowWeaker: true });
    expect([(await engine.resume(run.id)).status, next.calls('pay')]).toEqual(['failed', []]);
    expect([(await engine.retry(run.id)).status, next.calls('pay').length]).toEqual(['passed', 1]);
  });

  test("an undo has the step's timeout", async ({ start }) => {
    const order = flow([undoable('hold', { timeout: '1s' }), ask('ok')], {
      hold: { undo: () => new Promise(() => {}) },
    });
    const { engine, run } = await start(order);
    await engine.cancel(run.id);
    const message = expect.stringContaining('the undo of "hold" timed out');
    expect((await engine.resume(run.id)).failures).toContainEqual(
      expect.objectContaining({ code: 'undo-failed', message }),
    );
  });

  test("onExhausted: 'decline' in a scope ends that item alone, with each of its rounds undone once", async ({
    start,
  }) => {
    const inside = [undoable('hold'), ask('ok', { target: 'hold', maxKickbacks: 1, onExhausted: 'decline' })];
    const order = flow([each('all', { over: [1, 2], steps: inside })]);
    let { engine, run } = await start(order);
    for (const note of ['again', 'never']) run = await decide(engine, run, 'ok:1', no(note));
    run = await decide(engine, run, 'ok:2', yes());
    expect(run.outputs.all).toMatchObject([
      { key: '1', item: 1, status: 'declined', note: 'never' },
      { status: 'passed' },
    ]);
    expect(undone(order)).toEqual(['hold 1 1 kickback', 'hold 1 2 declined']);
  });

  test('an irreversible finally step in doubt is resolved, and the ending goes on', async ({ start }) => {
    const order = flow(
      { steps: [step('work')], finally: [step('bill', { irreversible: true }), step('last')] },
      { bill: throwing('timeout') },
    );
    const { engine, run } = await start(order);
    expect(run).toMatchObject({ status: 'failed', ending: 'passed', failures: [{ label: 'bill', inDoubt: true }] });
    await engine.resolve(run.id, 'bill', { by: 'ops', done: true });
    expect((await engine.resume(run.id)).status).toBe('passed');
    expect(['bill', 'last'].map((label) => order.calls(label).length)).toEqual([1, 1]);
  });
}
