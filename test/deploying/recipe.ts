import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { globSync } from 'tinyglobby';
import { expect, inject } from 'vitest';
import { writeShipIt, writeTsconfig } from '../support/application.js';
import { eventually, Folder, launch } from '../support/cli.js';
import { read } from '../support/pages.js';

// The files and commands of each recipe come from the page itself.

const PAGE = read('docs/deploying.md');
const QUIET = {
  NEXT_TELEMETRY_DISABLED: '1',
  DO_NOT_TRACK: '1',
  npm_config_audit: 'false',
  npm_config_fund: 'false',
  npm_config_update_notifier: 'false',
  npm_config_prefer_offline: 'true',
  npm_config_ignore_scripts: 'true',
};
/** Those of the checkout and of this folder. An application starts from them, so it gets the same versions. */
const PINNED = Object.assign(
  {},
  ...['test/deploying/package-lock.json', 'package-lock.json'].map((file) => JSON.parse(read(file)).packages),
);
const OPTIONAL_PEERS = Object.keys(JSON.parse(read('package.json')).peerDependenciesMeta);

export const SCRIPTS = JSON.parse(/^```json\n(.*?)^```/ms.exec(PAGE)[1]).scripts;

/** The block of the page whose first line names this file. */
export function block(name: string) {
  const found = [...PAGE.matchAll(/^```\w+\n(?:\/\/|#) (\S+)\n(.*?)^```/gms)].find(([, file]) => file === name);
  return found[2];
}

export function versions(...names: string[]) {
  const versionOf = (name) =>
    name === 'remand' ? `file:${inject('tarball')}` : PINNED[`node_modules/${name}`].version;
  return Object.fromEntries(names.map((name) => [name, versionOf(name)]));
}

export async function shell(cwd: string, script: string, environment = {}) {
  const { code, stdout, stderr } = await launch('bash', ['-ec', script], cwd, { ...QUIET, ...environment }).ended;
  if (code !== 0) throw new Error(`${script} exited with ${code}:\n${stdout}${stderr}`);
  return stdout;
}

export async function install(folder: Folder, dependencies: string[], devDependencies: string[], scripts = SCRIPTS) {
  const needs = { dependencies: versions(...dependencies), devDependencies: versions(...devDependencies) };
  folder.write('package.json', JSON.stringify({ name: 'shop', private: true, type: 'module', scripts, ...needs }));
  // npm would keep an optional peer that it found in the lock.
  const unasked = OPTIONAL_PEERS.filter((name) => !dependencies.includes(name)).map((name) => `node_modules/${name}`);
  const pinned = Object.entries(PINNED).filter(([path]) => !unasked.includes(path));
  const packages = { ...Object.fromEntries(pinned), '': needs };
  folder.write('package-lock.json', JSON.stringify({ lockfileVersion: 3, packages }));
  await shell(folder.root, 'npm install');
}

/** The sources of an application, with these files of the page. */
export function application(files: string[] = [], extension = '.js') {
  const folder = new Folder();
  writeShipIt(folder, 'src', extension);
  writeTsconfig(folder);
  folder.write('src/app.ts', block('src/app.ts').replaceAll('.js', extension));
  folder.write(
    'src/session.ts',
    `export const authenticate = ({ headers }: Request) =>
      headers.get('authorization') === 'Bearer dana' ? { name: 'dana', admin: true } : undefined;`,
  );
  for (const file of files) folder.write(file, block(file));
  return folder;
}

/** Copies what was built to a new folder, and removes the old one, so that nothing can still be found there. */
export function ship(from: Folder, parts: Record<string, string>) {
  const shipped = new Folder();
  for (const [part, place] of Object.entries(parts))
    cpSync(from.path(part), shipped.path(place), { recursive: true, verbatimSymlinks: true });
  rmSync(from.root, { recursive: true });
  expectOnlyBuilt(shipped);
  return shipped;
}

export function expectOnlyBuilt({ root }: Folder) {
  const unwanted = ['**/*.{workflow,handlers,gen}.ts', '**/*.db', '**/node_modules/typescript/package.json'];
  expect(globSync(unwanted, { cwd: root, dot: true, followSymbolicLinks: false })).toEqual([]);
}

export function postgresUrl() {
  return `${inject('postgres')}?remand_schema=test_${randomUUID().replaceAll('-', '')}`;
}

export async function freePort() {
  const listener = createServer().listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const { port } = listener.address();
  await once(listener.close(), 'close');
  return String(port);
}

/** Resolves once the server that it starts answers on its port. */
export async function startServer([program, ...words]: string[], cwd: string, port: string, environment = {}) {
  const url = `http://127.0.0.1:${port}`;
  const server = launch(program, words, cwd, { ...QUIET, PORT: port, ORIGIN: url, ...environment });
  const died = server.ended.then(({ stdout, stderr }) => new Error(`it exited:\n${stdout}${stderr}`));
  const outcome = await Promise.race([eventually(() => fetch(url)), died]);
  if (outcome instanceof Error) throw outcome;
  return { ...server, url };
}

export function post(url: string, body: object, headers = {}) {
  return fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body: JSON.stringify(body),
  });
}

/** Sends the one paused run back through the inbox, approves its second round, and sees it pass. */
export async function refuseAndApprove(inbox: string, token = 'dana') {
  const headers = { authorization: `Bearer ${token}` };
  const get = async (path) => (await fetch(`${inbox}/api${path}`, { headers })).json();
  const answer = async (round, body) => {
    const request = await eventually(async () => {
      const { requests } = await get('/requests');
      expect(requests).toMatchObject([{ round }]);
      return requests[0];
    });
    expect((await post(`${inbox}/api/requests/${request.id}/answer`, body, headers)).status).toBe(200);
    return request.runId;
  };
  await answer(1, { approved: false, note: 'add a header' });
  const runId = await answer(2, { approved: true, form: { channel: 'beta' } });
  const passed = { status: 'passed', outputs: { deploy: 'T-1: add a header is on beta' } };
  await eventually(async () => expect(await get(`/runs/${runId}`)).toMatchObject(passed));
  return runId;
}
