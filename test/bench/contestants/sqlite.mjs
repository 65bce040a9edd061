import { DatabaseSync } from '@photostructure/sqlite';

/** The floor: one small row to a commit, with Remand's driver and Remand's durability. */
export function open({ db }) {
  const database = new DatabaseSync(db);
  database.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON');
  database.exec('CREATE TABLE log (body TEXT)');
  const insert = database.prepare('INSERT INTO log VALUES (?)');
  return { commit: () => insert.run('x'.repeat(100)), close: () => database.close() };
}
