import { expect } from 'vitest';
import { z } from 'zod';
import { atMost, check, requireHumanBefore, step } from '../../../compiler/dsl/index.js';
import { ask, flow, reviewed } from '../../support/flows.js';
import { decide, logged, no, notesOf, refusal, yes } from './play.js';

export function approvers(test) {
  test('only the named people and the members of the named groups may answer', async ({ start }) => {
    const { engine, run } = await start(reviewed({ approvers: ['Dana', '@finance'], quorum: 2 }));
    const { id } = run.requests[0];
    for (const answer of [yes('eve'), no('stop', 'eve'), yes('finance'), yes('eve', { groups: ['dana', 'sales'] })])
      await refusal(engine.answer(id, answer), 'not-approver');
    expect(await engine.get(run.id)).toEqual(run);
    await engine.answer(id, yes(' dANA'));
    expect((await decide(engine, run, 'review', yes('lee', { groups: ['Finance'] }))).status).toBe('passed');
  });

  test('an answer records the groups that let it in, and the way in', async ({ start }) => {
    const { engine, run } = await start(reviewed({ approvers: ['dana', '@finance', '@legal'], quorum: 2 }));
    const { id } = run.requests[0];
    await refusal(engine.answer(id, yes('dana', { via: 'cli' })), 'answer-invalid');
    await refusal(engine.answer(id, yes('dana'), { via: 'post' }), 'option-invalid');
    await engine.answer(id, yes('dana', { groups: ['sales'] }));
    await engine.answer(id, yes('lee', { groups: ['sales', 'Finance', '@legal'] }), { via: 'host' });
    await refusal(engine.answer(id, { ...no('late', 'kim'), groups: ['legal', 'sales'] }), 'request-closed');
    const taken = [
      { by: 'dana', groups: [], via: 'library' },
      { by: 'lee', groups: ['Finance', '@legal'], via: 'host' },
    ];
    expect(await logged(engine, run.id, 'request-answered')).toMatchObject(taken);
    expect((await engine.request(id)).answers).toMatchObject(taken);
    expect(await logged(engine, run.id, 'late-no')).toMatchObject([{ by: 'kim', groups: ['legal'], via: 'library' }]);
  });

  test('an answer also records the groups that a rule asks about, and the rule counts them', async ({ start }) => {
    const rules = [requireHumanBefore('pay', { among: ['@finance'], mode: 'block' })];
    const { engine, run } = await start(
      flow({ steps: [ask('review', { approvers: ['@staff'] }), step('pay')], rules }),
    );
    const answer = yes('lee', { groups: ['chess', 'finance', 'staff'] });
    expect((await decide(engine, run, 'review', answer)).status).toBe('passed');
    expect(await logged(engine, run.id, 'request-answered')).toMatchObject([{ groups: ['finance', 'staff'] }]);
  });

  test('a barred attempt is refused each time, and logged once for each person and request', async ({ open }) => {
    const staff = { approvers: ['@staff'], excludeStarter: true };
    const two = flow([step('write'), ask('first', staff), ask('second', { ...staff, distinctFrom: 'first' })]);
    const [engine, other] = [await open(two), await open(two)];
    const member = (by) => yes(by, { groups: ['staff'] });
    let run = await engine.start(two, undefined, { by: 'sam' });
    const first = run.requests[0].id;
    await Promise.all([engine, other].map((each) => refusal(each.answer(first, yes('eve')), 'not-approver')));
    await refusal(other.answer(first, no('stop', ' EVE')), 'not-approver');
    await refusal(engine.answer(first, member('sam'), { via: 'cli' }), 'not-approver');
    await engine.admit(first, { by: 'dana', groups: ['staff'] });
    run = await decide(engine, run, 'first', member('dana'));
    const second = run.requests[0].id;
    await refusal(engine.admit(second, { by: 'dana', groups: ['staff'] }, { via: 'token' }), 'not-approver');
    run = await decide(engine, run, 'second', member('lee'));
    await refusal(engine.answer(second, yes('eve')), 'not-approver');

    expect(await other.get(run.id)).toEqual(run);
    expect(await logged(other, run.id, 'answer-barred')).toMatchObject([
      { requestId: first, label: 'first', by: 'eve', via: 'library', why: 'not-listed' },
      { requestId: first, by: 'sam', via: 'cli', why: 'starter' },
      { requestId: second, by: 'dana', via: 'token', why: 'earlier-approver' },
      { requestId: second, by: 'eve', why: 'not-listed' },
    ]);
  });

  test('one person cannot make a quorum under any spelling', async ({ start, restart }) => {
    const review = reviewed({ quorum: 2 });
    let { engine, run } = await start(review);
    const { id } = run.requests[0];
    await engine.answer(id, yes('Dana Strauß'));
    engine = await restart(engine, review);
    await engine.answer(id, yes('Dana Strauß'));
    for (const by of ['dana strauß ', 'DANA STRAUSS', 'Ｄana  Strauß', 'Da\u200bna\u00a0Strauß']) {
      await refusal(engine.answer(id, yes(by)), 'already-answered');
      await refusal(engine.answer(id, yes(by, { note: 'really' })), 'already-answered');
    }
    expect(await engine.resume(run.id)).toMatchObject({
      status: 'paused',
      requests: [{ quorum: 2, answers: [{ by: 'Dana Strauß' }] }],
    });
    run = await decide(engine, run, 'review', yes('lee'));
    expect(run.outputs.review.approvals.map(({ by }) => by)).toEqual(['Dana Strauß', 'lee']);
  });

  test('one no refuses, and partial yeses do not carry into the new round', async ({ start }) => {
    let { engine, run } = await start(
      reviewed({ quorum: 2, about: 'write', keepIfUnchanged: true }, { write: () => 'the same' }),
    );
    run = await decide(engine, run, 'review', yes('dana'));
    run = await decide(engine, run, 'review', no('again', 'lee'));
    expect(run.requests).toMatchObject([{ round: 2, answers: [] }]);
    expect((await decide(engine, run, 'review', yes('lee'))).status).toBe('paused');
  });

  test('someone who said yes to a quorum that is still short can say no', async ({ start }) => {
    const { engine, run } = await start(reviewed({ quorum: 2 }));
    await decide(engine, run, 'review', yes('dana'));
    expect((await decide(engine, run, 'review', no('wait', 'dana'))).requests).toMatchObject([{ round: 2 }]);
  });

  test('two people who say no together both reach the target, for one kickback', async ({ start, open }) => {
    const review = reviewed({ quorum: 2 });
    const { engine, run } = await start(review);
    const other = await open(review);
    const { id } = run.requests[0];
    const results = await Promise.allSettled([
      engine.answer(id, no('long', 'dana')),
      other.answer(id, no('dull', 'lee')),
    ]);
    expect(results.flatMap(({ reason }) => reason ?? [])).toMatchObject([
      { code: 'request-closed', details: { noteKept: true } },
    ]);
    expect((await engine.resume(run.id)).requests[0].kickbacksLeft).toBe(1);
    expect(notesOf(review.calls('write')[1].findings).sort()).toEqual(['dull', 'long']);
  });

  test('excludeStarter bars the starter, and needs to know who that is', async ({ open }) => {
    const review = reviewed({ excludeStarter: true, approvers: ['@staff'] });
    const engine = await open(review);
    await refusal(engine.start(review, undefined, { id: 'one' }), 'starter-required');
    await refusal(engine.get('one'), 'run-unknown');
    const run = await engine.start(review, undefined, { by: 'Sam' });
    const staff = { groups: ['staff'] };
    expect((await refusal(engine.answer(run.requests[0].id, yes('sam ', staff)), 'not-approver')).message).toContain(
      'started the run',
    );
    expect((await decide(engine, run, 'review', yes('dana', staff))).status).toBe('passed');
  });

  test('distinctFrom bars those whose yes counts now', async ({ start }) => {
    let { engine, run } = await start(
      flow([step('write'), ask('first'), ask('second', { distinctFrom: 'first', target: 'write', maxKickbacks: 1 })]),
    );
    run = await decide(engine, run, 'first', yes('dana'));
    await refusal(engine.answer(run.requests[0].id, yes('DANA')), 'not-approver');
    run = await decide(engine, run, 'second', no('again', 'lee'));
    run = await decide(engine, run, 'first', yes('lee'));
    expect(run.requests[0].barred).toEqual(['lee']);
    expect((await decide(engine, run, 'second', yes('dana'))).status).toBe('passed');
  });

  test('a request that nobody can answer fails the run when it opens', async ({ start }) => {
    const { run } = await start(reviewed({ approvers: ['sam', 'dana'], quorum: 2, excludeStarter: true }), undefined, {
      by: 'sam',
    });
    expect(run).toMatchObject({
      status: 'failed',
      requests: [],
      failures: [{ code: 'unanswerable', label: 'review', message: expect.stringContaining('sam') }],
    });
  });

  test("'starter' asks whoever started the run, in every kind of request, and needs one", async ({ open }) => {
    const approvers = 'starter';
    const own = flow(
      {
        steps: [
          step('write', { suspend: { question: 'What?', value: z.string(), approvers } }),
          check('lint', { target: 'write', maxKickbacks: 1, onExhausted: 'ask', approvers }),
          ask('confirm', { approvers }),
          step('send'),
        ],
        rules: [atMost('send', 0, { mode: 'suspend', approvers })],
      },
      {
        write: ({ round, resumed, suspend }) => (round === 1 && !resumed ? suspend() : undefined),
        lint: ({ round }) => ({ approved: round > 2, note: 'red' }),
      },
    );
    const engine = await open(own);
    await refusal(engine.start(own), 'starter-required');
    let run = await engine.start(own, undefined, { by: 'Sam' });
    for (const kind of ['suspend', 'budget', 'approval', 'hold']) {
      expect(run.requests).toMatchObject([{ kind, approvers: ['Sam'] }]);
      const [{ id, label }] = run.requests;
      const from = (by) => (kind === 'suspend' ? { by, value: 'this' } : yes(by));
      await refusal(engine.answer(id, from('starter')), 'not-approver');
      run = await decide(engine, run, label, from('sam'));
    }
    expect(run.status).toBe('passed');
  });
}
