import { inspect } from 'node:util';
import { expect, onTestFinished, test, vi } from 'vitest';
import { step } from '../../../compiler/dsl/index.js';
import { CoreEngine } from '../../../runtime/engine/engine.js';
import { openStore } from '../../../runtime/stores/sqlite/index.js';
import { Graph } from '../../../schemas/manifest/graph.js';
import { ask, flow } from '../../support/flows.js';
import { yes } from '../conformance/play.js';

// Work is counted, not timed: in look-ups of a node, and in logs that are read.

function open(workflow, options = {}) {
  const store = openStore(':memory:');
  const engine = new CoreEngine({ workflows: [workflow], ...options }, store);
  onTestFinished(() => engine.close());
  return { engine, store };
}

async function lookUps(play, size) {
  const { find } = Graph.prototype;
  let count = 0;
  Graph.prototype.find = function counted(label) {
    count++;
    return find.call(this, label);
  };
  await play(size).finally(() => Object.assign(Graph.prototype, { find }));
  return count;
}

const side = (size, make) => flow(Array.from({ length: size }, (_, index) => make(`node${index}`)));

test.each(
  Object.entries({
    'parallel approvals': async (size) => {
      const wide = side(size, (label) => ask(label, { needs: [], timeout: '1d' }));
      const { engine } = open(wide);
      const run = await engine.start(wide);
      for (const { id } of run.requests) await engine.answer(id, yes());
      expect((await engine.resume(run.id)).status).toBe('passed');
    },
    'parallel steps, one at a time,': async (size) => {
      const wide = side(size, (label) => step(label, { needs: [] }));
      expect((await open(wide, { concurrency: 1 }).engine.start(wide)).status).toBe('passed');
    },
  }),
)('four times as many %s take about four times the work', async (_name, play) => {
  expect((await lookUps(play, 800)) / (await lookUps(play, 200))).toBeLessThan(4.5);
});

test('the view of a large run stays as it was when the call returned, and acts as plain data', async () => {
  const wide = side(150, (label) => ask(label, { needs: [] }));
  const { engine } = open(wide);
  const [first, second] = (await engine.start(wide)).requests;
  const early = await engine.answer(first.id, yes());
  const late = await engine.answer(second.id, yes());
  expect([early.requests.length, late.requests.length]).toEqual([149, 148]);
  expect(structuredClone(early)).toEqual(JSON.parse(JSON.stringify(early)));
  expect(inspect(late)).not.toContain('Getter');
  expect(Object.assign(late, { nodes: [] }).nodes).toEqual([]);
});

test.each([
  ['it will only escalate to', { approvers: ['dana'], escalate: { after: '1d', to: ['erin'] } }],
  ['is barred', { approvers: ['@ops'], excludeStarter: true }],
  ['has already said yes', { quorum: 2 }],
])('listing for someone who %s reads no run', async (_name, options) => {
  const asking = flow([ask('review', options)]);
  const { engine, store } = open(asking);
  for (let count = 0; count < 5; count++) {
    const { requests } = await engine.start(asking, undefined, { by: 'erin' });
    if (options.quorum) await engine.answer(requests[0].id, yes('Erin'));
  }
  const read = vi.spyOn(store, 'read');
  expect(await engine.requests({ for: 'erin', groups: ['ops'] })).toEqual([]);
  expect(read).not.toHaveBeenCalled();
  expect(await engine.requests({ for: 'dana', groups: ['ops'] })).toHaveLength(5);
});
