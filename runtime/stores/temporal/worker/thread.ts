import { parentPort } from 'node:worker_threads';
import { Context } from '@temporalio/activity';
import { DefaultLogger, NativeConnection, Runtime, Worker, type WorkerOptions } from '@temporalio/worker';
import { messageOf } from '../../../errors.js';
import { type Activities, queues } from '../protocol.js';
import { workflowBundle } from './bundle.js';
import type { FromThread, Order, ToThread } from './workers.js';

/*
 * The SDK's workers live in this thread, and handlers do not. So a handler that blocks its event loop keeps its lease
 * and holds up nobody's writes, and an application's own Temporal runtime, logger and signal handlers are left alone.
 */
const logger = process.env.REMAND_DEBUG ? new DefaultLogger('INFO') : new DefaultLogger('ERROR', () => {});
Runtime.install({ logger, shutdownSignals: [], telemetryOptions: { logging: { forward: {} } } });
let bundle: Promise<{ code: string }> | undefined;

/** The engine keeps to its own `concurrency`, so the SDK must never be the one to hold a heartbeat back. */
const ANY_NUMBER = 100_000;

parentPort?.on('message', (order: Order) => {
  const tell = (message: FromThread): void => order.port.postMessage(message);
  serve(order, () => tell({ type: 'ready' })).then(
    () => tell({ type: 'stopped' }),
    (thrown) => tell({ type: 'stopped', failure: messageOf(thrown) }),
  );
});

async function serve(order: Order, onReady: () => void): Promise<void> {
  const { namespace, taskQueue, identity, heartbeatMs, port } = order;
  const leases = new Map<string, { released: Promise<void>; release: () => void }>();
  const workers: Worker[] = [];
  const stop = (): void => {
    for (const { release } of leases.values()) release();
    for (const worker of workers) if (worker.getState() === 'RUNNING') worker.shutdown();
  };
  port.on('message', (message: ToThread) => {
    if (message.type === 'stop') return stop();
    leases.get(message.key)?.release();
    leases.delete(message.key);
    if (message.type === 'release') return;
    let release = (): void => {};
    const released = new Promise<void>((resolve) => {
      release = resolve;
    });
    leases.set(message.key, { released, release });
  });
  const hold: Activities['hold'] = async (key) => {
    const context = Context.current();
    const heart = setInterval(() => context.heartbeat(), heartbeatMs);
    await Promise.race([leases.get(key)?.released, context.cancelled]).finally(() => clearInterval(heart));
  };

  bundle ??= workflowBundle(logger);
  const duties: WorkerOptions[] = [
    {
      taskQueue: queues.workflows(taskQueue),
      workflowBundle: await bundle,
      maxCachedWorkflows: 500,
      // A process that is killed cannot say that its cache is gone.
      stickyQueueScheduleToStartTimeout: '2s',
      nonStickyToStickyPollRatio: 0.5,
    },
    {
      taskQueue: queues.holder(taskQueue, identity),
      activities: { hold },
      maxConcurrentActivityTaskExecutions: ANY_NUMBER,
      maxConcurrentActivityTaskPolls: 4,
      maxHeartbeatThrottleInterval: heartbeatMs / 2,
    },
  ];
  const connection = await NativeConnection.connect(order.connection);
  try {
    for (const duty of duties) workers.push(await Worker.create({ ...duty, connection, namespace, identity }));
    const running = workers.map((worker) => worker.run().finally(stop));
    onReady();
    await Promise.allSettled(running);
    await Promise.all(running);
  } finally {
    // It refuses while a worker that failed still holds it, and that failure is the one to tell.
    await connection.close().catch(() => {});
  }
}
