import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { openTokens } from '../../../runtime/inbox/index.js';
import { PostgresSide } from '../../../runtime/stores/postgres/copy/side.js';
import { createPostgresEngine } from '../../../runtime/stores/postgres/index.js';
import { refusal } from '../conformance/play.js';
import { closed, copies, sqlitePlace } from '../copy/index.js';
import { expense } from '../sqlite/fixtures/format-1/workflow.js';
import { EVENTS, finishFormat1, fixture } from '../sqlite/format-1.js';
import { Stage } from '../sqlite/stage.js';
import { freshUrl, openDatabase, urls } from './server.js';

function postgresPlace(connectionString = freshUrl()) {
  return {
    inbox: connectionString,
    open: async (...workflows) => closed(await createPostgresEngine({ workflows, connectionString })),
    side: () => PostgresSide.open(connectionString),
  };
}

describe('from SQLite to Postgres', () => copies(sqlitePlace, postgresPlace));
describe('from Postgres, through PgBouncer, to SQLite', () =>
  copies(() => postgresPlace(freshUrl(urls.pgbouncer)), sqlitePlace));

test('the files of format 1 are copied whole, on to a second schema, and their runs finish there', async () => {
  const [stage, first, second] = [new Stage(), freshUrl(), freshUrl(urls.pgbouncer)];
  stage.write('data/runs.db', fixture('runs.db'));
  stage.write('own.db', readFileSync(new URL('../inbox/fixtures/format-1.inbox.db', import.meta.url)));
  stage.write('data/runs.webhook-secret', 'as in 0.1.0\n');
  // Reading a file upgrades its tables, so the export is taken from another copy of it.
  stage.write('twin.db', fixture('runs.db'));
  stage.write('before.jsonl', (await stage.remand('audit', '--db', 'twin.db')).stdout);
  const said = [
    await stage.remand('copy', '--from', stage.db, '--from-inbox', 'own.db', '--to', first),
    await stage.remand('copy', '--from', first, '--to', second),
    await stage.remand('runs', '--db', stage.db),
    await stage.remand('runs', '--db', first),
  ];
  expect(said.map(({ code }) => code)).toEqual([0, 0, 1, 1]);
  expect(said[2].stderr).toContain(new URL(first).search);
  expect(JSON.stringify(said) + readFileSync(stage.db)).not.toContain(new URL(first).password);

  const engine = await postgresPlace(second).open(expense());
  const runs = (await engine.runs()).reverse();
  expect((await Promise.all(runs.map(({ id }) => engine.events(id)))).flat()).toEqual(EVENTS);
  await finishFormat1(engine);
  expect((await stage.remand('audit', '--verify', 'before.jsonl', '--db', second)).stdout).toBe(
    '8 of 8 runs intact.\n',
  );
  expect(await engine.requests()).toEqual([]);
  expect(await closed(await openTokens(second)).list()).not.toEqual([]);
  expect(await openDatabase(second).query('SELECT secret FROM store.webhook_secrets')).toEqual([
    { secret: 'as in 0.1.0' },
  ]);
});

test('a damaged run stays damaged, and keeps no other from moving', async () => {
  const [stage, db] = [new Stage(), freshUrl()];
  stage.write('data/runs.db', fixture('runs.db'));
  stage.sql("UPDATE events SET body = '{' WHERE key = (SELECT min(key) + 1 FROM events)");
  await stage.remand('copy', '--from', stage.db, '--to', db);
  await stage.remand('copy', '--from', db, '--to', stage.path('back.db'));
  stage.db = stage.path('back.db');
  const engine = stage.open();
  await refusal(engine.get(EVENTS[0].runId), 'run-damaged');
  expect((await engine.get('passed')).status).toBe('passed');
});
