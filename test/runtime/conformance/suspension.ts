import { expect } from 'vitest';
import { z } from 'zod';
import { step } from '../../../compiler/dsl/index.js';
import { ask, flow, inTurn, text, throwing } from '../../support/flows.js';
import { decide, no, reaches, refusal, yes } from './play.js';

const asking = ({ suspend, resumed }) => (resumed === undefined ? suspend({ hint: 'a port' }) : `port ${resumed}`);
const port = (options = {}, more = {}) =>
  step('port', {
    ...text,
    suspend: { question: 'Which?', detail: z.object({ hint: z.string() }), value: z.int().min(0), ...options },
    ...more,
  });

export function suspension(test) {
  test('a step pauses and goes on with the reply: one start, one finish, one key', async ({ start, restart }) => {
    const pausing = flow([port({ approvers: ['ops'] })], { port: asking });
    let { engine, run } = await start(pausing);
    expect(run).toMatchObject({
      status: 'paused',
      requests: [{ kind: 'suspend', question: 'Which?', subject: { hint: 'a port' }, form: { type: 'integer' } }],
    });
    const { id } = run.requests[0];
    engine = await restart(engine, pausing);
    for (const answer of [{ by: 'ops', value: -1 }, { by: 'ops' }, yes('ops')])
      await refusal(engine.answer(id, answer), 'answer-invalid');
    await refusal(engine.answer(id, { by: 'eve', value: 1 }), 'not-approver');
    expect(await decide(engine, run, 'port', { by: 'ops', value: 0 })).toMatchObject({
      status: 'passed',
      outputs: { port: 'port 0' },
    });
    await engine.answer(id, { by: 'ops', value: 0 });
    await refusal(engine.answer(id, { by: 'ops', value: 1 }), 'request-closed');

    const [before, after] = pausing.calls('port');
    expect(after).toMatchObject({ round: 1, attempt: 1, idempotencyKey: before.idempotencyKey });
    const types = (await engine.events(run.id)).map(({ type }) => type).filter((type) => type.startsWith('node-'));
    expect(types).toEqual(['node-started', 'node-suspended', 'node-resumed', 'node-passed']);
  });

  test('a step can pause again, and a retry keeps the last reply', async ({ start }) => {
    const again = ({ suspend }) => suspend({ hint: 'another' });
    const pausing = flow([port({}, { retries: 1 })], { port: inTurn(asking, again, throwing('boom'), asking) });
    let { engine, run } = await start(pausing);
    for (const value of [1, 2]) run = await decide(engine, run, 'port', { by: 'ops', value });
    expect(pausing.calls('port').map(({ resumed }) => resumed)).toEqual([undefined, 1, 2, 2]);
    expect(run.status).toBe('passed');
  });

  test('a reply is not replayed in a new round', async ({ start }) => {
    let { engine, run } = await start(
      flow([port(), ask('review', { target: 'port', maxKickbacks: 1 })], { port: asking }),
    );
    run = await decide(engine, run, 'port', { by: 'ops', value: 1 });
    run = await decide(engine, run, 'review', no('taken'));
    expect(run.requests).toMatchObject([{ kind: 'suspend', round: 2, notes: [{ note: 'taken' }] }]);
  });

  test('a pause has its own deadline', async ({ start }) => {
    const { engine, run } = await start(flow([port({ timeout: '100ms' })], { port: asking }));
    expect((await reaches(engine, run.id, 'failed')).failures).toMatchObject([{ code: 'timed-out', label: 'port' }]);
  });

  test('a detail that fails its schema, or a pause that was not declared, fails the step', async ({ start }) => {
    const pause = ({ suspend }) => suspend({ hint: 7 });
    const { run } = await start(flow([port(), step('plain', { needs: [] })], { port: pause, plain: pause }));
    expect(run).toMatchObject({ status: 'failed', failures: [{ code: 'output-invalid' }, { code: 'output-invalid' }] });
  });

  for (const [how, pause] of Object.entries({
    awaited: async ({ suspend }, goOn) => goOn(await suspend({ hint: 'sure?' })),
    dropped: ({ suspend }) => void suspend({ hint: 'sure?' }),
    'dropped before a throw': ({ suspend, resumed }) => [suspend({ hint: 'sure?' }), resumed.port],
  })) {
    test(`a suspend that is ${how} pauses the step`, async ({ start }) => {
      const wentOn = [];
      const confirm = (context) =>
        context.resumed === undefined ? pause(context, (value) => wentOn.push(value)) : undefined;
      const wiping = flow([port({}, { output: undefined }), step('wipe', { irreversible: true })], { port: confirm });
      const { engine, run } = await start(wiping);
      expect(run).toMatchObject({ status: 'paused', requests: [{ subject: { hint: 'sure?' } }] });
      expect([wiping.calls('wipe'), wentOn]).toEqual([[], []]);
      expect((await decide(engine, run, 'port', { by: 'ops', value: 1 })).status).toBe('passed');
    });
  }

  test('replies lists what was asked and answered in this round', async ({ start, restart }) => {
    const twice = ({ replies, suspend }) =>
      replies.length < 2 ? suspend({ hint: `number ${replies.length}` }) : 'both';
    const pausing = flow([port(), ask('review', { target: 'port', maxKickbacks: 1 })], { port: twice });
    let { engine, run } = await start(pausing);
    run = await decide(engine, run, 'port', { by: 'ana', value: 80 });
    engine = await restart(engine, pausing);
    run = await decide(engine, run, 'port', { by: 'ben', value: 443 });
    await decide(engine, run, 'review', no('taken'));
    expect(
      pausing
        .calls('port')
        .slice(2)
        .map(({ replies }) => replies),
    ).toEqual([
      [
        { detail: { hint: 'number 0' }, value: 80, by: 'ana' },
        { detail: { hint: 'number 1' }, value: 443, by: 'ben' },
      ],
      [],
    ]);
  });
}
