import { expect, onTestFinished, test } from 'vitest';
import { step } from '../../../compiler/dsl/index.js';
import { createPostgresEngine } from '../../../runtime/stores/postgres/index.js';
import { ask, flow, text } from '../../support/flows.js';
import { eventually } from '../conformance/play.js';
import { EVERYTHING } from '../conformance/pruning.js';
import { freshUrl, openDatabase } from './server.js';

test('the table of events shrinks, though the runs that stay are at its end', async () => {
  const connectionString = freshUrl();
  const [bulky, review] = [flow([step('write', text)], { write: () => 'x'.repeat(1400) }), flow([ask('review')])];
  const open = () => createPostgresEngine({ workflows: [], connectionString });
  const [engine, reader] = [await open(), await open()];
  onTestFinished(() => Promise.all([engine.close(), reader.close()]));
  await Promise.all(Array.from({ length: 1500 }, () => engine.start(bulky)));
  const paused = [];
  while (paused.length < 20) paused.push(await engine.start(review));
  const database = openDatabase(connectionString);
  const size = async () => (await database.query("SELECT pg_relation_size('store.events') AS size"))[0].size;
  const before = await size();
  // Nothing is freed while an older transaction is open anywhere in the database, as another test's may be.
  await eventually(async () => {
    await engine.prune(EVERYTHING);
    expect(await size()).toBeLessThan(before / 2);
  });
  expect(await reader.runs()).toEqual(paused.toReversed());
});
