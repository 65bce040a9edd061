import { readdirSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createEngine } from '../../runtime/index.js';
import { withoutPassword } from '../../runtime/stores/postgres/connection/passwords.js';
import { createProject, Folder, launch, MAIN } from '../support/cli.js';
import { openEngine, release } from '../support/inbox.js';

/** No test here connects to it. */
const POSTGRES = 'postgres://app:hunter2@127.0.0.1/shop';

test('REMAND_DB names one file for every subfolder, and --db outranks it', async () => {
  const project = createProject();
  project.write('sub/file', '');
  const remand = (...words) =>
    launch(process.execPath, [MAIN, ...words], project.path('sub'), { REMAND_DB: 'data/team.db' }).ended;
  await remand('token', 'create', 'dana');
  await remand('token', 'create', 'lee', '--db', 'other.db');
  expect(['data/team.inbox.db', 'sub/other.inbox.db', '.remand'].map(project.has)).toEqual([true, true, false]);
});

test('createEngine follows a path in REMAND_DB, and refuses a Postgres URL', async () => {
  const file = new Folder().path('team.db');
  await openEngine([release], file).start(release, { version: '1' }, { id: 'r' });
  onTestFinished(() => vi.unstubAllEnvs());
  vi.stubEnv('REMAND_DB', file);
  const engine = createEngine({ workflows: [] });
  onTestFinished(() => engine.close());
  expect((await engine.get('r')).status).toBe('paused');
  vi.stubEnv('REMAND_DB', POSTGRES);
  expect(() => createEngine({ workflows: [] })).toThrow(/^REMAND_DB is a Postgres URL: .*createPostgresEngine/);
  expect(() => createEngine({ workflows: [], db: POSTGRES })).toThrow(/^db is a Postgres URL/);
});

test.each([
  [['runs'], '', 'REMAND_DB: expected a path, or a URL'],
  [['token', 'create', 'dana'], `"${POSTGRES}"`, 'REMAND_DB: expected a path, or a URL'],
  [['token', 'create', 'dana', '--db', 'host=127.0.0.1 password=hunter2'], 'x', '--db: expected a path, or a URL'],
  [['runs', '--db', 'postgres://localhost:1/hunter2@127.0.0.1/shop'], 'x', 'write "/" as %2F'],
  [['runs', `--database=${POSTGRES}`], 'x', 'unknown option'],
  [['backup', 'monday.db'], POSTGRES, 'pg_dump'],
  [['restore', 'monday.db'], POSTGRES, 'pg_restore'],
])('%j with REMAND_DB=%s is bad usage, which shows no password and makes no file', async (words, REMAND_DB, why) => {
  const folder = new Folder();
  const environment = { REMAND_DB, REMAND_DEBUG: '1' };
  const { code, stdout, stderr } = await launch(process.execPath, [MAIN, ...words, '--json'], folder.root, environment)
    .ended;
  expect([code, JSON.parse(stdout).error.message]).toEqual([2, expect.stringContaining(why)]);
  expect(stdout + stderr).not.toContain('hunter2');
  expect(readdirSync(folder.root)).toEqual([]);
});

test.each([
  ['postgres://app:a:b@c@db:5432/shop', 'postgres://app@db:5432/shop'],
  ['postgres://app@db:5432/shop', 'postgres://app@db:5432/shop'],
  ['postgresql://app:x@/shop?host=/run&p%61ssword=x', 'postgresql://app@/shop?host=/run'],
  ['postgres://[::1]/shop?password=x', 'postgres://[::1]/shop'],
  ['data/a:b@c?password=.db', 'data/a:b@c?password=.db'],
])('%s is shown as %s', (db, shown) => {
  expect(withoutPassword(db)).toBe(shown);
});
