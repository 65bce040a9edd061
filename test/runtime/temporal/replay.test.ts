import { existsSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { historyToJSON } from '@temporalio/common/lib/proto-utils';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { beforeAll, expect, test } from 'vitest';
import { step } from '../../../compiler/dsl/index.js';
import { queueId } from '../../../runtime/stores/temporal/protocol.js';
import { workflowBundle } from '../../../runtime/stores/temporal/worker/bundle.js';
import { digest } from '../../../schemas/values/digest.js';
import { ask, flow, text } from '../../support/flows.js';
import { eventually, no, reaches, refusal } from '../conformance/play.js';
import { FORMAT_2, load } from './recordings.js';
import { connect, freshQueue, inspect, openEngine, serverForThisFile } from './server.js';

const address = await serverForThisFile();
const logger = new DefaultLogger('ERROR', () => {});
let bundle: { code: string };
beforeAll(async () => {
  Runtime.install({ logger, shutdownSignals: [], telemetryOptions: { logging: { forward: {} } } });
  bundle = await workflowBundle(logger);
});

/** A run that has its workflow do all that it can: a queue, offers, a lease, timers, a handover, a cancel, a late write. */
async function play() {
  const place = { address, taskQueue: freshQueue() };
  const bulk = Array.from({ length: 4 }, (_, index) => `bulk${index}`);
  const review = {
    target: 'slow',
    maxKickbacks: 1,
    timeout: '1d',
    escalate: { after: '1s', to: ['lee'] },
    approvers: ['dana'],
  };
  const isWatched = ({ events }) =>
    events.some((event) => event.activityTaskScheduledEventAttributes?.activityType.name === 'hold');
  const code = flow(
    { exclusive: true, steps: [...bulk.map((label) => step(label, text)), step('slow'), ask('review', review)] },
    {
      ...Object.fromEntries(bulk.map((label) => [label, () => 'x'.repeat(1_200_000)])),
      slow: () => eventually(async () => expect(isWatched((await inspect(place, 'one')).at(-1))).toBe(true)),
    },
  );
  const engine = await openEngine({ ...place, workflows: [code] });
  await engine.start(code, undefined, { id: 'one', drive: false });
  await engine.start(code, undefined, { id: 'behind', drive: false });
  await engine.cancel('behind');
  void engine.work();
  const [request] = (await reaches(engine, 'one', 'paused')).requests;
  await eventually(async () => expect((await engine.request(request.id)).approvers).toContain('lee'));
  await engine.answer(request.id, no('again'));
  await (await inspect(place, 'one'))[0].handle.cancel();
  await eventually(async () => expect((await inspect(place, 'one'))[0].isOpen).toBe(false));
  await refusal(engine.answer(request.id, no('late', 'lee')), 'request-closed');
  const queue = (await connect(address)).workflow.getHandle(queueId(place.taskQueue, digest(['flow', true])));
  await queue.result();
  return [...(await inspect(place, 'one')), ...(await inspect(place, 'behind')), await queue.fetchHistory()];
}

async function replay(histories, code = bundle.code) {
  for (const history of histories) {
    const { workflowId } = history.events[0].workflowExecutionStartedEventAttributes;
    await Worker.runReplayHistory({ workflowBundle: { code } }, history, workflowId);
  }
}

test('a run through every duty of the workflow replays', async () => {
  const histories = (await play()).map(({ events }) => ({ events }));
  expect(histories.length).toBeGreaterThan(2);
  await replay(histories);
  // The recording stands for the runs of a release, so it is made only for a format that has none.
  if (existsSync(FORMAT_2)) return;
  const recorded = histories.map((history) => JSON.parse(historyToJSON(history)));
  writeFileSync(FORMAT_2, gzipSync(JSON.stringify({ histories: recorded })));
});

test('the recorded run still replays, and a change that would strand it is noticed', async () => {
  const { histories } = load(FORMAT_2);
  await replay(histories);
  const changed = bundle.code.replace(/if \(driver !== [\w ]+ && !lease\)/, 'if (false)');
  expect(changed === bundle.code).toBe(false);
  await expect(replay(histories, changed)).rejects.toThrow(/nondeterminism/i);
});

test('the workflow has nothing of the machine, the engine or the schemas in it', () => {
  const ours = [...bundle.code.matchAll(/^\/\*\*\*\/ ".*?dist\/((?:runtime|schemas|compiler)\/.*)"/gm)].map(
    ([, file]) => file,
  );
  expect(ours).toContain('runtime/stores/temporal/workflow/segment.js');
  expect(ours.filter((file) => !file.startsWith('runtime/stores/temporal/'))).toEqual([]);
});
