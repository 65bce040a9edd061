import assert from 'node:assert/strict';
import { resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { engineOn, loadDefault } from '../engines.mjs';
import { median } from '../measure.mjs';

const load = (name) => loadDefault(resolve(`${name}.handlers.ts`));

async function medianMs(items, action) {
  const times = [];
  for (const item of items) {
    const began = performance.now();
    await action(item);
    times.push(performance.now() - began);
  }
  return median(times);
}

async function idleCost(store, name) {
  const worker = await engineOn(store, [await load(name)]);
  const working = worker.work();
  // It first finishes the runs that the sample before this one answered.
  await setTimeout(1500);
  const before = process.cpuUsage();
  await setTimeout(4000);
  const { user, system } = process.cpuUsage(before);
  const idle = { 'idle CPU, ms/s': (user + system) / 4000, 'idle memory, MB': process.memoryUsage.rss() / 1e6 };
  await worker.close();
  await working;
  return idle;
}

export async function open(store) {
  const engine = await engineOn(store, []);

  async function startPaused(workflow, input, runs) {
    for (let started = 0; started < runs; started += 500) {
      const batch = await Promise.all(Array.from({ length: 500 }, () => engine.start(workflow, input)));
      for (const { status } of batch) assert.equal(status, 'paused');
    }
    return { runs };
  }

  async function timeRun(workflow, input, failure) {
    const began = performance.now();
    const { status, failures } = await engine.start(workflow, input);
    const ms = performance.now() - began;
    assert.deepEqual([status, failures[0]?.code], [failure ? 'failed' : 'passed', failure]);
    return { ms };
  }

  return {
    close: () => engine.close(),

    async chain(length) {
      const workflow = await load(`chain${length}`);
      return async () => assert.equal((await engine.start(workflow, {})).status, 'passed');
    },

    async shipIt() {
      const workflow = await load('ship-it');
      return async () => {
        const first = await engine.start(workflow, { ticket: 'T-1' });
        const answer = ({ requests }, said) => engine.answer(requests[0].id, { by: 'dana', ...said }, { drive: true });
        const second = await answer(first, { approved: false, note: ' with a header' });
        const { status, outputs } = await answer(second, { approved: true });
        assert.deepEqual([status, outputs.implement.csv], ['passed', 'export for T-1 with a header']);
      };
    },

    async loop(turns) {
      const workflow = await load('loop');
      return async () => assert.equal((await engine.start(workflow, { turns })).outputs.agent, turns);
    },

    async list(length) {
      const workflow = await load('list');
      const list = Array.from({ length }, (_, index) => index);
      return async () => {
        const { items } = (await engine.start(workflow, { list })).outputs;
        assert.deepEqual([items.length, items.at(-1).outputs.double], [length, 2 * (length - 1)]);
      };
    },

    async onces({ count, failure }) {
      const workflow = await load('onces');
      await engine.start(workflow, { count: 1000 });
      return timeRun(workflow, { count }, failure);
    },

    tooManyItems: async ({ length }) =>
      timeRun(await load('list'), { list: Array.from({ length }, (_, index) => index) }, 'list-invalid'),

    pause: async ({ runs }) => startPaused(await load('ship-it'), { ticket: 'T-1' }, runs),
    stop: async ({ name, runs }) => startPaused(await load(name), {}, runs),
    idle: ({ name }) => idleCost(store, name),

    /** The worker itself runs each agent up to its pause, so whatever an abandoned handler keeps alive is counted. */
    async pausedAgents({ runs }) {
      const workflow = await load('agent');
      await engine.start(workflow, {});
      const working = engine.work();
      await startPaused(workflow, {}, runs);
      await setTimeout(200);
      globalThis.gc();
      const heap = process.memoryUsage().heapUsed / 1e6;
      await engine.close();
      await working;
      return { 'heap, MB': heap };
    },

    async backlog() {
      const idle = await idleCost(store, 'ship-it');
      const page = await medianMs(Array(21), async () => assert.equal((await engine.requests()).length, 100));
      const oldest = await engine.requests({ limit: 41 });
      const answer = await medianMs(oldest, ({ id }) => engine.answer(id, { by: 'dana', approved: true }));
      return { 'answer, ms': answer, 'first page, ms': page, ...idle };
    },
  };
}
