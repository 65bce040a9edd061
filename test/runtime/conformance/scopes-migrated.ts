import { expect } from 'vitest';
import { z } from 'zod';
import { each, step, wait } from '../../../compiler/dsl/index.js';
import { ask, flow, listInput, overList, text, throwing } from '../../support/flows.js';
import { decide, no, placeOf, placesOf, refusal, requestAt, yes } from './play.js';

const allowed = { by: 'ops', allowWeaker: true };

export function scopesMigrated(test) {
  test('a list written in place is migrated by key', async ({ start, restart }) => {
    const matrix = (over) =>
      flow([each('all', { over, key: 'os', steps: [step('build', { ...text, undo: true }), ask('ok')] })]);
    const [linux, mac, bsd] = [{ os: 'linux' }, { os: 'mac' }, { os: 'bsd' }];
    let { engine, run } = await start(matrix([linux, mac, bsd, { os: 'windows', arch: 'x86' }]));
    const open = requestAt(run, 'ok:mac');
    run = await decide(engine, run, 'ok:linux', yes());
    const next = matrix([{ os: 'windows', arch: 'x64' }, { os: 'new' }, mac, linux]);
    engine = await restart(engine, next);
    const { voided } = await engine.migrate(run.id, allowed);
    expect(placesOf(voided)).toEqual(['all', 'build:bsd', 'build:windows', 'ok:bsd', 'ok:windows']);
    run = await engine.resume(run.id);
    expect(placesOf(run.requests)).toEqual(['ok:mac', 'ok:new', 'ok:windows']);
    expect(requestAt(run, 'ok:mac').id).toBe(open.id);
    expect(next.undone().map(({ item, reason }) => [item, reason])).toEqual([
      [bsd, 'migration'],
      [{ os: 'windows', arch: 'x86' }, 'migration'],
    ]);
    expect(
      next
        .calls('build')
        .map(({ key }) => key)
        .sort(),
    ).toEqual(['new', 'windows']);
  });

  test('a new node inside runs for each item but a declined one, and what is before it stands', async ({
    start,
    restart,
  }) => {
    const version = (...added) =>
      flow({
        input: listInput,
        steps: [
          each('all', { ...overList, steps: [step('draft', text), ask('ok', { final: 'decline' }), ...added] }),
          ask('last'),
        ],
      });
    let { engine, run } = await start(version(), { list: ['a', 'b'] });
    run = await decide(engine, await decide(engine, run, 'ok:a', yes()), 'ok:b', no('never'));
    const next = version(step('file', text));
    engine = await restart(engine, next);
    expect(placesOf((await engine.migrate(run.id, allowed)).voided)).toEqual(['all', 'last']);
    run = await engine.resume(run.id);
    expect(run.requests[0].subject.all).toMatchObject([
      { outputs: { draft: 'draft a 1', file: 'file a 1' } },
      { status: 'declined' },
    ]);
    expect([...next.calls('draft'), ...next.calls('file')].map(({ key }) => key)).toEqual(['a']);
  });

  test('a declined item is not picked by a no, and starts afresh if a migration voids its gate', async ({
    start,
    restart,
  }) => {
    const version = (...added) =>
      flow([
        step('plan'),
        each('all', {
          over: ['a', 'b', 'c'],
          steps: [step('draft', { when: { item: { not: 'c' } } }), ...added, ask('ok', { final: 'decline' })],
        }),
        ask('last', { final: undefined, target: ['draft', 'plan'], maxKickbacks: 1 }),
      ]);
    let { engine, run } = await start(version());
    for (const key of ['a', 'c']) run = await decide(engine, run, `ok:${key}`, yes());
    run = await decide(engine, run, 'ok:b', no('never'));
    const pick = async (key) => {
      const answer = { ...no('again'), target: 'draft', items: [key] };
      return (await refusal(engine.answer(requestAt(run, 'last').id, answer), 'answer-invalid')).message;
    };
    expect(await pick('b')).toBe('items: "b" was declined at "ok", so it cannot be redone: pick from "a"');
    expect(await pick('c')).toBe('items: "c" skipped "draft": pick from "a"');
    expect(await pick('d')).toBe('items: "d" is not an item of "all": pick from "a"');

    engine = await restart(engine, version(step('file')));
    await engine.migrate(run.id, allowed);
    expect(placesOf((await engine.resume(run.id)).requests).sort()).toEqual(['ok:a', 'ok:b', 'ok:c']);
  });

  test('an output that no longer fits is redone for its item alone', async ({ start, restart }) => {
    const version = (output, draft) =>
      flow(
        { input: listInput, steps: [each('all', { ...overList, steps: [step('draft', { output })] }), ask('last')] },
        { draft },
      );
    let { engine, run } = await start(
      version(z.string(), ({ key }) => key),
      { list: ['a', 'long'] },
    );
    engine = await restart(
      engine,
      version(z.string().max(1), () => 'x'),
    );
    expect((await engine.get(run.id)).incompatible).toContain('"draft" for "long"');
    expect((await engine.migrate(run.id, allowed)).voided.map(placeOf)).toEqual(['draft:long', 'all', 'last']);
    run = await engine.resume(run.id);
    expect(run.requests[0].subject.all.map(({ outputs }) => outputs.draft)).toEqual(['a', 'x']);
  });

  test('a default that items gain is in their subjects and handlers', async ({ start, restart }) => {
    const version = (item) =>
      flow({
        input: z.object({ list: z.array(item) }),
        steps: [each('all', { ...overList, key: 'id', steps: [ask('ok'), step('send')] })],
      });
    const item = z.object({ id: z.int() });
    let { engine, run } = await start(version(item), { list: [{ id: 1 }] });
    const next = version(item.extend({ urgent: z.boolean().default(true) }));
    engine = await restart(engine, next);
    run = await engine.resume(run.id);
    expect(run.requests[0].subject).toEqual({ item: { id: 1, urgent: true } });
    await decide(engine, run, 'ok:1', yes());
    expect(next.calls('send')[0].item).toEqual({ id: 1, urgent: true });
  });

  test('a step that moves into a scope is redone there', async ({ start, restart }) => {
    const [draft, other] = [step('draft', text), step('other')];
    const version = (inside, ...outside) =>
      flow({ input: listInput, steps: [...outside, each('all', { ...overList, steps: inside }), ask('last')] });
    let { engine, run } = await start(version([other], draft), { list: ['a'] });
    engine = await restart(engine, version([draft, other]));
    await engine.migrate(run.id, allowed);
    run = await engine.resume(run.id);
    expect(run.outputs).toEqual({ all: [{ key: 'a', item: 'a', status: 'passed', outputs: { draft: 'draft a 1' } }] });
  });

  test('a migration is refused if it voids a round whose undo has gone, or the run is ending', async ({
    start,
    restart,
  }) => {
    let { engine, run } = await start(flow([step('hold', { undo: true }), ask('ok')]));
    engine = await restart(engine, flow([step('first'), step('hold'), ask('ok')]));
    expect((await refusal(engine.migrate(run.id, allowed), 'migration-refused')).message).toContain('undo');
    expect((await engine.cancel(run.id)).ending).toBe('cancelled');
    await refusal(engine.migrate(run.id, allowed), 'run-ended');
    expect((await refusal(engine.resume(run.id), 'migration-needed')).message).toContain('abandon');
  });

  test('a migration cannot change the key of an exclusive run', async ({ start, restart }) => {
    const version = (exclusive) =>
      flow({ input: z.object({ tag: z.string(), env: z.string() }), exclusive, steps: [ask('ok')] });
    let { engine, run } = await start(version(undefined), { tag: 'v1', env: 'prod' });
    engine = await restart(engine, version('input.tag'));
    expect((await refusal(engine.migrate(run.id, allowed), 'migration-refused')).message).toContain('exclusive');
  });

  test('an early message survives a migration, unless it no longer fits', async ({ start, restart }) => {
    const version = (message, ...added) => flow([ask('ok'), ...added, wait('paid', { message })]);
    let { engine, run } = await start(version(z.string()));
    for (const value of ['too long', 'x']) await engine.send(run.id, 'paid', value);
    engine = await restart(engine, version(z.string().max(1), step('added')));
    expect((await engine.migrate(run.id, allowed)).voided).toMatchObject([{ label: 'paid' }]);
    expect((await decide(engine, run, 'ok', yes())).outputs.paid).toBe('x');
  });

  test('a wait whose terms have changed starts afresh, and one that has passed stands', async ({ start, restart }) => {
    const version = (first, second) => flow([wait('one', { for: first }), wait('two', { for: second })]);
    let { engine, run } = await start(version('1ms', '30d'));
    while (run.waits[0]?.label !== 'two') run = await engine.resume(run.id);
    engine = await restart(engine, version('5d', '60d'));
    expect(await engine.migrate(run.id, allowed)).toMatchObject({ kept: ['one'], voided: [{ label: 'two' }] });
    const [{ until }] = (await engine.resume(run.id)).waits;
    expect(Date.parse(until) - Date.parse(run.waits[0].until)).toBeGreaterThan(29 * 86_400_000);
  });

  test('a migration cannot remove an irreversible step that started in a declined item', async ({ start, restart }) => {
    const version = (...more) =>
      flow([each('all', { over: ['a'], steps: [ask('ok', { final: 'decline' }), ...more] })], {
        pay: throwing('timeout'),
      });
    let { engine, run } = await start(version(step('pay', { irreversible: true, needs: [] })));
    run = await decide(engine, run, 'ok:a', no('never'));
    expect(run.failures).toMatchObject([{ label: 'pay', item: 'a', inDoubt: true }]);
    engine = await restart(engine, version());
    await refusal(engine.migrate(run.id, allowed), 'migration-refused');
  });
}
