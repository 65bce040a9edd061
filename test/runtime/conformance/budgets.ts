import { expect } from 'vitest';
import { check, step } from '../../../compiler/dsl/index.js';
import { ask, flow, text } from '../../support/flows.js';
import { decide, logged, no, notesOf, refusal, yes } from './play.js';

const budgeted = ({ gate, target, whole }, review = {}) =>
  flow({
    maxKickbacks: whole,
    steps: [
      step('write', { ...text, maxKickbacks: target }),
      ask('review', { target: 'write', maxKickbacks: gate, ...review }),
      step('publish'),
    ],
  });

export function budgets(test) {
  for (const on of ['gate', 'target', 'whole']) {
    test(`a budget of 2 (${on}) is three rounds, across restarts`, async ({ start, restart }) => {
      const limited = budgeted({ [on]: 2 });
      let { engine, run } = await start(limited);
      for (const left of [2, 1, 0]) {
        expect(run.requests[0].kickbacksLeft).toBe(left);
        engine = await restart(engine, limited);
        run = await decide(engine, run, 'review', no(`${left} left`));
      }
      expect(run).toMatchObject({
        status: 'failed',
        failures: [{ code: 'budget-exhausted', label: 'review', message: '0 left' }],
      });
      expect(limited.calls('write')).toHaveLength(3);
      await refusal(engine.retry(run.id), 'run-ended');
    });
  }

  test('a no spends one from each budget on its route', async ({ start }) => {
    const { engine, run } = await start(budgeted({ gate: 3, target: 2, whole: 5 }));
    expect((await decide(engine, run, 'review', no('again'))).budgets).toEqual([
      { on: 'workflow', max: 5, left: 4 },
      { on: 'step', label: 'write', max: 2, left: 1 },
      { on: 'gate', label: 'review', max: 3, left: 2 },
    ]);
  });

  test('a budget does not refill when its gate is voided from further on', async ({ start }) => {
    const nested = flow(
      [
        step('write'),
        check('lint', { target: 'write', maxKickbacks: 1 }),
        ask('review', { target: 'write', maxKickbacks: 1 }),
      ],
      { lint: ({ round }) => ({ approved: round === 2, note: `red ${round}` }) },
    );
    const { engine, run } = await start(nested);
    expect((await decide(engine, run, 'review', no('again'))).failures).toEqual([
      { code: 'budget-exhausted', label: 'lint', message: 'red 3' },
    ]);
  });

  test("with 'ask', one of the gate's approvers pays for one no at a time", async ({ start }) => {
    const asking = budgeted({ gate: 1, whole: 4 }, { onExhausted: 'ask', approvers: ['dana', 'lee'] });
    let { engine, run } = await start(asking);
    for (const note of ['first', 'second']) run = await decide(engine, run, 'review', no(note));
    expect(run.requests).toMatchObject([{ kind: 'budget', approvers: ['dana', 'lee'], kickbacksLeft: 0 }]);
    await refusal(engine.answer(run.requests[0].id, yes('eve')), 'not-approver');
    run = await decide(engine, run, 'review', yes('lee'));
    expect(run.requests).toMatchObject([{ kind: 'approval', round: 3 }]);
    expect(notesOf(asking.calls('write')[2].findings)).toEqual(['second']);
    expect((await logged(engine, run.id, 'kickback'))[1]).toMatchObject({ paidBy: 'lee', spent: [] });
    expect(run.budgets[0]).toEqual({ on: 'workflow', max: 4, left: 3 });

    run = await decide(engine, run, 'review', no('third'));
    run = await decide(engine, run, 'review', no('enough', 'lee'));
    expect(run.failures).toEqual([{ code: 'budget-exhausted', label: 'review', message: 'third' }]);
    expect(asking.calls('publish')).toEqual([]);
  });

  test("paying for a check's no does not pass the check", async ({ start }) => {
    const red = flow(
      [step('write'), check('lint', { target: 'write', maxKickbacks: 1, onExhausted: 'ask' }), step('publish')],
      { lint: () => ({ approved: false, note: 'red' }) },
    );
    const { engine, run } = await start(red);
    expect((await decide(engine, run, 'lint', yes())).requests).toMatchObject([{ kind: 'budget', round: 3 }]);
    expect(red.calls('publish')).toEqual([]);
  });
}
