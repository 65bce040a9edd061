import { expect } from 'vitest';
import { z } from 'zod';
import { step } from '../../../compiler/dsl/index.js';
import { LIMITS } from '../../../schemas/values/limits.js';
import { ask, flow, reviewed } from '../../support/flows.js';
import { decide, eventually, no, refusal, requestAt, yes } from './play.js';

export function answers(test) {
  test('an answer touches only its own request, and the join waits', async ({ start }) => {
    const twins = flow([ask('left'), ask('right', { needs: [] }), step('join')]);
    let { engine, run } = await start(twins);
    const right = requestAt(run, 'right');
    run = await decide(engine, run, 'left', yes());
    expect(run).toMatchObject({ status: 'paused', requests: [right] });
    expect(twins.calls('join')).toEqual([]);
    expect((await decide(engine, run, 'right', yes())).status).toBe('passed');
  });

  test('with drive, an answer goes on to the next pause, and one that is refused starts nothing', async ({
    start,
    open,
  }) => {
    const review = reviewed({ approvers: ['dana'] });
    const { engine, run } = await start(review);
    const drive = { drive: true };
    await refusal(engine.answer(run.requests[0].id, yes('mallory'), drive), 'not-approver');
    const again = await engine.answer(run.requests[0].id, no('shorter'), drive);
    expect(again).toMatchObject({ status: 'paused', requests: [{ round: 2 }] });
    const other = await open(review);
    const both = await Promise.all([engine, other].map((each) => each.answer(again.requests[0].id, yes(), drive)));
    expect([both.map(({ status }) => status), review.calls('publish').length]).toEqual([['passed', 'passed'], 1]);
  });

  test('an answer is recorded without driving, also by an engine that has no handlers', async ({ start, open }) => {
    const review = reviewed();
    const { engine, run } = await start(review);
    const door = await open(review.withoutHandlers);
    expect((await door.answer(run.requests[0].id, yes())).status).toBe('running');
    await refusal(door.resume(run.id), 'handler-missing');
    expect(review.calls('publish')).toEqual([]);
    expect((await engine.resume(run.id)).status).toBe('passed');
  });

  test('an invalid answer names its field and changes nothing', async ({ start }) => {
    const { engine, run } = await start(reviewed());
    for (const [path, answer] of [
      ['approved', { by: 'dana', approved: 'no' }],
      ['approved', { by: 'dana' }],
      ['by', { approved: true }],
      ['by', yes(' \u200b')],
      ['by', yes('@finance')],
      ['by', yes('x'.repeat(LIMITS.nameCharacters + 1))],
      ['note', no(undefined)],
      ['note', no(' \n')],
      ['note', no('x'.repeat(LIMITS.noteCharacters + 1))],
      ['target', no('again', 'dana', { target: 'publish' })],
      ['target', yes('dana', { target: 'write' })],
      ['form', yes('dana', { form: { extra: 1 } })],
    ]) {
      const error = await refusal(engine.answer(run.requests[0].id, answer), 'answer-invalid');
      expect(error.details.issues).toMatchObject([{ path }]);
    }
    for (const answer of [undefined, 'yes', yes('dana', { aproved: false })])
      await refusal(engine.answer(run.requests[0].id, answer), 'answer-invalid');
    expect(await engine.get(run.id)).toEqual(run);
  });

  test('a form is checked by its own schema, and reaches the handlers downstream', async ({ start }) => {
    const form = z.object({
      amount: z.number().min(10),
      code: z.string().refine((code) => code.startsWith('C'), 'starts with C'),
      currency: z.string().default('EUR'),
    });
    const review = reviewed({ form });
    const { engine, run } = await start(review);
    expect(run.requests[0].form).toMatchObject({ required: ['amount', 'code'] });
    for (const [path, given] of [
      ['form.amount', { amount: 9, code: 'C1' }],
      ['form.code', { amount: 10, code: 'D1' }],
      ['form.amount', undefined],
    ]) {
      expect(
        (await refusal(engine.answer(run.requests[0].id, yes('dana', { form: given })), 'answer-invalid')).message,
      ).toContain(path);
    }
    expect(await engine.get(run.id)).toEqual(run);
    await decide(engine, run, 'review', yes('dana', { form: { amount: 10, code: 'C1' } }));
    expect(review.calls('publish')[0].outputs.review.form).toEqual({ amount: 10, code: 'C1', currency: 'EUR' });
  });

  test('an identical answer is harmless, and another is told what won', async ({ start }) => {
    const { engine, run } = await start(reviewed());
    const { id } = run.requests[0];
    const ended = await decide(engine, run, 'review', yes('dana'));
    expect(await engine.answer(id, yes('Dana '))).toEqual(ended);
    for (const answer of [yes('lee'), no('wait', 'lee'), no('on second thoughts', 'dana')]) {
      const error = await refusal(engine.answer(id, answer), 'request-closed');
      expect(error.message).toContain('approved by dana');
      expect(error.details.request).toMatchObject({ state: 'answered', answers: [{ by: 'dana', approved: true }] });
    }
    expect(await engine.get(run.id)).toEqual({ ...ended, updatedAt: expect.any(String) });
  });

  test("an answer to an earlier round's request changes nothing", async ({ start }) => {
    const { engine, run } = await start(reviewed({}, { write: () => 'the same' }));
    const { id } = run.requests[0];
    const second = await decide(engine, run, 'review', no('again'));
    expect(second.requests).toMatchObject([{ round: 2, unchanged: true }]);
    await engine.answer(id, no('again'));
    await refusal(engine.answer(id, yes()), 'request-closed');
    expect(await engine.resume(run.id)).toEqual(second);
    await refusal(engine.answer(id, no('and again')), 'request-closed');
    const [{ notes: _notes, ...request }] = second.requests;
    expect(await engine.resume(run.id)).toMatchObject({ budgets: second.budgets, requests: [request] });
  });

  test('of engines that answer and resume at once, one wins and the next step runs once', async ({ start, open }) => {
    const review = reviewed();
    const { run } = await start(review);
    const engines = [await open(review), await open(review), await open(review)];
    const results = await Promise.all(
      engines.map(async (engine, index) => {
        const error = await engine.answer(run.requests[0].id, yes(`person ${index}`)).then(
          () => undefined,
          (thrown) => thrown,
        );
        return { error, ended: await engine.resume(run.id) };
      }),
    );
    const winner = `person ${results.findIndex(({ error }) => !error)}`;
    const lost = { code: 'request-closed', message: expect.stringContaining(winner) };
    expect(results.flatMap(({ error }) => error ?? [])).toMatchObject([lost, lost]);
    expect(results.map(({ ended }) => ended.status)).toEqual(['passed', 'passed', 'passed']);
    expect(review.calls('publish')).toHaveLength(1);
  });

  test('an answer and a cancel that race agree on which came first', async ({ start, open }) => {
    const review = reviewed();
    const { engine, run } = await start(review);
    const other = await open(review);
    const { id } = run.requests[0];
    const [answered] = await Promise.allSettled([engine.answer(id, yes()), other.cancel(run.id)]);
    expect((await engine.request(id)).state).toBe(answered.status === 'fulfilled' ? 'answered' : 'cancelled');
    expect((await engine.resume(run.id)).status).toBe('cancelled');
  });

  test('a request is stored before it is announced', async ({ open }) => {
    const review = reviewed();
    const door = await open(review.withoutHandlers);
    const given = [];
    const onEvent = (event) => event.type === 'request-opened' && given.push(door.answer(event.requestId, yes()));
    const engine = await open(review, { onEvent });
    const run = await engine.start(review);
    await eventually(() => expect(given).toHaveLength(1));
    await given[0];
    expect((await engine.resume(run.id)).status).toBe('passed');
  });

  test('an output that looks like an answer answers nothing', async ({ start }) => {
    const forged = flow([step('write', { output: z.unknown() }), ask('review'), step('publish')], {
      write: () => ({ ...yes(), approvals: [{ by: 'dana' }] }),
    });
    expect((await start(forged)).run.status).toBe('paused');
    expect(forged.calls('publish')).toEqual([]);
  });
}
