import { defaultPayloadConverter, RawValue } from '@temporalio/common';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { beforeAll, onTestFinished, test } from 'vitest';
import { firstSegmentId, queues, UPDATE_NAME } from '../../../runtime/stores/temporal/protocol.js';
import { workflowBundle } from '../../../runtime/stores/temporal/worker/bundle.js';
import { eventually } from '../conformance/play.js';
import { expectAsRecorded, expectRunsToFinish } from '../format-2/checks.js';
import { pathOf, recordingOf, TASK_QUEUE } from '../format-2/recording.js';
import { order } from '../format-2/workflow.js';
import { load } from './recordings.js';
import { connect, openEngine, serverForThisFile } from './server.js';

// A server cannot import a history. So one test shows that today's workflow goes on from the recorded histories, and
// the other sends their writes again, byte for byte, for today's engine to read.

const address = await serverForThisFile();
const { histories } = load(pathOf('temporal/histories.json.gz'));
const logger = new DefaultLogger('ERROR', () => {});
let bundle: { code: string };
beforeAll(async () => {
  Runtime.install({ logger, shutdownSignals: [], telemetryOptions: { logging: { forward: {} } } });
  bundle = await workflowBundle(logger);
});

function startOf({ events }) {
  const { workflowType, taskQueue, input, memo, searchAttributes } = events[0].workflowExecutionStartedEventAttributes;
  const { key } = defaultPayloadConverter.fromPayload(input.payloads[0]);
  return { workflowId: firstSegmentId(TASK_QUEUE, key), workflowType, taskQueue, input, memo, searchAttributes };
}

async function sendAgain(client, history) {
  const start = startOf(history);
  await client.workflowService.startWorkflowExecution({ ...start, namespace: 'default', requestId: start.workflowId });
  for (const event of history.events) {
    // The run that opened a queue must be its first again.
    const queue = event.childWorkflowExecutionStartedEventAttributes?.workflowExecution.workflowId;
    if (queue) await eventually(() => client.workflow.getHandle(queue).describe());
    const update = event.workflowExecutionUpdateAcceptedEventAttributes?.acceptedRequest;
    if (!update) continue;
    const [terms, ...sealed] = update.input.args.payloads;
    // The workflow turns away a write whose sender's clock is off.
    const { sentAt: _, ...append } = defaultPayloadConverter.fromPayload(terms);
    const args = [append, ...sealed.map((payload) => RawValue.fromPayload(payload))];
    await client.workflow.getHandle(start.workflowId).executeUpdate(UPDATE_NAME, { args });
  }
}

test('the histories of format 2 replay', async () => {
  for (const history of histories)
    await Worker.runReplayHistory({ workflowBundle: bundle }, history, startOf(history).workflowId);
});

test('their writes read as recorded, and the runs go on', async () => {
  const [recording, workflow] = [recordingOf('temporal'), order()];
  const engine = await openEngine({ address, taskQueue: TASK_QUEUE, workflows: [workflow] });
  // This adds the search attributes.
  await engine.runs();
  const [client, connection] = [await connect(address), await NativeConnection.connect({ address })];
  onTestFinished(() => connection.close());
  const worker = await Worker.create({ connection, taskQueue: queues.workflows(TASK_QUEUE), workflowBundle: bundle });
  await worker.runUntil(async () => {
    for (const history of histories) await sendAgain(client, history);
    await expectAsRecorded(engine, recording);
  });
  await expectRunsToFinish(engine, workflow, recording);
}, 600_000);
