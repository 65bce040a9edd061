import { expect } from 'vitest';
import { z } from 'zod';
import { atMost, requireHumanBefore, step } from '../../../compiler/dsl/index.js';
import { ask, flow, throwing } from '../../support/flows.js';
import { aborted, asked, decide, eventually, labelsOf, logged, no, refusal, yes } from './play.js';

const review = (options = {}) => ask('review', { target: 'write', maxKickbacks: 2, ...options });
const write = (output = z.string()) => step('write', { output });
const original = () => flow([write(), review(), step('publish')]);

const ALLOWED = { by: 'sam', allowWeaker: true };

export function migration(test) {
  test('new handlers, wording and a compatible schema need no migration', async ({ start, restart }) => {
    const { engine, run } = await start(
      flow([write(z.object({ title: z.string() })), review(), step('publish')], { write: () => ({ title: 'Tea' }) }),
    );
    const wider = z.object({ title: z.string(), tags: z.array(z.string()).default([]) });
    const reworded = flow([write(wider), review({ question: 'Really?' }), step('publish')]);
    const later = await restart(engine, reworded);
    expect(await later.get(run.id)).toMatchObject({
      needsMigration: false,
      requests: [{ id: run.requests[0].id, question: 'Good?' }],
    });
    await refusal(later.answer(run.requests[0].id, yes()), 'request-closed');
    const again = await later.resume(run.id);
    expect(again.requests).toMatchObject([{ question: 'Really?', subject: { write: { title: 'Tea', tags: [] } } }]);
    expect((await decide(later, again, 'review', yes())).status).toBe('passed');
    expect(reworded.calls('publish')[0].outputs.write).toEqual({ title: 'Tea', tags: [] });
  });

  test('after another change a run takes answers, says so, and moves only once migrated', async ({
    start,
    restart,
  }) => {
    const before = original();
    const { engine, run } = await start(before);
    const after = flow([write(), review(), step('notify'), step('publish')]);
    const later = await restart(engine, after);
    await eventually(async () => {
      expect(await later.runs()).toMatchObject([{ needsMigration: true }]);
      expect(await later.requests()).toMatchObject([{ needsMigration: true }]);
    });
    const answered = await later.answer(run.requests[0].id, yes());
    expect((await refusal(later.resume(run.id), 'migration-needed')).message).toContain('migrate');
    await refusal(later.migrate(run.id, { dryrun: true }), 'option-invalid');

    const plan = {
      runId: run.id,
      from: before.manifest.fingerprint,
      to: after.manifest.fingerprint,
      kept: ['write', 'review'],
      voided: [],
      askedAgain: [],
      added: ['notify'],
      removed: [],
      changes: [
        { workflow: 'flow', label: 'notify', effect: 'neutral', message: 'the step notify is new', witness: null },
      ],
    };
    expect(await later.migrate(run.id, { dryRun: true })).toEqual({ ...plan, dryRun: true });
    expect(await later.get(run.id)).toEqual(answered);
    expect(await later.migrate(run.id, { by: 'sam' })).toEqual({ ...plan, dryRun: false });
    await later.migrate(run.id);
    expect(await logged(later, run.id, 'run-migrated')).toMatchObject([{ by: 'sam' }]);
    expect(await later.resume(run.id)).toMatchObject({ status: 'passed', needsMigration: false });
    expect(after.calls('write')).toEqual([]);

    expect(await later.manifest(run.id)).toEqual(after.manifest);
    const [started] = await later.events(run.id);
    expect(await later.manifest(run.id, started.manifest)).toEqual(before.manifest);
    await refusal(later.manifest(run.id, 'other'), 'option-invalid');
  });

  test('the last yes does not pass a run whose code has gained a gate', async ({ start, restart }) => {
    const { engine, run } = await start(flow([write(), review()]));
    const later = await restart(engine, flow([write(), review(), ask('legal')]));
    expect((await later.answer(run.requests[0].id, yes())).status).toBe('running');
    await later.migrate(run.id);
    expect((await later.resume(run.id)).requests).toMatchObject([{ label: 'legal' }]);
  });

  test('old and new code stand side by side while old runs drain', async ({ start, restart }) => {
    const before = original();
    const { engine, run } = await start(before);
    const after = flow([write(), review(), step('notify')]);
    const later = await restart(engine, [before, after]);
    expect(await decide(later, run, 'review', yes())).toMatchObject({
      status: 'passed',
      fingerprint: before.manifest.fingerprint,
    });
    expect(before.calls('publish')).toHaveLength(1);
  });

  for (const [change, steps, voided] of [
    ['ancestors', [step('research'), write(), review()], ['review', 'write']],
    ['approvers', [write(), review({ approvers: ['lee'] })], ['review']],
    ['quorum', [write(), review({ quorum: 2 })], ['review']],
    ['condition', [write(), review({ waiveWhen: { write: 'trivial' } })], ['review']],
    ['schema', [write(z.string().endsWith('2')), review()], ['review', 'write']],
  ]) {
    test(`a change of ${change} voids the node and what follows, at no cost`, async ({ start, restart }) => {
      const { engine, run } = await start(original());
      await engine.answer(run.requests[0].id, yes());
      const later = await restart(engine, flow([...steps, step('publish')]));
      expect(labelsOf((await later.migrate(run.id, ALLOWED)).voided)).toEqual(voided);
      expect((await later.resume(run.id)).requests).toMatchObject([
        { label: 'review', round: 2, kickbacksLeft: 2, answers: [] },
      ]);
    });
  }

  test('nodes that are removed lose their requests and their running handlers', async ({ open }) => {
    const before = flow([write(), review(), step('slow', { needs: ['write'] }), ask('legal', { needs: ['write'] })], {
      slow: ({ signal }) => aborted(signal),
    });
    const engine = await open([before, flow([write(), review()])]);
    const driving = engine.start(before, undefined, { id: 'one' });
    const legal = await asked(engine, 'one', 'legal');
    await eventually(() => expect(before.calls('slow')).toHaveLength(1));
    expect((await engine.migrate('one', ALLOWED)).removed.sort()).toEqual(['legal', 'slow']);
    await driving;
    expect((await refusal(engine.answer(legal.id, no('wait')), 'request-closed')).details.request.state).toBe(
      'superseded',
    );
    expect((await decide(engine, await engine.resume('one'), 'review', yes())).status).toBe('passed');
  });

  test('an open request, spent budgets and keys survive a migration', async ({ start, restart }) => {
    const flaky = step('flaky', { needs: [] });
    const before = flow([write(), review(), flaky], { flaky: throwing('boom') });
    let { engine, run } = await start(before);
    run = await decide(engine, run, 'review', no('again'));
    const after = flow([write(), review({ maxKickbacks: 3 }), flaky]);
    engine = await restart(engine, after);
    await engine.migrate(run.id);
    expect((await engine.retry(run.id)).requests).toMatchObject([{ id: run.requests[0].id, kickbacksLeft: 2 }]);
    expect(after.calls('flaky')[0].idempotencyKey).toBe(before.calls('flaky')[0].idempotencyKey);
  });

  test('a stored value that no longer parses stops the run and leaves it whole', async ({ start, restart }) => {
    const { engine, run } = await start(original());
    const answered = await engine.answer(run.requests[0].id, yes());
    const stricter = await restart(engine, flow([write(z.number()), review(), step('publish')]));
    expect((await refusal(stricter.resume(run.id), 'value-incompatible')).message).toContain('"write"');
    expect(await stricter.get(run.id)).toEqual({ ...answered, incompatible: expect.stringContaining('migrate') });
    expect((await (await restart(stricter, original())).resume(run.id)).status).toBe('passed');
  });

  test('no migration and no later no may void an irreversible step that has started', async ({ start, restart }) => {
    const { engine, run } = await start(flow([write(), step('pay', { irreversible: true }), ask('review')]));
    let later = await restart(
      engine,
      flow([step('research'), write(), step('pay', { irreversible: true }), ask('review')]),
    );
    for (const dryRun of [true, false])
      expect((await refusal(later.migrate(run.id, { dryRun }), 'migration-refused')).message).toContain('"pay"');

    const relabelled = flow([write(), step('pay'), review()]);
    later = await restart(later, relabelled);
    await later.migrate(run.id, ALLOWED);
    expect((await decide(later, run, 'review', no('again'))).failures).toMatchObject([{ code: 'irreversible-rework' }]);
    expect(relabelled.calls('pay')).toEqual([]);
    await refusal(later.migrate(run.id), 'run-ended');
  });

  test('an interrupted step that a migration makes irreversible is in doubt', async ({ open, restart }) => {
    const before = flow([step('pay')], { pay: ({ signal }) => aborted(signal) });
    const engine = await open(before);
    const driving = engine.start(before, undefined, { id: 'one' }).catch(() => {});
    await eventually(() => expect(before.calls('pay')).toHaveLength(1));
    const after = flow([step('pay', { irreversible: true })]);
    const later = await restart(engine, after);
    await driving;
    await later.migrate('one');
    expect((await later.resume('one')).failures).toMatchObject([{ code: 'interrupted', label: 'pay' }]);
    expect(after.calls('pay')).toEqual([]);
    await refusal(later.retry('one'), 'in-doubt');
    await later.resolve('one', 'pay', { by: 'sam', done: false });
    expect((await later.resume('one')).status).toBe('passed');
  });

  test('a rule added by a migration is judged on the whole history', async ({ start, restart }) => {
    let { engine, run } = await start(original());
    run = await decide(engine, run, 'review', no('again'));
    engine = await restart(
      engine,
      flow({ steps: [write(), review(), step('publish')], rules: [atMost('write', 2, { mode: 'block' })] }),
    );
    await engine.migrate(run.id);
    expect((await decide(engine, run, 'review', no('and again'))).failures).toMatchObject([
      { code: 'rule-violated', label: 'write' },
    ]);
  });

  test('a yes to a hold does not outlive a change to who may give it', async ({ start, restart }) => {
    const held = (approvers) =>
      flow({ steps: [step('apply')], rules: [requireHumanBefore('apply', { id: 'R', mode: 'suspend', approvers })] });
    let { engine, run } = await start(held(['dana']));
    await engine.answer(run.requests[0].id, yes('dana'));
    engine = await restart(engine, held(['lee']));
    await engine.migrate(run.id, ALLOWED);
    expect((await engine.resume(run.id)).requests).toMatchObject([{ kind: 'hold', approvers: ['lee'] }]);
  });

  test('a run that is migrated while a step runs keeps that step, and goes on under the new code', async ({
    open,
    latch,
  }) => {
    const slow = latch();
    const before = flow([write(), step('publish')], { write: () => slow.released.then(() => 'kept') });
    const after = flow([write(), ask('legal'), step('publish')]);
    const engine = await open([before, after]);
    const driving = engine.start(before, undefined, { id: 'one' });
    await eventually(() => expect(before.calls('write')).toHaveLength(1));
    await engine.migrate('one');
    const resuming = engine.resume('one');
    await engine.get('one');
    slow.release();
    expect((await resuming).requests).toMatchObject([{ label: 'legal', subject: { write: 'kept' } }]);
    await driving;
    expect(before.calls('publish')).toEqual([]);
  });

  test('a no is a kickback even if its subject is about to gain a default', async ({ start, restart }) => {
    const version = (shape) => flow([write(z.object(shape)), review()], { write: () => ({ title: 'Tea' }) });
    const { engine, run } = await start(version({ title: z.string() }));
    const wider = version({ title: z.string(), tags: z.array(z.string()).default([]) });
    expect((await decide(await restart(engine, wider), run, 'review', no('again'))).requests).toMatchObject([
      { round: 2 },
    ]);
    expect(wider.calls('write')).toMatchObject([
      { previous: { title: 'Tea', tags: [] }, findings: [{ note: 'again' }] },
    ]);
  });
}
