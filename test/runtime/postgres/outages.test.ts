import { describe, expect, test } from 'vitest';
import { step } from '../../../compiler/dsl/index.js';
import { flow, reviewed } from '../../support/flows.js';
import { eventually, logged, refusal, yes } from '../conformance/play.js';
import { openProxy } from './proxy.js';
import { freshUrl, openDatabase, openEngine, openPool, ownServer } from './server.js';

async function behindProxy(workflow) {
  const proxy = await openProxy(freshUrl());
  return { proxy, engine: await openEngine({ connectionString: proxy.url, workflows: [workflow] }) };
}

describe('when the answer to a commit is lost', () => {
  test.each(['run-started', '"label":"pay"', 'run-passed'])(
    'at %s, the run goes on as if it had come',
    async (text) => {
      let paid = 0;
      const paying = flow([step('first'), step('pay', { irreversible: true })], { pay: () => void paid++ });
      const { proxy, engine } = await behindProxy(paying);
      await engine.start(paying);
      proxy.loseAnswer(text);
      const run = await engine.start(paying);
      expect([proxy.isTrapSet, run.status, paid]).toEqual([false, 'passed', 2]);
      expect(await logged(engine, run.id, 'node-started')).toHaveLength(2);
    },
  );

  test('and the server stays away, the call is outcome-unknown and safe to repeat', async () => {
    const review = reviewed();
    const { proxy, engine } = await behindProxy(review);
    const run = await engine.start(review);
    proxy.loseAnswer('request-answered', () => {
      proxy.isDown = true;
      proxy.cut();
    });
    await refusal(engine.answer(run.requests[0].id, yes()), 'outcome-unknown');
    proxy.isDown = false;
    await engine.answer(run.requests[0].id, yes());
    expect(await logged(engine, run.id, 'request-answered')).toHaveLength(1);
    expect((await engine.resume(run.id)).status).toBe('passed');
  });

  test('a transaction is not done twice, though one that is cut before its commit is done again', async () => {
    const proxy = await openProxy(freshUrl());
    const database = openDatabase(proxy.url);
    await database.query(`CREATE SCHEMA ${database.place.schema}; CREATE TABLE store.notes (try int)`);
    let tries = 0;
    const writing = database.transaction(async (transaction) => {
      if (++tries === 1) proxy.cut();
      await transaction.query('INSERT INTO store.notes VALUES ($1)', tries);
      proxy.loseAnswer('COMMIT');
    });
    await refusal(writing, 'outcome-unknown');
    expect(await database.query('SELECT try FROM store.notes')).toEqual([{ try: 2 }]);
  });
});

test('a transaction whose work hides a failed statement does not pass for stored', async () => {
  const hiding = openDatabase().transaction((transaction) => transaction.query('SELECT 1 / 0').catch(() => {}));
  await expect(hiding).rejects.toThrow(/division by zero/);
});

test('a network that drops everything ends a call, and the next one works', async () => {
  const review = reviewed();
  const { proxy, engine } = await behindProxy(review);
  const { id } = await engine.start(review);
  proxy.isSilent = true;
  await refusal(engine.get(id), 'store-unavailable');
  proxy.isSilent = false;
  expect((await engine.get(id)).status).toBe('paused');
});

test('what was acknowledged survives a crash, even where commits are set not to wait for the disk', async () => {
  const server = await ownServer({ synchronous_commit: 'off', wal_writer_delay: '10s' });
  const pool = openPool({ connectionString: server.url });
  const crash = () => server.crash().then(server.start);
  let calls = 0;
  const chain = flow([step('first'), step('second')], { second: () => (calls++ === 0 ? crash() : undefined) });
  const review = reviewed();
  const engine = await openEngine({ pool, workflows: [chain, review] });
  const run = await engine.start(chain);
  expect([run.status, calls]).toEqual(['passed', 1]);
  const { id, requests } = await engine.start(review);
  await engine.answer(requests[0].id, yes());
  await crash();
  await eventually(async () => expect(await logged(engine, id, 'request-answered')).toHaveLength(1));
});
