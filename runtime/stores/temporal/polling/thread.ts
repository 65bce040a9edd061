import { parentPort } from 'node:worker_threads';
import { Context } from '@temporalio/activity';
import { DefaultLogger, NativeConnection, Runtime, Worker, type WorkerOptions } from '@temporalio/worker';
import { messageOf } from '../../../errors.js';
import { readLog } from '../history.js';
import { type Activities, CHUNK_CHARACTERS } from '../protocol.js';
import { workflowBundle } from './bundle.js';
import type { Call, FromThread, Order, ToThread } from './messages.js';

/*
 * The SDK's workers live in this thread, and handlers do not. So a handler that blocks its event loop is not taken for
 * dead, and an application's own Temporal runtime, logger and signal handlers are left alone.
 */
const HEARTBEAT_MS = 2000;

const logger = process.env.REMAND_DEBUG ? new DefaultLogger('INFO') : new DefaultLogger('ERROR', () => {});
Runtime.install({ logger, shutdownSignals: [], telemetryOptions: { logging: { forward: {} } } });
let bundle: Promise<{ code: string }> | undefined;

parentPort?.on('message', (order: Order) => {
  const tell = (message: FromThread): void => order.port.postMessage(message);
  serve(order, tell).then(
    () => tell({ type: 'stopped' }),
    (thrown) => tell({ type: 'stopped', failure: messageOf(thrown) }),
  );
});

async function serve({ endpoint, identity, duty, port }: Order, tell: (message: FromThread) => void): Promise<void> {
  const { namespace, ...address } = endpoint;
  const waiting = new Map<number, (result: Extract<ToThread, { type: 'result' }>) => void>();
  const workers: Worker[] = [];
  const stop = (): void => {
    for (const worker of workers) if (worker.getState() === 'RUNNING') worker.shutdown();
  };
  port.on('message', (message: ToThread) => (message.type === 'stop' ? stop() : waiting.get(message.id)?.(message)));
  let calls = 0;
  const send = (call: Call): number => {
    tell({ type: 'call', id: ++calls, call });
    return calls;
  };
  const ask = async (call: Call): Promise<unknown> => {
    const context = Context.current();
    const heart = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
    const id = send(call);
    const { value, failure } = await new Promise<{ value?: unknown; failure?: string }>((resolve) =>
      waiting.set(id, resolve),
    );
    waiting.delete(id);
    clearInterval(heart);
    if (failure !== undefined) throw new Error(failure);
    return value;
  };

  const connection = await NativeConnection.connect(address);
  try {
    const options: Partial<WorkerOptions> =
      duty.kind === 'workflows'
        ? await workflowOptions(connection, namespace, send)
        : {
            activities: { [duty.kind]: (work: never) => ask({ type: duty.kind, work }) },
            maxConcurrentActivityTaskExecutions: duty.most,
            maxConcurrentActivityTaskPolls: Math.min(duty.most, 5),
            maxHeartbeatThrottleInterval: HEARTBEAT_MS / 2,
          };
    for (const taskQueue of duty.queues) {
      workers.push(await Worker.create({ ...options, connection, namespace, identity, taskQueue }));
    }
    const running = workers.map((worker) => worker.run().finally(stop));
    tell({ type: 'ready' });
    await Promise.allSettled(running);
    await Promise.all(running);
  } finally {
    // It refuses while a worker that failed still holds it, and that failure is the one to tell.
    await connection.close().catch(() => {});
  }
}

async function workflowOptions(
  connection: NativeConnection,
  namespace: string,
  send: (call: Call) => void,
): Promise<Partial<WorkerOptions>> {
  let last: { executionId: string; log: string } | undefined;
  const activities: Pick<Activities, 'record' | 'carry'> = {
    async record(text, unprompted) {
      if (unprompted) send({ type: 'unprompted', work: unprompted });
      return text;
    },
    async carry(executionId, offset) {
      const execution = { workflowId: Context.current().info.workflowExecution?.workflowId, runId: executionId };
      const log =
        last?.executionId === executionId ? last.log : await readLog(connection.workflowService, namespace, execution);
      if (offset >= log.length) throw new Error('the execution before has less of the log than it should');
      last = offset + CHUNK_CHARACTERS < log.length ? { executionId, log } : undefined;
      return log.slice(offset, offset + CHUNK_CHARACTERS);
    },
  };
  bundle ??= workflowBundle(logger);
  const diverged = (): void => logger.warn('This release would have decided otherwise; what was recorded stands');
  return {
    activities,
    workflowBundle: await bundle,
    sinks: { remand: { diverged: { fn: diverged, callDuringReplay: true } } },
    // Runs the workflow here and not in yet another thread, which would load the SDK again for each engine.
    debugMode: true,
    maxCachedWorkflows: 500,
    maxConcurrentActivityTaskPolls: 2,
    // A process that is killed cannot say that its cache is gone.
    stickyQueueScheduleToStartTimeout: '2s',
    nonStickyToStickyPollRatio: 0.5,
  };
}
