import { expect, test } from 'vitest';
import { reviewed } from '../../support/flows.js';
import { eventually, no, refusal, yes } from '../conformance/play.js';
import { freshName, freshUrl, openDatabase, openEngine } from './server.js';

const review = reviewed();

async function open() {
  const connectionString = freshUrl();
  const engine = await openEngine({ connectionString, workflows: [review] });
  return { connectionString, engine, database: openDatabase(connectionString) };
}

/** Gives a function that reads on to the end. */
async function follow(engine) {
  let { cursor } = await engine.changes();
  return async function readOn() {
    const page = await engine.changes(cursor);
    ({ cursor } = page);
    return page.runIds.length > 0 ? [...page.runIds, ...(await readOn())] : [];
  };
}

test('a write that commits after a later one is not missed, and does not hold that one back', async () => {
  const { engine, database } = await open();
  const slow = await engine.start(review, undefined, { id: 'slow' });
  const readOn = await follow(engine);
  let answering = Promise.resolve();
  await database.transaction(async (transaction) => {
    // The answer marks its change, and then waits here to close its request.
    await transaction.query('SELECT FROM store.waiting FOR UPDATE');
    answering = engine.answer(slow.requests[0].id, yes());
    const blocked = 'SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid))';
    await eventually(async () => expect(await transaction.query(blocked)).toHaveLength(1));
    await engine.start(review, undefined, { id: 'quick' });
    expect(await readOn()).toEqual(['quick']);
  });
  await answering;
  expect(await readOn()).toEqual(['slow']);
});

test('it comes in pages, each run once, to several readers at once', async () => {
  const { engine } = await open();
  const readers = [await follow(engine), await follow(engine), await follow(engine)];
  const runs = await Promise.all(Array.from({ length: 250 }, () => engine.start(review)));
  for (const heard of await Promise.all(readers.map((readOn) => readOn())))
    expect(heard.sort()).toEqual(runs.map(({ id }) => id).sort());
  await refusal(engine.changes("1' OR '1"), 'option-invalid');
});

test('after a restore, every run is listed again, and an engine does not append to a log that it has not read', async () => {
  const { connectionString, engine, database } = await open();
  const other = await openEngine({ connectionString, workflows: [review] });
  const idle = await engine.start(review);
  const run = await engine.start(review);
  const readOn = await follow(engine);
  const saved = freshName();
  const tables = ['owners', 'runs', 'events', 'requests', 'waiting', 'changes', 'numberings'];
  await database.query(
    `CREATE SCHEMA ${saved}; ${tables.map((name) => `CREATE TABLE ${saved}.${name} AS TABLE store.${name}`).join(';')}`,
  );

  await engine.answer(run.requests[0].id, no('lost'));
  const lost = await engine.resume(run.id);
  expect(await readOn()).toEqual([run.id]);

  // As pg_restore does, it makes the tables anew.
  for (const name of tables) {
    await database.query(`CREATE TABLE store.fresh (LIKE store.${name} INCLUDING ALL);
      INSERT INTO store.fresh TABLE ${saved}.${name}; DROP TABLE store.${name} CASCADE; ALTER TABLE store.fresh RENAME TO ${name}`);
  }
  await database.query(`SELECT setval(pg_get_serial_sequence('store.requests', 'key'), 100)`);
  await other.answer(run.requests[0].id, no('kept'));
  const kept = await other.resume(run.id);
  await other.changes();

  await refusal(engine.answer(lost.requests[0].id, yes()), 'request-unknown');
  expect((await engine.get(run.id)).requests).toEqual(kept.requests);
  expect((await readOn()).sort()).toEqual([idle.id, run.id].sort());
});
