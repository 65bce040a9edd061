import { expect } from 'vitest';
import { reviewed } from '../../support/flows.js';
import { decide, past, refusal, yes } from './play.js';

export function claims(test) {
  test('one router wins a claim, and only its token answers', async ({ start, open }) => {
    const review = reviewed();
    const { engine, run } = await start(review);
    const { id } = run.requests[0];
    const routers = [engine, await open(review), await open(review)];
    const results = await Promise.allSettled(
      routers.map((router, index) => router.claim(id, { by: `router ${index}`, for: '1h' })),
    );
    const winner = results.findIndex(({ value }) => value);
    expect(results.flatMap(({ reason }) => reason?.code ?? [])).toEqual(['request-claimed', 'request-claimed']);
    const { token, expiresAt } = results[winner].value;
    expect(await engine.request(id)).toMatchObject({ state: 'claimed', claim: { by: `router ${winner}`, expiresAt } });
    expect(JSON.stringify([await engine.events(run.id), await engine.get(run.id)])).not.toContain(token);

    for (const claim of [undefined, 'guess'])
      await refusal(engine.answer(id, yes('dana', { claim })), 'request-claimed');
    await refusal(engine.release(id, { claim: 'guess' }), 'request-claimed');
    expect((await decide(engine, run, 'review', yes('dana', { claim: token }))).status).toBe('passed');
    await refusal(engine.claim(id, { by: 'router' }), 'request-closed');
  });

  test('a released claim frees the request, and its token is dead', async ({ start }) => {
    const { engine, run } = await start(reviewed());
    const { id } = run.requests[0];
    const { token } = await engine.claim(id, { by: 'router' });
    for (const _repeat of [1, 2]) await engine.release(id, { claim: token });
    await refusal(engine.answer(id, yes('dana', { claim: token })), 'claim-invalid');
    expect((await decide(engine, run, 'review', yes())).status).toBe('passed');
  });

  test('a claim expires', async ({ start }) => {
    const { engine, run } = await start(reviewed());
    const { id } = run.requests[0];
    const { token, expiresAt } = await engine.claim(id, { by: 'slow', for: '100ms' });
    await past(expiresAt);
    expect((await engine.request(id)).state).toBe('pending');
    await engine.claim(id, { by: 'quick', for: '1h' });
    await refusal(engine.answer(id, yes('dana', { claim: token })), 'request-claimed');
  });

  test('a claim makes nobody an approver, and does not stop a cancel', async ({ start }) => {
    const { engine, run } = await start(reviewed({ approvers: ['dana'] }));
    const { id } = run.requests[0];
    const { token } = await engine.claim(id, { by: 'router' });
    await refusal(engine.answer(id, yes('router', { claim: token })), 'not-approver');
    await engine.cancel(run.id);
    await refusal(engine.answer(id, yes('dana', { claim: token })), 'request-closed');
  });
}
