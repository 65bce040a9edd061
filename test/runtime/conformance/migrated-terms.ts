import { expect } from 'vitest';
import { z } from 'zod';
import { check, step } from '../../../compiler/dsl/index.js';
import { ask, flow, text } from '../../support/flows.js';
import { decide, logged, no, refusal, yes } from './play.js';

const ALLOWED = { by: 'sam', allowWeaker: true };
const input = z.object({ amount: z.number().default(5) });
const reviewed = (options) =>
  flow({ input, steps: [step('write', text), ask('review', options), ask('legal'), step('publish')] });

export function migratedTerms(test) {
  test('a migration that would waive a gate is refused, unless a named person allows it', async ({ open, restart }) => {
    const waivedUpTo = (lte) =>
      flow({
        input,
        steps: [
          ask('directors', { approvers: ['ana', 'ben'], quorum: 2, waiveWhen: { 'input.amount': { lte } } }),
          step('pay', { irreversible: true }),
        ],
      });
    const [before, after] = [waivedUpTo(10_000), waivedUpTo(100_000)];
    let engine = await open(before);
    const run = await engine.start(before, { amount: 50_000 });
    await engine.answer(run.requests[0].id, yes('ana'));
    engine = await restart(engine, after);
    const events = await engine.events(run.id);

    const message = 'directors is now waived for input.amount = 10001';
    const changes = [
      { workflow: 'flow', label: 'directors', effect: 'weaker', message, witness: 'input.amount = 10001' },
    ];
    expect((await engine.migrate(run.id, { dryRun: true })).changes).toEqual(changes);
    const error = await refusal(engine.migrate(run.id, { by: 'sam' }), 'migration-weakens');
    expect(error.message).toContain(message);
    expect(error.details.changes).toEqual(changes);
    expect((await refusal(engine.migrate(run.id, { allowWeaker: true }), 'migration-weakens')).message).toContain(
      '`by`',
    );
    await refusal(engine.resume(run.id), 'migration-needed');
    expect(await engine.events(run.id)).toEqual(events);
    expect(after.calls('pay')).toEqual([]);

    expect((await engine.migrate(run.id, ALLOWED)).changes).toEqual(changes);
    expect(await logged(engine, run.id, 'run-migrated')).toMatchObject([{ ...ALLOWED, changes }]);
    expect((await engine.resume(run.id)).status).toBe('passed');
  });

  test('spelling out defaults needs no migration', async ({ start, restart }) => {
    const { engine, run } = await start(flow([step('write', text), ask('review')]));
    const spelt = flow([
      step('write', { ...text, retries: 0, irreversible: false, tags: [] }),
      ask('review', { quorum: 1, approvers: 'anyone', excludeStarter: false, keepIfUnchanged: false }),
    ]);
    expect((await decide(await restart(engine, spelt), run, 'review', yes())).status).toBe('passed');
  });

  const escalate = (after) => ({ approvers: ['dana'], escalate: { after, to: ['lee'] } });
  for (const [terms, before, after, request] of [
    ['timeout', {}, { timeout: '1d' }, { expiresAt: expect.any(String) }],
    ['about', {}, { about: ['write', 'input'] }, { subject: { write: 'write 1', input: { amount: 5 } } }],
    ['time of escalation', escalate('1d'), escalate('2d'), { escalation: { to: ['lee'] } }],
  ]) {
    test(`an open request is asked again under a new ${terms}`, async ({ start, restart }) => {
      let { engine, run } = await start(reviewed(before), {});
      engine = await restart(engine, reviewed(after));
      expect(await engine.migrate(run.id)).toMatchObject({ voided: [], askedAgain: ['review'] });
      expect((await logged(engine, run.id, 'run-migrated'))[0].allowWeaker).toBeUndefined();
      await refusal(engine.answer(run.requests[0].id, yes()), 'request-closed');
      expect((await engine.resume(run.id)).requests).toMatchObject([{ label: 'review', round: 1, ...request }]);
    });
  }

  test('a step that is suspended is asked again under a new timeout, and not run again', async ({ start, restart }) => {
    const asking = (timeout) =>
      flow([step('write', { suspend: { question: 'Which?', detail: z.string(), value: z.string(), timeout } })], {
        write: ({ suspend, resumed }) => (resumed ? undefined : suspend('tea or coffee')),
      });
    let { engine, run } = await start(asking(undefined));
    const after = asking('1d');
    engine = await restart(engine, after);
    await engine.migrate(run.id);
    run = await engine.resume(run.id);
    expect(run.requests).toMatchObject([{ subject: 'tea or coffee', expiresAt: expect.any(String) }]);
    expect(after.calls('write')).toEqual([]);
    expect((await decide(engine, run, 'write', { by: 'sam', value: 'tea' })).status).toBe('passed');
  });

  for (const [change, before, after, voided] of [
    ['shows more', {}, { about: ['write', 'input'] }, ['review', 'legal']],
    ['shows less', { about: ['write', 'input'] }, {}, []],
    ['names what it showed', {}, { about: 'write' }, []],
    ['has a new timeout', {}, { timeout: '1d' }, []],
  ]) {
    test(`a yes ${voided.length > 0 ? 'is voided' : 'stands'} if its approval ${change}`, async ({
      start,
      restart,
    }) => {
      let { engine, run } = await start(reviewed(before), {});
      await decide(engine, run, 'review', yes());
      engine = await restart(engine, reviewed(after));
      expect((await engine.migrate(run.id, ALLOWED)).voided.map(({ label }) => label)).toEqual(voided);
    });
  }

  test('nobody is left to pay for a no once its gate no longer asks', async ({ start, restart }) => {
    const tested = (onExhausted) =>
      flow([step('write', text), check('test', { target: 'write', maxKickbacks: 1, onExhausted })], {
        test: () => ({ approved: false, note: 'red' }),
      });
    let { engine, run } = await start(tested('ask'));
    engine = await restart(engine, tested('fail'));
    await engine.migrate(run.id);
    await refusal(engine.answer(run.requests[0].id, yes()), 'request-closed');
    expect((await engine.resume(run.id)).failures).toMatchObject([{ code: 'budget-exhausted' }]);
  });

  test('a kept yes does not outlive keepIfUnchanged', async ({ start, restart }) => {
    const keeping = (keepIfUnchanged) =>
      flow(
        [
          step('write', text),
          ask('review', { about: 'write', keepIfUnchanged }),
          ask('legal', { target: 'write', maxKickbacks: 1 }),
        ],
        { write: () => 'the same' },
      );
    let { engine, run } = await start(keeping(true));
    run = await decide(engine, await decide(engine, run, 'review', yes()), 'legal', no('again'));
    expect(run.requests).toMatchObject([{ label: 'legal' }]);
    engine = await restart(engine, keeping(false));
    await engine.migrate(run.id);
    expect((await engine.resume(run.id)).requests).toMatchObject([{ label: 'review' }]);
  });
}
