import { inspect } from 'node:util';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { step } from '../../../compiler/dsl/index.js';
import { createPostgresEngine } from '../../../runtime/stores/postgres/index.js';
import { flow, reviewed } from '../../support/flows.js';
import { eventually, yes } from '../conformance/play.js';
import { Stage } from '../sqlite/stage.js';
import { freshName, freshUrl, openDatabase, openEngine, openPool, urls } from './server.js';

const failureOf = (options) =>
  createPostgresEngine({ workflows: [], ...options }).then(
    () => expect.unreachable(),
    (thrown) => thrown,
  );

function withUrl(parts) {
  return Object.assign(new URL(urls.direct), parts).href;
}

/** Starts, answers, and has a worker finish. */
async function goesRound(options) {
  const review = reviewed();
  const engine = await openEngine({ ...options, workflows: [review] });
  const { cursor } = await engine.changes();
  const working = engine.work({ onError: (error) => expect.unreachable(error.message) });
  const runs = await Promise.all(Array.from({ length: 5 }, () => engine.start(review)));
  await Promise.all((await engine.requests()).map(({ id }) => engine.answer(id, yes())));
  await eventually(async () => expect(await engine.runs({ status: 'passed' })).toHaveLength(5));
  expect((await engine.changes(cursor)).runIds.sort()).toEqual(runs.map(({ id }) => id).sort());
  await engine.close();
  await working;
}

test('ten processes that start at once on an empty database all get to work', async () => {
  const actors = await new Stage([step('only')]).actors(10, { opens: false });
  const url = freshUrl();
  const runs = await Promise.all(
    actors.map((actor) => actor.call('open', url).then(() => actor.call('start', `run-${actor.pid}`))),
  );
  expect(runs.map(({ status }) => status)).toEqual(Array(10).fill('passed'));
});

test("an application's pool works, whatever its size, parsers and settings, and is left as it was", async () => {
  const settings = 'search_path=nowhere default_transaction_isolation=serializable synchronous_commit=off';
  const pool = openPool({
    max: 1,
    types: { getTypeParser: () => () => 'theirs' },
    options: settings.replace(/\S+/g, '-c $&'),
  });
  await goesRound({ pool, schema: `My-${freshName()}` });
  const { rows } = await pool.query({
    text: `SELECT current_setting('synchronous_commit') AS commit, (SELECT count(*) FROM pg_prepared_statements) AS prepared,
             (SELECT count(*) FROM pg_listening_channels()) AS channels`,
    types: pg.types,
  });
  expect(rows).toEqual([{ commit: 'off', prepared: '0', channels: '0' }]);
  expect(pool.listenerCount('error')).toBe(0);
});

test('it says what to grant, and that is enough', async () => {
  const admin = openDatabase();
  const [owner, user, schema] = [freshName(), freshName(), freshName()];
  for (const role of [owner, user]) {
    await admin.query(`CREATE ROLE ${role} LOGIN PASSWORD 'p'`);
    const options = { connectionString: withUrl({ username: role, password: 'p' }), schema };
    const { code, message } = await failureOf(options);
    expect(code).toBe('store-unavailable');
    await admin.query(/administrator run: ([^(]+)/.exec(message)[1]);
    await goesRound(options);
    await admin.query(`TRUNCATE ${['runs', 'changes', 'waiting'].map((table) => `${schema}.${table}`)}`);
  }
});

test('a database in another encoding is refused before anything is stored', async () => {
  const name = freshName();
  await openDatabase().query(`CREATE DATABASE ${name} ENCODING 'LATIN1' TEMPLATE template0`);
  expect((await failureOf({ connectionString: withUrl({ pathname: name }) })).message).toMatch(/LATIN1.*needs UTF8/);
});

test('no error holds the password', async () => {
  const { host, password } = new URL(urls.direct);
  const strings = {
    [`postgres://postgres:hunter2@${host}/postgres`]: /password authentication failed/,
    [`postgres://postgres@${host}/postgres?password=hunter2`]: /password authentication failed/,
    [withUrl({ pathname: 'missing' })]: /"missing" does not exist/,
    [`postgres://postgres:12/hunter2@${host}/postgres`]: /%2F/,
    [`postgres://postgres:a#hunter2@${host}/postgres`]: /%23/,
    [`postgres://postgres:hunter2@${host}x/postgres`]: /cannot be used/,
    [`postgres://postgres:hunter2@${host}/postgres?remand_schema=a%22b`]: /remand_schema/,
    [`host=${host} password=hunter2`]: /expected a URL/,
  };
  for (const [connectionString, reason] of Object.entries(strings)) {
    const failure = await failureOf({ connectionString });
    expect(failure.message).toMatch(reason);
    expect(inspect(failure, { depth: null, showHidden: true })).not.toMatch(new RegExp(`hunter2|${password}`));
  }
});

test('options that make no sense are refused', async () => {
  const connectionString = freshUrl();
  for (const options of [
    {},
    { connectionString, pool: openPool() },
    { pool: new pg.Client(connectionString) },
    { connectionString, schema: 'a"; DROP' },
    { connectionString, db: 'runs.db' },
  ])
    expect((await failureOf(options)).code).toBe('option-invalid');
});

test("timers and events go by the database's clock, on a machine whose own is an hour ahead", async () => {
  const { now } = Date;
  Date.now = () => now() + 3_600_000;
  onTestFinished(() => Object.assign(Date, { now }));
  const quick = flow([step('only')]);
  const engine = await openEngine({ connectionString: freshUrl() });
  for (const { at } of await engine.events((await engine.start(quick)).id))
    expect(Math.abs(Date.parse(at) - now())).toBeLessThan(600_000);
});
