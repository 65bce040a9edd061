import { cpSync, readdirSync, rmSync } from 'node:fs';
import { split } from 'shlex';
import { Webhook } from 'standardwebhooks';
import { expect, test } from 'vitest';
import { CHECKOUT, createProject, eventually, launch, launchAtTerminal, MAIN } from '../../support/cli.js';
import { serve, startReceiver } from '../../support/inbox.js';
import { freshName, freshUrl, openDatabase, urls } from './server.js';

const { password } = new URL(urls.direct);
const RUN = ['run', 'ship-it', '--input', '{"ticket":"T-1"}', '--id'];

/** Runs a command with these variables, and checks that it shows no password. */
async function remand(project, environment, ...words) {
  const ended = await launch(process.execPath, [MAIN, ...words], project.root, { TMPDIR: project.root, ...environment })
    .ended;
  expect(ended.stdout + ended.stderr).not.toMatch(new RegExp(`${password}|hunter2`));
  return ended;
}

const approvalIn = ({ stdout }) => split(/remand (approve .*)/.exec(stdout)[1]);

test('two servers with no file in common share tokens, sessions and webhooks, and one outlives the other', async () => {
  const [here, there] = [createProject('examples/ship-it'), createProject('examples/ship-it')];
  const [db, receiver] = [freshUrl(), await startReceiver()];
  const flags = ['--webhook', receiver.url, '--url', 'http://localhost:7363'];
  const ports = [await startReceiver(), await startReceiver()].map(({ url, down }) => {
    down();
    return new URL(url).port;
  });
  const [one, two] = await Promise.all([
    serve(here, ...flags, '--port', ports[0], '--db', db),
    serve(there, ...flags, '--port', ports[1], '--db', db.replace(urls.direct, urls.pgbouncer)),
  ]);
  const call = (server, path, init) =>
    fetch(`http://127.0.0.1:${ports[server]}${path}`, { redirect: 'manual', ...init });
  const { token } = (await here.json('token', 'create', 'dana', '--db', db)).value;
  const headers = { authorization: `Bearer ${token}` };
  const signedIn = (await call(0, '/sign-in', { method: 'POST', body: new URLSearchParams({ token }) })).headers;
  const visit = () =>
    call(1, signedIn.get('location'), { headers: { cookie: signedIn.get('set-cookie').split(';')[0] } });
  expect((await visit()).status).toBe(200);

  const { value: run } = await here.json(...RUN, 'r', '--db', db);
  const refuse = (server, id) =>
    call(server, `/api/requests/${id}/answer`, { method: 'POST', headers, body: '{"approved":false,"note":"again"}' });
  const round = ['request.opened', 'request.closed'];
  expect((await refuse(0, run.requests[0].id)).status).toBe(200);
  await eventually(() => expect(receiver.told('r')).toEqual([...round, 'request.opened']));
  expect(receiver.attempts).toHaveLength(3);

  receiver.mood = () => 500;
  await here.remand('cancel', 'r', '--db', db);
  await eventually(() => expect(receiver.attempts.length).toBeGreaterThan(3));
  one.child.kill('SIGKILL');
  await one.ended;
  receiver.mood = () => 204;
  await eventually(() => expect(receiver.told('r')).toEqual([...round, ...round, 'run.ended']));
  const { secret } = (await here.json('webhook-secret', receiver.url, '--db', db)).value;
  for (const { body, headers: signed } of receiver.attempts) new Webhook(secret).verify(body, signed);

  await here.remand('token', 'revoke', 'dana', '--db', db);
  expect([(await call(1, '/api/me', { headers })).status, (await visit()).status]).toEqual([401, 401]);
  two.child.kill('SIGTERM');
  const { code, stdout, stderr } = await two.ended;
  expect([code, here.has('.remand'), there.has('.remand')]).toEqual([0, false, false]);
  for (const hidden of [password, secret]) expect(stdout + stderr + one.output.stderr).not.toContain(hidden);
});

test('a printed command leaves the password out, and finds it again when it is pasted', async () => {
  const [project, db] = [createProject('examples/ship-it'), freshUrl()];
  const started = await remand(project, { REMAND_DB: db }, ...RUN, 'r');
  const [, id, ...flags] = approvalIn(started);
  expect([started.code, flags]).toEqual([3, ['--db', db.replace(`:${password}`, '')]]);
  const show = ['show', id, ...flags];
  for (const environment of [{ REMAND_DB: db }, { DATABASE_URL: urls.direct }, { PGPASSWORD: password }])
    expect(await remand(project, environment, ...show)).toMatchObject({ code: 0, stderr: '' });
  // The password of another server is not sent to this one.
  expect((await remand(project, { REMAND_DB: urls.pgbouncer }, ...show)).stderr).toContain('it asks for a password');

  const terminal = launchAtTerminal([MAIN, ...approvalIn(started)], project.root, { TMPDIR: project.root });
  await terminal.answer('Password for', `${password}\r`);
  expect(await terminal.ended).toMatchObject({ code: 0, raw: expect.not.stringContaining(password) });
  expect(JSON.parse((await remand(project, { REMAND_DB: db }, 'runs', '--json')).stdout)).toMatchObject([
    { id: 'r', status: 'passed' },
  ]);
});

test('a command that only reads makes nothing in an empty database, and says that it is empty', async () => {
  const [project, db] = [createProject(), freshUrl()];
  const run = (...words) => remand(project, { REMAND_DB: db }, ...words);
  const empty = expect.stringContaining('Remand has kept no');
  expect(await run('runs', '--json')).toMatchObject({ code: 0, stdout: '[]\n', stderr: empty });
  expect(await run('token', 'list')).toMatchObject({ code: 0, stderr: empty });
  expect(await run('show', 'r')).toMatchObject({ code: 1, stderr: empty });
  const database = openDatabase(db);
  expect(await database.query('SELECT FROM pg_namespace WHERE nspname = $1', database.place.schema)).toEqual([]);
  expect(readdirSync(project.root)).not.toContain('.remand');
});

test('a database that cannot be used is one sentence that names the cause', async () => {
  const [project, closed] = [createProject(), await startReceiver()];
  closed.down();
  const cases = [
    [urls.direct.replace(password, 'hunter2'), 'password authentication failed'],
    [`${urls.direct.replace(`:${password}`, '')}?password=hunter2`, 'password authentication failed'],
    [`postgresql://app:hunter2@${new URL(closed.url).host}/shop`, 'ECONNREFUSED'],
    [urls.direct.replace(/\w+$/, freshName()), 'does not exist'],
  ];
  for (const [db, cause] of cases) {
    const { code, stdout } = await remand(project, { REMAND_DEBUG: '1' }, 'runs', '--db', db, '--json');
    const error = { code: 'store-unavailable', message: expect.stringContaining(cause) };
    expect([code, JSON.parse(stdout)]).toEqual([1, { error }]);
  }
});

test('without the driver, a command says what to install', async () => {
  const project = createProject();
  rmSync(project.path('node_modules'), { recursive: true });
  project.link(...readdirSync(`${CHECKOUT}/node_modules`).filter((name) => name !== 'pg'));
  for (const part of ['dist', 'package.json'])
    cpSync(`${CHECKOUT}/${part}`, project.path(`node_modules/remand/${part}`), { recursive: true });
  const words = [project.path('node_modules/remand/dist/cli/main.js'), 'token', 'create', 'dana', '--db', urls.direct];
  expect(await launch(process.execPath, words, project.root, { NODE_PATH: '' }).ended).toMatchObject({
    code: 1,
    stderr: 'error: Postgres needs its driver: npm install pg\n',
  });
});
