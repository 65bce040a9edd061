import assert from 'node:assert/strict';
import pg from 'pg';

/** The floor: one small row to a commit, on one connection. It checks that the server waits for its disk. */
export async function open({ url, schema }) {
  const client = new pg.Client(url);
  await client.connect();
  for (const setting of ['fsync', 'synchronous_commit'])
    assert.equal((await client.query(`SHOW ${setting}`)).rows[0][setting], 'on');
  await client.query(`CREATE SCHEMA ${schema}; CREATE TABLE ${schema}.log (body text)`);
  return {
    commit: () => client.query(`INSERT INTO ${schema}.log VALUES ($1)`, ['x'.repeat(100)]),
    close: () => client.end(),
  };
}
