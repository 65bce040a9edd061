import type { RunEvent } from '../../../../schemas/run/events.js';
import { messageOf, RemandError } from '../../../errors.js';
import { plain } from '../sealer.js';
import type { Server } from '../server.js';
import { Content } from './content.js';
import { type Description, describe, HistoryCursor } from './history.js';

/*
 * Release 0.1.0 kept a run in one workflow, which held the machine. Its log was lines of JSON, cut anywhere: the start
 * is in the workflow's argument, and the rest in the results of `carry` activities and the markers of local ones.
 */
export const FORMAT_1_TYPE = 'remand';

export interface Format1Run extends Description {
  readonly content: Content;
  readonly isCancelRequested: boolean;
  /** Terminating a failed run was the way to give it up to retention, so that is no damage. */
  readonly hasFailed: boolean;
}

interface Entry {
  readonly events: readonly RunEvent[];
  readonly brings?: { readonly digest: string; readonly manifest: unknown };
}

export function format1Id(taskQueue: string, key: string): string {
  return `${taskQueue}/${key}`;
}

/** Gives `known` back if nothing has happened since it was read. */
export async function readFormat1(server: Server, key: string, known?: Format1Run): Promise<Format1Run | undefined> {
  const workflowId = format1Id(server.taskQueue, key);
  const found = await describe(server, workflowId);
  if (!found) return undefined;
  if (found.executionId === known?.executionId && found.length === known.length) return known;
  const last = await readExecution(server, workflowId, found.executionId, found.length);
  // Until the log has been carried over, only the execution before has all of it.
  const { text } = last.previous ? await readExecution(server, workflowId, last.previous, Infinity) : last;
  try {
    return { ...found, ...contentOf(text), isCancelRequested: last.isCancelRequested };
  } catch (cause) {
    const message = `the log in the Temporal workflow ${workflowId} cannot be read: ${messageOf(cause)}`;
    throw new RemandError('run-damaged', message, {}, { cause });
  }
}

/** `previous` is set if part of the log is still only there. */
async function readExecution(
  server: Server,
  workflowId: string,
  executionId: string,
  length: number,
): Promise<{ text: string; previous?: string; isCancelRequested: boolean }> {
  const carries = new Set<number>();
  let text = '';
  let inherited = 0;
  let previous: string | undefined;
  let isCancelRequested = false;
  await new HistoryCursor(server, workflowId, executionId).readTo(length, (events) => {
    for (const event of events) {
      const {
        workflowExecutionStartedEventAttributes: started,
        activityTaskScheduledEventAttributes: scheduled,
        activityTaskCompletedEventAttributes: completed,
        markerRecordedEventAttributes: marker,
      } = event;
      if (started) {
        const generation = plain<{ head: string; length: number }>(started.input?.payloads?.[0]);
        [text, inherited] = [generation?.head ?? '', generation?.length ?? 0];
        previous = started.continuedExecutionRunId ?? undefined;
      }
      if (scheduled?.activityType?.name === 'carry') carries.add(Number(event.eventId));
      if (carries.has(Number(completed?.scheduledEventId))) text += plain(completed?.result?.payloads?.[0]) ?? '';
      if (marker?.markerName === 'core_local_activity') text += plain(marker.details?.result?.payloads?.[0]) ?? '';
      if (event.workflowExecutionCancelRequestedEventAttributes) isCancelRequested = true;
    }
  });
  return { text, previous: text.length < inherited ? previous : undefined, isCancelRequested };
}

/** A line counts only when it is whole. Requests get no audience, which lists too many until the engine indexes them. */
function contentOf(text: string): Pick<Format1Run, 'content' | 'hasFailed'> {
  const content = new Content();
  const { requests } = content;
  let hasFailed = false;
  const lines = text.split('\n').slice(0, -1);
  for (const { events, brings } of lines.flatMap((line): Entry[] => JSON.parse(line))) {
    content.add({ events, manifests: brings && { [brings.digest]: brings.manifest } });
    for (const event of events) {
      if (event.type === 'run-started') [content.runId, content.startedAt] = [event.runId, event.at];
      if (event.type.startsWith('run-')) hasFailed = event.type === 'run-failed';
      if (event.type === 'request-opened') {
        const { requestId: id, label, kind, at } = event;
        requests.set(id, { id, label, kind, openedAt: at, isOpen: true, excluded: [] });
      }
      const closed = event.type === 'request-closed' && requests.get(event.requestId);
      if (closed) requests.set(closed.id, { ...closed, isOpen: false });
    }
  }
  return { content, hasFailed };
}
