// Records the histories that replay.test.ts replays: npx tsx test/runtime/temporal/record.ts
// One that is already there is kept, since it stands for the runs of an earlier release.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { historyToJSON } from '@temporalio/common/lib/proto-utils';
import type { Engine } from '../../../runtime/engine/api.js';
import { createTemporalEngine } from '../../../runtime/stores/temporal/index.js';
import { SCENARIOS } from './scenarios.js';
import { connect, executionsOf, startServer } from './server.js';

const folder = new URL('histories/', import.meta.url);
mkdirSync(folder, { recursive: true });
const { address, stop } = await startServer();
const client = await connect(address);
try {
  for (const [taskQueue, play] of Object.entries(SCENARIOS)) {
    const file = new URL(`${taskQueue}.json.gz`, folder);
    if (existsSync(file)) continue;
    let engine: Engine;
    await play(async (...workflows) => {
      engine = await createTemporalEngine({ workflows, address, taskQueue });
      return engine;
    });
    const run = await engine.get('one');
    await engine.close();
    const executions = await executionsOf(client, taskQueue, 'one');
    const histories = executions.map(({ history }) => JSON.parse(historyToJSON(history)));
    writeFileSync(file, gzipSync(JSON.stringify({ workflowId: executions[0].workflowId, histories, run })));
  }
} finally {
  await client.connection.close();
  await stop();
}
