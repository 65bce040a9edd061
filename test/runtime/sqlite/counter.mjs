import { readFile } from 'node:fs/promises';
import { setImmediate as turn } from 'node:timers/promises';
import { Database } from '../../../runtime/stores/sqlite/database.js';

// Adds to a count that other processes add to, while its thread pool opens and closes the database's files. It has two
// connections, and opens one of them anew now and then. It ends without closing them.

const [path, format, times] = process.argv.slice(2);
const open = () => new Database(path, JSON.parse(format));
const databases = [open(), open()];

let isCounting = true;
async function meddle(suffix) {
  while (isCounting) await readFile(path + suffix, { signal: AbortSignal.timeout(1) }).catch(() => {});
}
for (const suffix of ['', '-shm', '-shm', '-shm', '-wal']) void meddle(suffix);

for (let done = 0; done < Number(times); done++) {
  const database = databases[done % 2];
  database.transaction(() => {
    const { count } = database.get('SELECT count(*) AS count FROM notes');
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 0.2);
    database.run('INSERT INTO notes (id, padding) VALUES (?, ?)', String(count + 1), 'x'.repeat(20_000));
  });
  const { count, last } = database.get('SELECT count(*) AS count, max(CAST(id AS INTEGER)) AS last FROM notes');
  if (count !== last) throw new Error(`${count} notes end at ${last}`);
  if (done % 25 === 0) databases.splice(0, 1, open())[0].close();
  await turn();
}
isCounting = false;
