// Workflows as one would write them by hand, with the SDK's default worker in the same process as the client.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { Client, Connection } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';

const activities = {
  nothing: async () => {},
  analyse: async (ticket) => `export for ${ticket}`,
  implement: async (analysis, note) => ({ csv: analysis + note }),
  test: async ({ csv }) => csv !== '',
};

export async function open({ address }) {
  Runtime.install({ logger: new DefaultLogger('ERROR') });
  const taskQueue = randomUUID();
  const workflowsPath = fileURLToPath(new URL('temporal-workflows.mjs', import.meta.url));
  const connection = await NativeConnection.connect({ address });
  const worker = await Worker.create({ connection, taskQueue, workflowsPath, activities });
  const running = worker.run();
  const client = new Client({ connection: await Connection.connect({ address }) });
  const start = (type, input) => client.workflow.start(type, { taskQueue, workflowId: randomUUID(), args: [input] });
  return {
    close() {
      worker.shutdown();
      return running;
    },

    chain: (length) => async () => assert.equal(await (await start('chain', length)).result(), length),

    shipIt: () => async () => {
      const run = await start('shipIt', { ticket: 'T-1' });
      await run.executeUpdate('answer', { args: [{ approved: false, note: ' with a header' }] });
      await run.executeUpdate('answer', { args: [{ approved: true }] });
      assert.equal((await run.result()).csv, 'export for T-1 with a header');
    },
  };
}
