import { expect } from 'vitest';
import { z } from 'zod';
import { check, step } from '../../../compiler/dsl/index.js';
import { ask, flow, inTurn, reviewed, shipIt } from '../../support/flows.js';
import { decide, no, notesOf, refusal, requestAt, yes } from './play.js';

export function kickbacks(test) {
  test('a no redoes its target and all that follows, with the note, and nothing earlier', async ({
    start,
    restart,
  }) => {
    const ship = shipIt();
    let { engine, run } = await start(ship, { ticket: 'T-1' });
    const first = run.requests[0];
    await engine.answer(first.id, no('needs a header'));
    engine = await restart(engine, ship);
    run = await engine.resume(run.id);

    const finding = { from: 'approve', by: 'dana', note: 'needs a header', round: 1 };
    expect(ship.calls('implement')).toMatchObject([
      { round: 1, findings: [], history: [], previous: undefined },
      { round: 2, attempt: 1, findings: [finding], history: [finding], previous: 'implement 1' },
    ]);
    expect(ship.calls('test').map(({ outputs }) => outputs.implement)).toEqual(['implement 1', 'implement 2']);
    expect(run.requests).toMatchObject([
      {
        round: 2,
        subject: { implement: 'implement 2' },
        previousSubject: first.subject,
        unchanged: false,
        notes: [finding],
        kickbacksLeft: 0,
      },
    ]);
    expect(ship.calls('deploy')).toEqual([]);
    expect((await decide(engine, run, 'approve', yes())).status).toBe('passed');
    expect(ship.calls('analyse')).toHaveLength(1);
  });

  test('a finding is kept until its own gate next decides, and history for ever', async ({ start }) => {
    const ship = shipIt({
      test: ({ round }) =>
        round === 2 || round === 3 ? { approved: false, note: `red ${round}` } : { approved: true },
    });
    const { engine, run } = await start(ship, { ticket: 'T-1' });
    await decide(engine, run, 'approve', no('header'));
    const calls = ship.calls('implement');
    expect(calls.map(({ findings }) => notesOf(findings))).toEqual([
      [],
      ['header'],
      ['header', 'red 2'],
      ['header', 'red 3'],
    ]);
    expect(calls[3].history).toEqual([
      { from: 'approve', by: 'dana', note: 'header', round: 1 },
      { from: 'test', by: null, note: 'red 2', round: 2 },
      { from: 'test', by: null, note: 'red 3', round: 3 },
    ]);
  });

  test('a round advances only for a node that has started', async ({ start }) => {
    const ship = shipIt({ test: ({ round }) => ({ approved: round > 2, note: 'red' }) });
    const { run } = await start(ship, { ticket: 'T-1' });
    expect(run.nodes.map(({ round }) => round)).toEqual([1, 3, 3, 1, 1]);
  });

  test('the key differs by run, node and round', async ({ start }) => {
    const review = reviewed();
    const { engine, run } = await start(review);
    await decide(engine, await decide(engine, run, 'review', no('again')), 'review', yes());
    await engine.start(review);
    const keys = [...review.calls('write'), ...review.calls('publish')].map(({ idempotencyKey }) => idempotencyKey);
    expect(new Set(keys).size).toBe(4);
  });

  test('a no at a final gate fails the run with its note, for good', async ({ start, restart }) => {
    const final = flow([ask('sign'), ask('other', { needs: [] }), step('pay')]);
    let { engine, run } = await start(final);
    const failures = [{ code: 'refused', label: 'sign', message: 'never' }];
    expect(await engine.answer(requestAt(run, 'sign').id, no('never'))).toMatchObject({
      status: 'failed',
      failures,
      requests: [],
    });
    engine = await restart(engine, final);
    expect(await engine.resume(run.id)).toMatchObject({ status: 'failed', failures });
    await refusal(engine.retry(run.id), 'run-ended');
    expect((await engine.request(requestAt(run, 'other').id)).state).toBe('cancelled');
    expect(final.calls('pay')).toEqual([]);
  });

  test('the decider picks the target, and the default is the first that ran', async ({ start }) => {
    const choice = flow({
      input: z.object({ quick: z.boolean() }),
      steps: [
        step('research', { when: { 'input.quick': false } }),
        step('plan'),
        step('write'),
        ask('review', { target: ['research', 'write', 'plan'], maxKickbacks: 3 }),
      ],
    });
    let { engine, run } = await start(choice, { quick: true });
    expect(run.requests[0].targets).toEqual(['write', 'plan']);
    await refusal(engine.answer(run.requests[0].id, no('dig', 'dana', { target: 'research' })), 'answer-invalid');
    run = await decide(engine, run, 'review', no('typo'));
    await decide(engine, run, 'review', no('rethink', 'dana', { target: 'plan' }));
    expect(choice.calls('plan').map(({ findings }) => notesOf(findings))).toEqual([[], ['rethink']]);
    expect(choice.calls('write').map(({ findings }) => notesOf(findings))).toEqual([[], ['typo'], []]);
  });

  test('a check picks its target too, and an invalid verdict is a failure', async ({ start }) => {
    const checked = (verdict) =>
      flow(
        [step('plan'), step('write'), check('lint', { target: ['write', 'plan'], maxKickbacks: 1 }), step('after')],
        {
          lint: inTurn(
            () => verdict,
            () => ({ approved: true }),
          ),
        },
      );
    const picking = checked({ approved: false, note: 'rethink', target: 'plan' });
    expect((await start(picking)).run.status).toBe('passed');
    expect(picking.calls('plan')).toHaveLength(2);
    for (const verdict of [
      undefined,
      true,
      { approved: 'yes' },
      { approved: false },
      { approved: false, note: 'x', target: 'after' },
    ]) {
      const broken = checked(verdict);
      expect((await start(broken)).run.failures).toMatchObject([{ code: 'output-invalid', label: 'lint' }]);
      expect(broken.calls('after')).toEqual([]);
    }
  });
}
