import { expect } from 'vitest';
import { check, requireHumanBefore, step } from '../../../compiler/dsl/index.js';
import { ask, flow, inTurn, text, throwing } from '../../support/flows.js';
import { decide, logged, no, refusal, yes } from './play.js';

function selling(handlers = {}, options = {}) {
  const steps = [step('quote', text), ask('manager', { final: 'decline' }), step('ship', text)];
  const last = [step('apologise', { on: ['declined', 'cancelled'] }), step('archive')];
  return flow({ steps, finally: last, ...options }, handlers);
}

export function endings(test) {
  test("a no at a gate with final: 'decline' is an ordinary end", async ({ start }) => {
    const { engine, run } = await start(flow([ask('manager', { final: 'decline' }), step('ship')]));
    expect(run.requests[0].final).toBe('decline');
    const declined = { label: 'manager', by: 'dana', note: 'too cheap' };
    const ended = await engine.answer(run.requests[0].id, no('too cheap'));
    expect(ended).toMatchObject({ status: 'declined', ended: true, declined, failures: [] });
    for (const call of ['retry', 'cancel']) await refusal(engine[call](run.id), 'run-ended');
    await expect.poll(() => engine.runs({ status: 'declined' }), { timeout: 90_000 }).toEqual([ended]);
  });

  test("onExhausted: 'decline' declines once the budget is spent", async ({ start }) => {
    const steps = [step('write'), check('lint', { target: 'write', maxKickbacks: 1, onExhausted: 'decline' })];
    const { run } = await start(flow(steps, { lint: ({ round }) => ({ approved: false, note: `no ${round}` }) }));
    expect(run).toMatchObject({ status: 'declined', declined: { label: 'lint', by: null, note: 'no 2' } });
  });

  test('finally steps run in order for their endings, before the status changes', async ({ start, restart }) => {
    const sale = selling();
    let { engine, run } = await start(sale);
    const ending = await engine.answer(run.requests[0].id, no('too cheap'));
    expect(ending).toMatchObject({ status: 'running', ending: 'declined', ended: false, declined: { by: 'dana' } });
    await refusal(engine.cancel(run.id), 'run-ended');
    engine = await restart(engine, sale);
    run = await engine.resume(run.id);
    expect([run.status, run.ending]).toEqual(['declined', undefined]);
    const [{ outcome, outputs }] = sale.calls('apologise');
    expect(outcome).toEqual({ status: 'declined', label: 'manager', by: 'dana', note: 'too cheap', failures: [] });
    expect({ ...outputs }).toEqual({ quote: 'quote 1' });
    const last = (await engine.events(run.id)).slice(-3).map(({ type, label }) => `${type} ${label}`);
    expect(last).toEqual(['node-started archive', 'node-passed archive', 'run-declined manager']);
  });

  test('a run that passes runs only the finally steps for that', async ({ start }) => {
    const sale = selling();
    const { engine, run } = await start(sale);
    const { status, nodes } = await decide(engine, run, 'manager', yes());
    expect([status, ...nodes.slice(-2).map((node) => node.status)]).toEqual(['passed', 'skipped', 'passed']);
    expect(sale.calls('archive')[0].outcome.status).toBe('passed');
  });

  test('a finally step does not see the output of a voided round', async ({ start }) => {
    const steps = [step('write', text), ask('review', { target: 'write', maxKickbacks: 1 })];
    const writing = flow({ steps, finally: [step('archive')] });
    const { engine, run } = await start(writing);
    await engine.answer(run.requests[0].id, no('again'));
    await engine.cancel(run.id, { by: 'ops', note: 'enough' });
    await engine.resume(run.id);
    const [{ outputs, outcome }] = writing.calls('archive');
    expect([{ ...outputs }, outcome]).toEqual([{}, { status: 'cancelled', by: 'ops', note: 'enough', failures: [] }]);
  });

  test('a failure that retry can mend is no ending, unless onFailure says so', async ({ start }) => {
    const failing = { quote: throwing('no prices') };
    const open = selling(failing);
    expect((await start(open)).run).toMatchObject({ status: 'failed', ended: false });
    expect(open.calls('archive')).toEqual([]);
    const closed = selling(failing, { onFailure: 'end' });
    const { engine, run } = await start(closed);
    expect(run).toMatchObject({ status: 'failed', ended: true, failures: [{ label: 'quote' }] });
    expect(closed.calls('archive')[0].outcome).toMatchObject({ status: 'failed', failures: [{ label: 'quote' }] });
    await refusal(engine.retry(run.id), 'run-ended');
  });

  test("onFailure: 'end' waits until nothing else can move", async ({ start }) => {
    const steps = [step('one'), ask('other', { needs: [] })];
    const { engine, run } = await start(flow({ steps, onFailure: 'end' }, { one: throwing('broken') }));
    expect(run).toMatchObject({ status: 'paused', ended: false });
    expect(await engine.answer(run.requests[0].id, yes())).toMatchObject({ status: 'failed', ended: true });
  });

  test('a finally step that fails leaves the run failed, and retry goes on with the ending', async ({ start }) => {
    const sale = selling({ apologise: inTurn(throwing('no mail'), () => {}) });
    let { engine, run } = await start(sale);
    run = await decide(engine, run, 'manager', no('too cheap'));
    expect(run).toMatchObject({
      status: 'failed',
      ended: false,
      ending: 'declined',
      failures: [{ label: 'apologise' }],
    });
    expect(sale.calls('archive')).toEqual([]);
    expect(await engine.retry(run.id)).toMatchObject({ status: 'declined', ended: true, failures: [] });
    expect(['quote', 'apologise', 'archive'].map((label) => sale.calls(label).length)).toEqual([1, 2, 1]);
  });

  test('a rule fails a finally step, and never holds it', async ({ start }) => {
    const sale = selling({}, { rules: [requireHumanBefore('archive', { mode: 'suspend' })] });
    let { engine, run } = await start(sale);
    run = await decide(engine, run, 'manager', no('too cheap'));
    expect(run).toMatchObject({ ended: false, requests: [], failures: [{ code: 'rule-violated', label: 'archive' }] });
    expect(sale.calls('archive')).toEqual([]);
  });

  test('abandon ends any run with no handler, and logs what was skipped', async ({ start }) => {
    const steps = [step('hold', { undo: true }), step('pay', { irreversible: true })];
    const sale = flow({ steps, finally: [step('archive')] }, { pay: throwing('timeout') });
    const { engine, run } = await start(sale);
    await engine.cancel(run.id);
    expect(await engine.cancel(run.id, { by: 'ops', abandon: true })).toMatchObject({
      status: 'cancelled',
      ended: true,
    });
    const abandoned = { undos: [{ label: 'hold' }], steps: ['archive'], inDoubt: [{ label: 'pay' }] };
    expect(await logged(engine, run.id, 'run-cancelled')).toMatchObject([{ by: 'ops', abandoned }]);
    await engine.resolve(run.id, 'pay', { by: 'ops', done: false });
    await engine.resume(run.id);
    expect([sale.undone(), sale.calls('archive'), sale.calls('pay').length]).toEqual([[], [], 1]);
  });
}
