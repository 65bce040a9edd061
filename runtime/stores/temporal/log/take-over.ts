import { WorkflowNotFoundError } from '@temporalio/client';
import { firstSegmentId } from '../protocol.js';
import type { Server } from '../server.js';
import { format1Id } from './format-1.js';
import type { RunLog } from './run-log.js';
import type { Sender } from './sender.js';

/** If the process that made a copy dies, a worker is called after this long to finish the job. */
const FINISH_MS = 30_000;

/**
 * Moves a run of format 1 into segments, so that its next write can follow. The log is copied in one write before the
 * old workflow is terminated, so at every moment some workflow that retention cannot touch has all of it. Whatever a
 * process of 0.1.0 added in between is copied afterwards. Any number of stores may do this at once, or stop half way.
 */
export async function takeOver(server: Server, sender: Sender, log: RunLog): Promise<void> {
  const { taskQueue, client } = server;
  await copy(sender, log);
  if (log.format1?.state !== 'open') return;
  const successor = firstSegmentId(taskQueue, log.key);
  if (log.format1.isCancelRequested) await server.call(() => client.workflow.getHandle(successor).cancel());
  const old = client.workflow.getHandle(format1Id(taskQueue, log.key));
  await server.call(() =>
    old.terminate(`taken over by ${successor}`).catch((thrown: unknown) => {
      if (!(thrown instanceof WorkflowNotFoundError)) throw thrown;
    }),
  );
  await log.sync();
  await copy(sender, log);
}

async function copy(sender: Sender, log: RunLog): Promise<void> {
  while (log.format1 && log.stored.events.length < log.format1.content.events.length) {
    const { runId, events, manifests, requests } = log.format1.content;
    const seq = log.stored.events.length;
    const terms = { seq, events: events.length - seq, needs: { due: sender.clock.now() + FINISH_MS } };
    const rest = { manifests: Object.fromEntries(manifests), requests: [...requests.values()] };
    await sender.send(log, { terms, body: { runId, events: events.slice(seq), ...rest } }, log.identity);
    await log.sync();
  }
}
