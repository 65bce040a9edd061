import { expect, test } from 'vitest';
import { useTables } from '../../../runtime/stores/postgres/tables.js';
import { freshUrl, openDatabase, urls } from './server.js';

const FIRST = {
  name: 'notes',
  version: 1,
  tables: 'CREATE TABLE store.notes (n bigint); INSERT INTO store.notes VALUES (1)',
};
const SECOND = { ...FIRST, version: 2, upgrades: { 1: 'UPDATE store.notes SET n = n + 1' } };

test.each(Object.keys(urls))('ten at once make the tables once, and upgrade them once (%s)', async (route) => {
  const url = freshUrl(urls[route]);
  const databases = Array.from({ length: 10 }, () => openDatabase(url));
  for (const tables of [FIRST, SECOND]) {
    await Promise.all(databases.map((database) => useTables(database, tables)));
    expect(await databases[0].query('SELECT n FROM store.notes')).toEqual([{ n: tables.version }]);
  }
  await expect(useTables(databases[0], FIRST)).rejects.toMatchObject({ code: 'store-newer' });
});

test('an upgrade that fails changes nothing', async () => {
  const database = openDatabase();
  await useTables(database, FIRST);
  const broken = { ...SECOND, upgrades: { 1: `${SECOND.upgrades[1]}; SELECT 1 / 0` } };
  await expect(useTables(database, broken)).rejects.toThrow(/division by zero/);
  await useTables(database, FIRST);
  expect(await database.query('SELECT n FROM store.notes')).toEqual([{ n: 1 }]);
});

test.each(['notes', 'formats'])("a schema with someone else's table %s is left as it is", async (table) => {
  const database = openDatabase();
  const { schema } = database.place;
  await database.query(`CREATE SCHEMA ${schema}; CREATE TABLE store.${table} (theirs text)`);
  await expect(useTables(database, FIRST)).rejects.toMatchObject({ code: 'store-foreign' });
  expect(await database.query('SELECT tablename FROM pg_tables WHERE schemaname = $1', schema)).toEqual([
    { tablename: table },
  ]);
});
