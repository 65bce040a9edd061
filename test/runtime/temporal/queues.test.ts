import { expect, test } from 'vitest';
import { step } from '../../../compiler/dsl/index.js';
import { QUEUE_SIGNALS, queueId } from '../../../runtime/stores/temporal/protocol.js';
import { digest } from '../../../schemas/values/digest.js';
import { ask, flow } from '../../support/flows.js';
import { decide, eventually, yes } from '../conformance/play.js';
import { connect, freshQueue, inspect, openEngine, serverForThisFile } from './server.js';

const address = await serverForThisFile();

async function queued(...ids) {
  const place = { address, taskQueue: freshQueue() };
  const release = flow({ exclusive: true, steps: [step('build'), ask('review')] });
  const engine = await openEngine({ ...place, workflows: [release] });
  for (const id of ids) await engine.start(release, undefined, { id });
  const queue = (await connect(address)).workflow.getHandle(queueId(place.taskQueue, digest(['flow', true])));
  return { place, engine, queue, built: () => release.calls('build').map(({ runId }) => runId) };
}

test('a run that an operator has terminated gives up its key, whether it waited or held it', async () => {
  const { place, engine, queue, built } = await queued('a', 'b', 'c', 'd');
  const terminate = async (id) => (await inspect(place, id))[0].handle.terminate();
  await terminate('b');
  void engine.work();
  await engine.cancel('a');
  await eventually(() => expect(built()).toEqual(['a', 'c']));
  await terminate('c');
  await decide(engine, await engine.resume('d'), 'review', yes());
  await eventually(async () => expect((await queue.describe()).status.name).toBe('COMPLETED'));
});

test('a queue keeps its order through a cancel from Temporal, and when its history grows long', async () => {
  const { engine, queue, built } = await queued('a', 'b', 'c');
  const { runId } = await queue.describe();
  await queue.cancel();
  while ((await queue.describe()).runId === runId)
    await Promise.all(Array.from({ length: 50 }, () => queue.signal(QUEUE_SIGNALS.leave, ['no', 'member'])));
  expect((await engine.get('c')).queued).toEqual({ behind: 'a' });
  void engine.work();
  await engine.cancel('a');
  await eventually(() => expect(built()).toEqual(['a', 'b']));
});
