import { readFileSync } from 'node:fs';
import pg from 'pg';
import { expect, test } from 'vitest';
import { openTokens } from '../../../runtime/inbox/index.js';
import {
  expectAsRecorded,
  expectIdToStayPruned,
  expectRunsToFinish,
  expectTokensToWork,
  expectWebhookToBeDelivered,
  RECORD_AGAIN,
} from '../format-2/checks.js';
import { pathOf, recordingOf } from '../format-2/recording.js';
import { order } from '../format-2/workflow.js';
import { freshName, openEngine, urls } from './server.js';

const recording = recordingOf('postgres');

async function run(connectionString, statements) {
  const client = new pg.Client({ connectionString });
  await client.connect();
  return client.query(statements).finally(() => client.end());
}

/** The dump names its schema, so each copy needs a database of its own. */
async function freshDatabase() {
  const name = freshName();
  await run(urls.direct, `CREATE DATABASE ${name}`);
  return new URL(name, urls.direct).href;
}

async function restore() {
  const url = await freshDatabase();
  await run(url, readFileSync(pathOf('postgres/dump.sql'), 'utf8'));
  return url;
}

test('the dump of format 2 reads as recorded, and goes on', async () => {
  const [url, workflow] = [await restore(), order()];
  const engine = await openEngine({ connectionString: url, workflows: [workflow] });
  await expectAsRecorded(engine, recording);
  await expectIdToStayPruned(engine, workflow);
  await expectTokensToWork(engine, url, recording);
  await expectRunsToFinish(engine, workflow, recording);
  await expectWebhookToBeDelivered(engine, url, recording);
});

test('once opened, it has the tables and functions of a new database', async () => {
  const partsOf = async (url) => {
    await (await openEngine({ connectionString: url })).runs();
    await (await openTokens(url)).close();
    const query = `
      SELECT concat_ws(' ', table_name, column_name, data_type) AS part FROM information_schema.columns
        WHERE table_schema = 'remand'
      UNION SELECT indexdef FROM pg_indexes WHERE schemaname = 'remand'
      UNION SELECT pg_get_functiondef(oid) FROM pg_proc WHERE pronamespace = 'remand'::regnamespace ORDER BY 1`;
    return (await run(url, query)).rows.map(({ part }) => part.replace(/\s+/g, ' '));
  };
  expect(await partsOf(await restore()), RECORD_AGAIN).toEqual(await partsOf(await freshDatabase()));
});
