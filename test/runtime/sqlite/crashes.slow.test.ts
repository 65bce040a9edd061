import { expect, test } from 'vitest';
import { step } from '../../../compiler/dsl/index.js';
import { CHECKOUT, eventually, launch } from '../../support/cli.js';
import { Stage } from './stage.js';

/** In `actor.mjs`, the run named after a mischief does it, and every other run waits until it is let go. */
const waiting = (options = {}) => [step('work', { description: 'waits', ...options })];

async function withRuns(steps, ids) {
  const stage = new Stage(steps);
  const starter = await stage.actor();
  for (const id of ids) await starter.call('start', id, { drive: false });
  return { stage, get: (id) => starter.call('get', id) };
}

test.each(['rejects', 'throws-later'])('a handler that %s without a catch fails alone, by name', async (mischief) => {
  const { stage, get } = await withRuns(waiting(), ['healthy', mischief]);
  const worker = await stage.actor();
  await worker.call('work');
  await eventually(async () =>
    expect((await get(mischief)).failures).toMatchObject([
      { code: 'threw', message: '"work" left an error unhandled: stray' },
    ]),
  );
  worker.letGo();
  await eventually(async () => expect((await get('healthy')).status).toBe('passed'));
  expect(stage.effects()).toHaveLength(2);
});

test('an irreversible handler that leaves a rejection unhandled is not interrupted', async () => {
  const { stage, get } = await withRuns(waiting({ irreversible: true }), ['rejects']);
  const worker = await stage.actor();
  await worker.call('work');
  await eventually(async () =>
    expect(await worker.call('warnings')).toEqual(['"work" of run rejects left an error unhandled: stray']),
  );
  worker.letGo();
  await eventually(async () => expect((await get('rejects')).status).toBe('passed'));
  expect((await worker.call('events', 'rejects')).at(-2).note).toBe('it left an error unhandled: stray');
});

test("an error of the application's own ends the process, once its irreversible step has ended", async () => {
  const { stage, get } = await withRuns(waiting({ irreversible: true }), ['payment']);
  const worker = await stage.actor();
  await worker.call('work');
  await worker.enters('work');
  await worker.call('throwLater');
  await eventually(() => expect(worker.call('get', 'payment')).rejects.toMatchObject({ code: 'engine-closed' }));
  worker.letGo();
  expect((await worker.exited)[0]).toBe(1);
  expect((await get('payment')).nodes).toMatchObject([{ label: 'work', status: 'passed' }]);
});

test("an error reporter still ends the process for the application's errors", async () => {
  const { stage, get } = await withRuns(waiting(), ['healthy']);
  const worker = await stage.actor();
  await worker.call('report');
  await worker.call('work');
  await worker.enters('work');
  await worker.call('throwLater');
  expect((await worker.exited)[0]).toBe(7);
  expect((await get('healthy')).status).toBe('running');
});

test('a handler that kills its process fails within five restarts, and the other runs finish', async () => {
  const { stage, get } = await withRuns(waiting(), ['before', 'kills', 'after']);
  for (let crashes = 0; crashes < 4; crashes++) {
    const worker = await stage.actor();
    // The healthy runs are still running in the first two crashes, so they come under suspicion too.
    if (crashes >= 2) worker.letGo();
    await worker.call('work').catch(() => {});
    await worker.exited;
  }
  const last = await stage.actor();
  last.letGo();
  await last.call('work');
  await eventually(async () => {
    expect((await get('kills')).failures).toMatchObject([
      { code: 'interrupted', message: expect.stringContaining('died 4 times while "work"') },
    ]);
    for (const id of ['before', 'after']) expect((await get(id)).status).toBe('passed');
  });
});

test('handlers see no context even if the engine was first imported inside one', async () => {
  const stage = new Stage([step('work')]);
  const script = `
    const tenant = new (await import('node:async_hooks')).AsyncLocalStorage();
    const { z } = await import('zod');
    await tenant.run('first', async () => {
      const { createEngine } = (await import('node:module')).createRequire(process.cwd() + '/')('remand/runtime');
      const manifest = JSON.parse(process.argv[1]);
      const handlers = new Map([['work', () => console.log(tenant.getStore())]]);
      const workflow = { name: 'flow', manifest, schemas: { input: z.unknown(), nodes: new Map() }, handlers };
      const engine = createEngine({ workflows: [workflow], db: ':memory:' });
      await engine.start(workflow, {});
      await engine.close();
    });`;
  const words = ['--input-type=module', '--eval', script, stage.read('manifest.json')];
  expect((await launch(process.execPath, words, CHECKOUT).ended).stdout).toBe('undefined\n');
});
