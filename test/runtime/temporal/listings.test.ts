import { expect, test } from 'vitest';
import { ask, flow } from '../../support/flows.js';
import { eventually } from '../conformance/play.js';
import { startMeter } from './gateway.js';
import { freshQueue, openEngine, serverForThisFile } from './server.js';

const address = await serverForThisFile();

const idsOf = (items) => items.map(({ id }) => id);
const byTime = (time) => (left, right) => left[time].localeCompare(right[time]);

async function backlog(count) {
  const taskQueue = freshQueue();
  const asking = flow([ask('sign', { timeout: '30d' })]);
  const engine = await openEngine({ address, taskQueue, workflows: [asking] });
  const runs = [];
  while (runs.length < count) runs.push(await engine.start(asking));
  await engine.close();
  const reader = await openEngine({ address, taskQueue, workflows: [] });
  await eventually(async () => expect(idsOf(await reader.runs({ limit: 1 }))).toEqual([runs.at(-1).id]));
  return {
    taskQueue,
    reader,
    runs: runs.sort(byTime('startedAt')),
    requests: runs.flatMap(({ requests }) => requests),
  };
}

/** What the server sends a new engine for a page. */
async function costOf({ taskQueue }, list) {
  const meter = await startMeter(address);
  const engine = await openEngine({ address: meter.address, taskQueue, workflows: [] });
  expect(await list(engine)).toHaveLength(25);
  await engine.close();
  return { calls: meter.calls.length, bytes: meter.calls.reduce((sum, { bytes }) => sum + bytes, 0) };
}

test('a page of 25 among 1,000 open runs costs little more than among 100, and pages leave none out', async () => {
  const [few, many] = [await backlog(100), await backlog(1000)];
  const middleOf = (items) => items[items.length / 2].id;
  const pages = {
    runs: () => (engine) => engine.runs({ limit: 25 }),
    requests: () => (engine) => engine.requests({ limit: 25 }),
    'later runs':
      ({ runs }) =>
      (engine) =>
        engine.runs({ limit: 25, after: middleOf(runs) }),
    'later requests':
      ({ requests }) =>
      (engine) =>
        engine.requests({ limit: 25, after: middleOf(requests), for: 'dana' }),
  };
  for (const [name, page] of Object.entries(pages)) {
    const [small, large] = [await costOf(few, page(few)), await costOf(many, page(many))];
    console.info(`a page of ${name}, among 100 and among 1,000: ${JSON.stringify([small, large])}`);
    expect(large.calls / small.calls).toBeLessThan(1.5);
    expect(large.bytes / small.bytes).toBeLessThan(2.5);
  }

  for (const [kind, expected] of Object.entries({ runs: many.runs.toReversed(), requests: many.requests })) {
    const listed = [];
    for (let page = [1]; page.length > 0; listed.push(...page)) {
      page = await many.reader[kind]({ limit: 60, after: listed.at(-1)?.id });
    }
    expect(idsOf(listed)).toEqual(idsOf(expected));
  }
}, 1_800_000);
