import { spawn, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { Client, Connection } from '@temporalio/client';
import { beforeAll, expect, onTestFinished } from 'vitest';
import { createTemporalEngine } from '../../../runtime/stores/temporal/index.js';
import { keyOfRun } from '../../../runtime/stores/temporal/keys.js';
import { firstSegmentId, nextSegmentId } from '../../../runtime/stores/temporal/protocol.js';
import { plain } from '../../../runtime/stores/temporal/sealer.js';
import { eventually } from '../conformance/play.js';

export async function freePort() {
  const listener = createServer().listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const { port } = listener.address();
  await new Promise((resolve) => listener.close(resolve));
  return port;
}

/** The real server, on a loopback port of its own. */
export async function startServer({ port = undefined, flags = [] } = {}) {
  if (spawnSync('temporal', ['--version']).error) {
    throw new Error('these tests need the Temporal CLI, "temporal", on PATH (conda-forge has it as temporalio-cli)');
  }
  const chosen = port ?? (await freePort());
  const address = `127.0.0.1:${chosen}`;
  const options = ['--headless', '--ip', '127.0.0.1', '--port', String(chosen), '--log-level', 'never', ...flags];
  const child = spawn('temporal', ['server', 'start-dev', ...options], { stdio: ['ignore', 'pipe', 'inherit'] });
  const exited = once(child, 'exit');
  await Promise.race([
    once(child.stdout, 'data'),
    exited.then(([code]) => Promise.reject(new Error(`the Temporal server exited with ${code}`))),
  ]);
  return {
    address,
    port: chosen,
    signal: (name) => child.kill(name),
    async stop() {
      child.kill('SIGKILL');
      await exited;
    },
  };
}

/** Gives the address at once but starts in a hook, since nothing would stop the server of a file that is skipped. */
export async function serverForThisFile(options = {}) {
  const port = await freePort();
  beforeAll(async () => (await startServer({ ...options, port })).stop);
  return `127.0.0.1:${port}`;
}

/** A task queue that no other test uses. */
export function freshQueue() {
  return `test-${randomUUID()}`;
}

/** An engine that is closed when the test ends. */
export async function openEngine(options) {
  const engine = await createTemporalEngine(options);
  onTestFinished(() => engine.close());
  return engine;
}

export async function connect(address: string, namespace = 'default') {
  const connection = await Connection.connect({ address, channelArgs: { 'grpc.max_receive_message_length': -1 } });
  onTestFinished(() => connection.close());
  return new Client({ connection, namespace });
}

/** Temporal's own view of a run: the workflows of its chain, oldest first, each with its history. */
export async function inspect({ address, taskQueue, namespace = 'default' }, runId: string) {
  const client = await connect(address, namespace);
  const segments = [];
  let workflowId = firstSegmentId(taskQueue, keyOfRun(runId));
  for (;;) {
    const handle = client.workflow.getHandle(workflowId);
    const { workflowExecutionInfo: info } = await client.workflowService
      .describeWorkflowExecution({ namespace, execution: { workflowId } })
      .catch((thrown) => (thrown.code === 5 ? {} : Promise.reject(thrown)));
    if (!info) return segments;
    const { events } = await handle.fetchHistory();
    segments.push({ handle, info, events, isOpen: info.status === 1, bytes: Number(info.historySizeBytes) });
    workflowId = nextSegmentId(plain(events[0].workflowExecutionStartedEventAttributes.input.payloads[0]));
  }
}

/** Flags for a server on which a namespace may keep closed workflows for only a moment. */
export const BRIEF_RETENTION = [
  'system.namespaceMinRetentionLocal="1s"',
  'history.retentionTimerJitterDuration="1ms"',
  'history.transferProcessorUpdateAckInterval="1s"',
  'history.visibilityProcessorUpdateAckInterval="1s"',
].flatMap((setting) => ['--dynamic-config-value', setting]);

/** Makes a namespace that keeps closed workflows for so long. `outlast` waits until retention has had its chance. */
export async function freshNamespace(address: string, seconds: number) {
  const namespace = freshQueue();
  const client = await connect(address, namespace);
  await client.workflowService.registerNamespace({ namespace, workflowExecutionRetentionPeriod: { seconds } });
  const start = () => client.workflow.start('canary', { workflowId: freshQueue(), taskQueue: 'nobody' });
  await eventually(start);
  const outlast = async () => {
    const canary = await start();
    await canary.terminate();
    await eventually(() => expect(canary.describe()).rejects.toThrow(/not found/i));
  };
  return { namespace, outlast };
}
