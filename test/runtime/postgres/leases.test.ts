import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { step } from '../../../compiler/dsl/index.js';
import { PostgresDatabase } from '../../../runtime/stores/postgres/database.js';
import { PostgresStore } from '../../../runtime/stores/postgres/store.js';
import { flow } from '../../support/flows.js';
import { eventually, logged } from '../conformance/play.js';
import { Stage } from '../sqlite/stage.js';
import { actorOn, freshName, freshUrl, openDatabase, openEngine, openPool, ownServer, urls } from './server.js';

/** Resolves when the only owner has beaten a few more times. */
async function keepsBeating(database) {
  const beats = new Set();
  await eventually(async () => {
    for (const { beat } of await database.query('SELECT beat FROM store.owners')) beats.add(beat);
    expect(beats.size).toBeGreaterThan(3);
  });
}

test.each(Object.keys(urls))('a handler that blocks the event loop keeps its lease (%s)', async (route) => {
  const url = freshUrl(urls[route]);
  const stage = new Stage([step('build', { description: 'blocks', irreversible: true })]);
  const actor = await actorOn(stage, url);
  const running = actor.call('start', 'run');
  await actor.enters('build');
  await keepsBeating(openDatabase(url));
  actor.letGo();
  expect((await running).status).toBe('passed');
});

test("so does one that holds the only connection of a pool, whose password is a function's", async () => {
  const { hostname: host, port, password } = new URL(urls.direct);
  const pool = openPool({
    connectionString: undefined,
    host,
    port,
    user: 'postgres',
    password: async () => password,
    max: 1,
  });
  const schema = freshName();
  const hog = async () => {
    const client = await pool.connect();
    await keepsBeating(openDatabase(`${urls.direct}?remand_schema=${schema}`)).finally(() => client.release());
  };
  const engine = await openEngine({ pool, schema });
  expect((await engine.start(flow([step('hog')], { hog }))).status).toBe('passed');
});

test('a frozen process loses its lease, and what it does on waking does not count', async () => {
  const url = freshUrl();
  const stage = new Stage([step('slow', { description: 'waits' }), step('pay', { irreversible: true })]);
  const [frozen, other] = await Promise.all([actorOn(stage, url), actorOn(stage, url)]);
  const running = frozen.call('start', 'run');
  await frozen.enters('slow');
  frozen.signal('SIGSTOP');
  other.letGo();
  expect((await other.call('resume', 'run')).status).toBe('passed');
  frozen.letGo();
  frozen.signal('SIGCONT');
  expect((await running).outputs.slow).toBe(other.pid);
  expect(stage.effects('pay')).toMatchObject([{ pid: other.pid }]);
});

test('time in which the server was down takes no lease away', async () => {
  const server = await ownServer();
  const stage = new Stage([step('pay', { description: 'waits', irreversible: true })]);
  const [owner, ...workers] = await Promise.all([1, 2, 3].map(() => actorOn(stage, server.url)));
  void owner.call('start', 'run').catch(() => {});
  await owner.enters('pay');
  await Promise.all(workers.map((worker) => worker.call('work')));
  await server.crash();
  await sleep(11_000);
  await server.start();
  await sleep(2000);
  owner.letGo();
  const engine = await openEngine({ connectionString: server.url });
  await eventually(async () => expect((await engine.get('run')).status).toBe('passed'));
  expect(await logged(engine, 'run', 'node-interrupted')).toEqual([]);
});

test('workers are each handed runs of their own, and one that is not used comes free', async () => {
  const connectionString = freshUrl();
  const quick = flow([step('only')]);
  const engine = await openEngine({ connectionString });
  await Promise.all(Array.from({ length: 30 }, () => engine.start(quick, undefined, { drive: false })));
  const handed = [];
  let letGo = (_hasMoved) => {};
  const held = new Promise((resolve) => {
    letGo = resolve;
  });
  for (let count = 0; count < 3; count++) {
    const store = await PostgresStore.open(new PostgresDatabase({ connectionString }, pg));
    let room = 10;
    const dispatch = store.dispatch({
      versions: () => [quick.manifest],
      room: () => room,
      drive: (runId) => room-- && handed.push(runId) && held,
      failed: (error) => expect.unreachable(error.message),
    });
    onTestFinished(() => {
      letGo(false);
      return dispatch.stop().then(() => store.close());
    });
  }
  await eventually(() => expect(handed).toHaveLength(30));
  expect(new Set(handed).size).toBe(30);
  letGo(false);
  for (const runId of handed) expect((await engine.resume(runId)).status).toBe('passed');
});

test('a worker listens on a direct connection, and leaves no session of PgBouncer listening', async () => {
  const name = freshName();
  const quick = flow([step('only')]);
  for (const base of Object.values(urls)) {
    const connectionString = `${freshUrl(base)}&application_name=${name}`;
    void (await openEngine({ connectionString, workflows: [quick] })).work();
    const engine = await openEngine({ connectionString });
    const { id } = await engine.start(quick, undefined, { drive: false });
    await eventually(async () => expect((await engine.get(id)).status).toBe('passed'));
  }
  const pooled = openDatabase(urls.pgbouncer);
  const listening = `SELECT FROM pg_stat_activity WHERE query LIKE 'LISTEN%' AND application_name = $1`;
  await eventually(async () => expect(await pooled.query(listening, name)).toHaveLength(1));
  for (let session = 0; session < 16; session++)
    expect(await pooled.query('SELECT pg_listening_channels()')).toEqual([]);
});
