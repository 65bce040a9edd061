import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import {
  application,
  block,
  freePort,
  install,
  post,
  postgresUrl,
  refuseAndApprove,
  shell,
  ship,
  startServer,
} from './recipe.js';

async function sources() {
  const folder = application(['src/server.ts']);
  await install(folder, ['remand', 'zod', 'pg', 'express'], ['typescript', '@types/node', '@types/express', 'esbuild']);
  return folder;
}

/** Gives what the server wrote to stderr. */
async function use(folder, file, REMAND_DB = postgresUrl()) {
  const { url, child, ended } = await startServer([process.execPath, file], folder.root, await freePort(), {
    REMAND_DB,
  });
  const start = async () => (await post(`${url}/tickets`, { ticket: 'T-1' })).json();
  await start();
  await refuseAndApprove(`${url}/approvals`);

  const [{ id }] = (await start()).requests;
  const headers = { authorization: 'Bearer dana' };
  const body = new URLSearchParams({ decision: 'refuse', note: 'from a form & a parser' });
  const page = await fetch(`${url}/approvals/requests/${id}/answer`, { method: 'POST', headers, body });
  expect(page.status).toBe(200);
  const { answers } = await (await fetch(`${url}/approvals/api/requests/${id}`, { headers })).json();
  expect(answers).toMatchObject([{ note: 'from a form & a parser' }]);
  child.kill('SIGTERM');
  const { code, stderr } = await ended;
  expect(code).toBe(0);
  return stderr;
}

test('Express serves the inbox behind its body parsers', async () => {
  const folder = await sources();
  await shell(folder.root, 'npm run build && npm prune --omit=dev');
  const shipped = ship(folder, { 'package.json': 'package.json', dist: 'dist', node_modules: 'node_modules' });
  expect(await use(shipped, 'dist/server.js')).toBe('');
});

test('on Postgres one file is the whole application, with no compiler and no native package in it', async () => {
  const folder = await sources();
  await shell(folder.root, `${block('bundle.sh').trimEnd()} --metafile=meta.json`);
  const inputs = Object.keys(JSON.parse(folder.read('meta.json')).inputs);
  const unwanted = /remand\/dist\/(cli|compiler\/(?!dsl))|node_modules\/(koffi|@photostructure|tsx|ts-morph|esbuild)\//;
  expect(inputs).toContain('node_modules/remand/dist/runtime/stores/postgres/index.js');
  expect(inputs.filter((input) => unwanted.test(input))).toEqual([]);

  const shipped = ship(folder, { out: '.' });
  expect(readdirSync(shipped.root)).toEqual(['server.mjs']);
  expect((await use(shipped, 'server.mjs')).match(/needs "pg" installed beside the bundle/g)).toHaveLength(1);
});

test('on SQLite a bundle says what it lacks, and works with the package beside it', async () => {
  const folder = await sources();
  folder.edit(
    'src/server.ts',
    "{ createPostgresEngine } from 'remand/postgres'",
    "{ createEngine } from 'remand/runtime'",
  );
  folder.edit(
    'src/server.ts',
    'createPostgresEngine({ ...app, connectionString: process.env.REMAND_DB })',
    'createEngine(app)',
  );
  const bundle = block('bundle.sh').trimEnd();
  await shell(folder.root, `npm uninstall pg; ${bundle}; mv out whole; ${bundle} --external:remand --external:zod`);
  await shell(folder.root, 'npm prune --omit=dev');
  const shipped = ship(folder, { whole: 'whole', out: 'beside', node_modules: 'beside/node_modules' });
  await expect(use(shipped, 'whole/server.mjs', shipped.path('runs.db'))).rejects.toThrow('no bundle can hold');
  expect(await use(shipped, 'beside/server.mjs', shipped.path('runs.db'))).toBe('');
});
