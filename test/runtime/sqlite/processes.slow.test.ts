import { readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { step } from '../../../compiler/dsl/index.js';
import { Heartbeat } from '../../../runtime/stores/sqlite/presence.js';
import { eventually } from '../../support/cli.js';
import { ask, text } from '../../support/flows.js';
import { yes } from '../conformance/play.js';
import { Stage } from './stage.js';

const slow = (options = {}) => [step('slow', { ...text, description: 'waits', ...options }), step('after')];

/** The first of two processes is in the middle of the slow step of run `one`. */
async function midStep(options) {
  const stage = new Stage(slow(options));
  const [first, second] = await stage.actors(2);
  const driving = first.call('start', 'one').catch((error) => error);
  await first.enters('slow');
  second.letGo();
  return { stage, first, second, driving };
}

test('8 processes create one database at once; of their 8 answers one wins, and the next step runs once', async () => {
  const stage = new Stage([step('write'), ask('review'), step('publish')]);
  const actors = await stage.actors(8, { opens: false });
  await Promise.all(actors.map(({ call }) => call('open')));
  for (const id of ['first', 'second', 'third']) {
    const runs = await Promise.all(actors.map(({ call }) => call('start', id)));
    const requestIds = [...new Set(runs.map(({ requests }) => requests[0].id))];
    expect(requestIds).toHaveLength(1);
    const results = await Promise.all(
      actors.map(async ({ call, pid }) => {
        const error = await call('answer', requestIds[0], yes(`person ${pid}`)).then(
          () => undefined,
          (thrown) => thrown,
        );
        return { pid, error, run: await call('resume', id) };
      }),
    );
    const winners = results.filter(({ error }) => !error);
    expect(winners).toHaveLength(1);
    const told = { code: 'request-closed', message: expect.stringContaining(`approved by person ${winners[0].pid}`) };
    expect(results.flatMap(({ error }) => error ?? [])).toEqual(Array(7).fill(told));
    expect(results.map(({ run }) => run.status)).toEqual(Array(8).fill('passed'));
    expect(
      stage
        .effects()
        .filter(({ runId }) => runId === id)
        .map(({ label }) => label),
    ).toEqual(['write', 'publish']);
  }
  await Promise.all(actors.map(({ call }) => call('close')));
  expect(readdirSync(stage.path('data')).filter((name) => name.includes('owner'))).toEqual([]);
});

test('a killed process is known to be gone at first sight, and its step runs again with the same key', async () => {
  const { stage, first, second } = await midStep();
  const [{ owner }] = stage.sql('SELECT owner FROM runs');
  expect(new Heartbeat(stage.db).isGone(owner)).toBe(false);
  await first.kill();
  expect(new Heartbeat(stage.db).isGone(owner)).toBe(true);
  expect(await second.call('resume', 'one')).toMatchObject({ status: 'passed', outputs: { slow: second.pid } });
  const [before, after] = stage.effects('slow');
  expect(after.idempotencyKey).toBe(before.idempotencyKey);
});

test('an irreversible step that was killed is in doubt until someone resolves it', async () => {
  const { stage, first, second } = await midStep({ irreversible: true });
  await first.kill();
  expect((await second.call('resume', 'one')).failures).toMatchObject([{ code: 'interrupted', label: 'slow' }]);
  expect(stage.effects()).toHaveLength(1);
  await expect(second.call('retry', 'one')).rejects.toMatchObject({ code: 'in-doubt' });
  await second.call('resolve', 'one', 'slow', { by: 'sam', done: false });
  expect((await second.call('resume', 'one')).status).toBe('passed');
});

test('a worker picks up a run whose answerer was killed', async () => {
  const stage = new Stage([ask('review'), step('publish')]);
  const [answerer, worker] = await stage.actors(2);
  await answerer.call('answer', (await answerer.call('start', 'one')).requests[0].id, yes());
  await answerer.kill();
  await worker.call('work');
  await eventually(async () => expect((await worker.call('get', 'one')).status).toBe('passed'));
});

test.skipIf(process.platform === 'win32')(
  'a stopped process loses its run, and cannot write over its successor',
  async () => {
    const { stage, first, second, driving } = await midStep();
    first.signal('SIGSTOP');
    const ended = await second.call('resume', 'one');
    const events = await second.call('events', 'one');
    expect(ended).toMatchObject({ status: 'passed', outputs: { slow: second.pid } });
    first.letGo();
    first.signal('SIGCONT');
    expect(await driving).toEqual(ended);
    await first.call('close');
    expect(await second.call('events', 'one')).toEqual(events);
    expect(stage.effects('after')).toHaveLength(1);
  },
);

test('a handler that blocks the event loop for longer than the lease keeps it', async () => {
  const { stage, first, second, driving } = await midStep({ description: 'blocks' });
  const watching = second.call('resume', 'one');
  await sleep(7000);
  first.letGo();
  for (const run of [await driving, await watching])
    expect(run).toMatchObject({ status: 'passed', outputs: { slow: first.pid } });
  expect(stage.effects('slow')).toHaveLength(1);
});
