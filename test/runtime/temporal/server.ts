import { spawn, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { Client, Connection } from '@temporalio/client';
import { beforeAll, onTestFinished } from 'vitest';
import { createTemporalEngine } from '../../../runtime/stores/temporal/index.js';
import { keyOfRun } from '../../../runtime/stores/temporal/keys.js';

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

export async function connect(address: string) {
  const channelArgs = { 'grpc.max_receive_message_length': -1 };
  return new Client({ connection: await Connection.connect({ address, channelArgs }) });
}

/** The workflow executions of a run, oldest first, each with its history. */
export async function executionsOf(client, taskQueue: string, runId: string, last = undefined) {
  const handle = client.workflow.getHandle(`${taskQueue}/${keyOfRun(runId)}`, last);
  const execution = { ...(await handle.describe()), history: await handle.fetchHistory() };
  const previous = execution.history.events[0].workflowExecutionStartedEventAttributes.continuedExecutionRunId;
  return [...(previous ? await executionsOf(client, taskQueue, runId, previous) : []), execution];
}

/** Temporal's own view of a run. */
export async function inspect({ address, taskQueue }, runId: string) {
  const client = await connect(address);
  onTestFinished(() => client.connection.close());
  const executions = await executionsOf(client, taskQueue, runId);
  const remove = ({ workflowId, runId }) =>
    client.workflowService.deleteWorkflowExecution({ namespace: 'default', workflowExecution: { workflowId, runId } });
  return { handle: client.workflow.getHandle(executions[0].workflowId), executions, remove };
}
