import { expect } from 'vitest';
import { reviewed } from '../../support/flows.js';
import { decide, eventually, inTime, logged, past, reaches, refusal, yes } from './play.js';

/** A slow machine may be past a short deadline before `start` returns, so the request is read from the log. */
async function firstRequest(engine, run) {
  return (await logged(engine, run.id, 'request-opened'))[0];
}

export function deadlines(test) {
  test('a yes after the deadline is refused, with no worker and after a restart', async ({ start, open }) => {
    const review = reviewed({ timeout: '200ms' });
    const { engine, run } = await start(review);
    const { requestId, expiresAt } = await firstRequest(engine, run);
    await engine.close();
    await past(expiresAt);
    const later = await open(review);
    expect((await refusal(later.answer(requestId, yes()), 'request-closed')).details.request.state).toBe('expired');
    expect(await later.resume(run.id)).toMatchObject({
      status: 'failed',
      failures: [{ code: 'timed-out', label: 'review' }],
    });
    expect(review.calls('publish')).toEqual([]);
  });

  test('a yes before the deadline stands after it', async ({ start }) => {
    const { engine, run } = await inTime(async (timeout) => {
      const started = await start(reviewed({ timeout }));
      await started.engine.answer(started.run.requests[0].id, yes());
      return started;
    });
    await past(run.requests[0].expiresAt);
    expect((await engine.resume(run.id)).status).toBe('passed');
  });

  test('a deadline 60 days away survives a restart and does not fire early', async ({ start, restart }) => {
    const review = reviewed({ timeout: '60d', approvers: ['dana'], escalate: { after: '30d', to: ['boss'] } });
    let { engine, run } = await start(review);
    const [request] = run.requests;
    expect(Date.parse(request.expiresAt) - Date.parse(request.openedAt)).toBe(60 * 24 * 60 * 60 * 1000);
    engine = await restart(engine, review);
    void engine.work();
    await reaches(engine, (await engine.start(review, undefined, { drive: false })).id, 'paused');
    expect(await engine.request(request.id)).toEqual(request);
  });

  test("with onTimeout 'refuse', silence is a no with a note, until the budget is spent", async ({ open }) => {
    const review = reviewed({ timeout: '100ms', onTimeout: 'refuse', maxKickbacks: 1 });
    const engine = await open(review);
    void engine.work();
    const { id } = await engine.start(review);
    // Reading the run would fire the timer, so the handler alone shows that the worker did.
    await eventually(() => expect(review.calls('write')).toHaveLength(2));
    expect((await reaches(engine, id, 'failed')).failures).toMatchObject([{ code: 'budget-exhausted' }]);
    expect(review.calls('write')[1].findings).toMatchObject([
      { from: 'review', by: null, note: expect.stringContaining('deadline') },
    ]);
  });

  test('a quorum that is short at its deadline is not a yes, and retry asks everyone afresh', async ({ start }) => {
    const { engine, run } = await inTime(async (timeout) => {
      const started = await start(reviewed({ timeout, quorum: 2 }));
      await started.engine.answer(started.run.requests[0].id, yes());
      return started;
    });
    await past(run.requests[0].expiresAt);
    expect((await engine.get(run.id)).failures).toMatchObject([
      { code: 'timed-out', message: expect.stringContaining('1 of 2') },
    ]);
    await engine.retry(run.id);
    const [, again] = await logged(engine, run.id, 'request-opened');
    expect(await engine.request(again.requestId)).toMatchObject({ round: 1, answers: [] });
  });

  test('escalation adds approvers when its time has come, across a restart', async ({ start, open }) => {
    const { engine, run, review } = await inTime(async (after) => {
      const review = reviewed({ approvers: ['dana'], quorum: 2, escalate: { after, to: ['@managers'] } });
      const started = await start(review);
      await refusal(
        started.engine.answer(started.run.requests[0].id, yes('kim', { groups: ['managers'] })),
        'not-approver',
      );
      return { ...started, review };
    });
    await engine.close();
    await past(run.requests[0].escalation.at);
    const later = await open(review);
    await eventually(async () =>
      expect(await later.requests({ for: 'kim', groups: ['managers'] })).toContainEqual(
        expect.objectContaining({ runId: run.id }),
      ),
    );
    await decide(later, run, 'review', yes('kim', { groups: ['managers'] }));
    expect((await decide(later, run, 'review', yes('dana'))).status).toBe('passed');
  });

  test("a request to pay for a no has its gate's deadline", async ({ open }) => {
    const review = reviewed({ timeout: '100ms', onTimeout: 'refuse', maxKickbacks: 1, onExhausted: 'ask' });
    const engine = await open(review);
    void engine.work();
    const { id } = await engine.start(review);
    expect((await reaches(engine, id, 'failed')).failures).toMatchObject([{ code: 'budget-exhausted' }]);
    expect((await logged(engine, id, 'request-opened')).map(({ kind }) => kind)).toEqual([
      'approval',
      'approval',
      'budget',
    ]);
  });

  test('a listing does not offer a request whose deadline has passed', async ({ start }) => {
    const { engine, run } = await start(reviewed({ timeout: '100ms' }));
    await past((await firstRequest(engine, run)).expiresAt);
    expect(await engine.requests()).toEqual([]);
    await eventually(async () => expect(await engine.runs({ status: 'failed' })).toHaveLength(1));
  });
}
