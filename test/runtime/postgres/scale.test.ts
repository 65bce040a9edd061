import { expect, onTestFinished, test, vi } from 'vitest';
import { step } from '../../../compiler/dsl/index.js';
import { CoreEngine } from '../../../runtime/engine/engine.js';
import { Catalogue } from '../../../runtime/stores/postgres/listings/catalogue.js';
import { PostgresStore } from '../../../runtime/stores/postgres/store.js';
import { flow, reviewed } from '../../support/flows.js';
import { yes } from '../conformance/play.js';
import { openDatabase } from './server.js';

// Work is counted, not timed: in round trips, and in pages that the server touches.

async function open(workflow) {
  const database = openDatabase();
  const engine = new CoreEngine({ workflows: [workflow] }, await PostgresStore.open(database));
  onTestFinished(() => engine.close());
  return { database, engine };
}

test('a step is one round trip, which runs at the same time share', async () => {
  const chain = flow(Array.from({ length: 50 }, (_, index) => step(`step${index}`)));
  const { database, engine } = await open(chain);
  await engine.start(chain);
  const write = vi.spyOn(database, 'write');
  await engine.start(chain);
  expect(write).toHaveBeenCalledTimes(51);
  write.mockClear();
  await Promise.all(Array.from({ length: 20 }, () => engine.start(chain)));
  expect(write.mock.calls.length).toBeLessThan(2 * 51);
});

/** Index rows of other runs: all paused but a tenth, which wait for a version that nobody has. */
const fill = (from, to) => `
  INSERT INTO store.runs (key, id, workflow, fingerprint, status, active, seq)
    SELECT n, n, 'flow', 'old', CASE WHEN n % 10 = 0 THEN 'running' ELSE 'paused' END, n % 10 = 0, 1
    FROM generate_series(${from}, ${to}) AS n;
  INSERT INTO store.events SELECT n, 1, 0, '[]' FROM generate_series(${from}, ${to}) AS n;
  INSERT INTO store.changes SELECT n, n FROM generate_series(${from}, ${to}) AS n;
  INSERT INTO store.requests SELECT n, md5(n::text), n FROM generate_series(${from}, ${to}) AS n;
  INSERT INTO store.waiting SELECT n, unnest(ARRAY['', CASE WHEN n % 2 = 0 THEN '@ops' ELSE 'person' || n END]), 'flow', '{}'
    FROM generate_series(${from}, ${to}) AS n`;

test.each(['with', 'without'])(
  '100,000 runs cost at most twice the pages of 1,000, %s statistics',
  async (statistics) => {
    const review = reviewed();
    const { database, engine } = await open(review);
    const tables = ['runs', 'events', 'changes', 'requests', 'waiting'].map((name) => `store.${name}`);
    for (const table of tables) await database.query(`ALTER TABLE ${table} SET (autovacuum_enabled = false)`);

    const pagesOf = (sql, ...parameters) =>
      database.transaction(async (transaction) => {
        let pages = 0;
        // The first time also reads the catalogue.
        for (let time = 0; time < 2; time++) {
          await transaction.query('SAVEPOINT before');
          const [row] = await transaction.query(`EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) ${sql}`, ...parameters);
          await transaction.query('ROLLBACK TO before');
          const [{ Plan }] = row['QUERY PLAN'];
          pages = Plan['Shared Hit Blocks'] + Plan['Shared Read Blocks'];
        }
        return pages;
      });
    const catalogue = new Catalogue({ query: pagesOf });
    const { write } = database;
    const measure = async (from, to) => {
      await database.maintain(fill(from, to));
      if (statistics === 'with') await database.maintain(`ANALYZE ${tables}`);
      const { id, requests } = await engine.start(review);
      let answer = 0;
      vi.spyOn(database, 'write').mockImplementationOnce(async (...statement) => {
        answer = await pagesOf(...statement);
        return write.apply(database, statement);
      });
      await engine.answer(requests[0].id, yes());
      const pageFor = (...keys) => catalogue.requests({ limit: 100, person: { name: keys[0], keys } });
      return {
        answer,
        read: await pagesOf('SELECT * FROM store.read($1, $2)', [id], [0]),
        find: await catalogue.findRequests(requests[0].id),
        page: await catalogue.requests({ limit: 100 }),
        pageOfGroup: await pageFor('dana', '@ops'),
        pageOfNobody: await pageFor('erin'),
        runs: await catalogue.runs({ limit: 100 }),
        free: await catalogue.free([review.manifest.fingerprint, 'old'], 100),
      };
    };
    const few = await measure(1001, 2000);
    const many = await measure(2001, 101_000);
    // An index that is a level deeper costs a page or two, however little was read before.
    for (const name of Object.keys(few)) expect(many[name], name).toBeLessThanOrEqual(2 * few[name] + 4);
    expect(few.answer).toBeGreaterThan(0);
  },
);
