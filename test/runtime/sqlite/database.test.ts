import { expect, onTestFinished, test } from 'vitest';
import { Database } from '../../../runtime/stores/sqlite/database.js';
import { Stage } from './stage.js';

const FIRST = { applicationId: 7, version: 1, tables: 'CREATE TABLE store.notes (id TEXT PRIMARY KEY) STRICT' };
const THIRD = {
  ...FIRST,
  version: 3,
  upgrades: { 1: 'ALTER TABLE store.notes ADD size INTEGER', 2: 'UPDATE notes SET size = length(id)' },
};

function open(stage, format) {
  const database = new Database(stage.db, format);
  onTestFinished(() => database.close());
  return database;
}

test('an old file goes through every upgrade, or through none', () => {
  const stage = new Stage();
  const first = open(stage, FIRST);
  first.transaction(() => first.run("INSERT INTO notes VALUES ('abc')"));
  expect(() => open(stage, { ...THIRD, upgrades: { ...THIRD.upgrades, 2: 'UPDATE nothing SET size = 1' } })).toThrow(
    /must be upgraded from format 1 to 3/,
  );
  expect(first.all('SELECT * FROM notes')).toEqual([{ id: 'abc' }]);
  expect(open(stage, THIRD).all('SELECT * FROM notes')).toEqual([{ id: 'abc', size: 3 }]);
  expect(stage.sql('PRAGMA file.user_version')).toEqual([{ user_version: 3 }]);
});

test.each(['T-1\0junk', 'T-1\ud800'])('%j neither matches nor is stored as another text', (id) => {
  const database = open(new Stage(), FIRST);
  database.transaction(() => database.run('INSERT INTO notes VALUES (?), (?), (?)', 'T-1', 'T-1\ufffd', '😀'));
  expect(database.all('SELECT id FROM notes WHERE id IN (?, ?)', id, '😀')).toEqual([{ id: '😀' }]);
  expect(() => database.transaction(() => database.run('INSERT INTO notes VALUES (?)', `new-${id}`))).toThrow(
    expect.objectContaining({ code: 'input-invalid' }),
  );
});
