import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { historyFromJSON } from '@temporalio/common/lib/proto-utils';

export const FORMAT_1 = new URL('histories/', import.meta.url);
export const FORMAT_2 = new URL('format-2.json.gz', import.meta.url);

/** By `CommandType` in Temporal's API. */
const COMMAND_TYPES = {
  scheduleActivityTaskCommandAttributes: 1,
  completeWorkflowExecutionCommandAttributes: 4,
  recordMarkerCommandAttributes: 9,
  continueAsNewWorkflowExecutionCommandAttributes: 10,
  upsertWorkflowSearchAttributesCommandAttributes: 13,
  modifyWorkflowPropertiesCommandAttributes: 16,
};

export function load(file: URL) {
  const recording = JSON.parse(gunzipSync(readFileSync(file)).toString());
  return { ...recording, histories: recording.histories.map(historyFromJSON) };
}

/**
 * Puts a recording of 0.1.0 on a server, which cannot import one. It plays that release's worker, and sends the recorded
 * commands that carry the log, the memo and the search attributes. It stops before the first that `stopsAt` picks.
 */
export async function reenact(client, { workflowId, histories }, stopsAt = (_event) => false) {
  const { workflowService: service, options } = client;
  const { namespace } = options;
  const { workflowType, input, memo, searchAttributes, ...started } =
    histories[0].events[0].workflowExecutionStartedEventAttributes;
  const taskQueue = { name: started.taskQueue.name };
  const common = { workflowType, taskQueue };
  await service.startWorkflowExecution({
    ...common,
    namespace,
    workflowId,
    requestId: workflowId,
    input,
    memo,
    searchAttributes,
  });
  const poll = (method) => client.withDeadline(Date.now() + 60_000, () => service[method]({ namespace, taskQueue }));
  const send = async (attributes) => {
    const { taskToken } = await poll('pollWorkflowTaskQueue');
    const commands = [{ commandType: COMMAND_TYPES[Object.keys(attributes)[0]], ...attributes }];
    await service.respondWorkflowTaskCompleted({ namespace, taskToken, commands });
  };
  // A signal is only there to get another workflow task.
  const sendNext = async (attributes) => {
    await client.workflow.getHandle(workflowId).signal('next');
    await send(attributes);
  };

  for (const { events } of histories) {
    const carries = new Map();
    for (const event of events) {
      if (stopsAt(event)) return;
      const {
        markerRecordedEventAttributes: marker,
        workflowPropertiesModifiedEventAttributes: properties,
        upsertWorkflowSearchAttributesEventAttributes: attributes,
        activityTaskScheduledEventAttributes: scheduled,
        activityTaskCompletedEventAttributes: completed,
        workflowExecutionContinuedAsNewEventAttributes: continued,
      } = event;
      if (marker) await sendNext({ recordMarkerCommandAttributes: marker });
      if (attributes) await sendNext({ upsertWorkflowSearchAttributesCommandAttributes: attributes });
      if (properties) await sendNext({ modifyWorkflowPropertiesCommandAttributes: properties });
      if (continued) await sendNext({ continueAsNewWorkflowExecutionCommandAttributes: { ...continued, ...common } });
      if (event.workflowExecutionCompletedEventAttributes)
        await sendNext({ completeWorkflowExecutionCommandAttributes: {} });
      if (scheduled?.activityType.name === 'carry') carries.set(Number(event.eventId), scheduled);
      const carry = carries.get(Number(completed?.scheduledEventId));
      if (!carry) continue;
      await sendNext({ scheduleActivityTaskCommandAttributes: { ...carry, taskQueue } });
      const { taskToken } = await poll('pollActivityTaskQueue');
      await service.respondActivityTaskCompleted({ namespace, taskToken, result: completed.result });
    }
  }
}
