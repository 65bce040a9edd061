import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CHECKOUT, createProject, eventually, Folder, launch, MAIN, requestIn } from '../../support/cli.js';
import { startGateway } from './gateway.js';
import { freePort, freshQueue, serverForThisFile } from './server.js';

const address = await serverForThisFile({ flags: ['--namespace', 'reports'] });

test('ship-it runs unchanged, one short process after another, with no worker', async () => {
  const project = createProject('examples/ship-it');
  const flags = ['--temporal', address, '--namespace', 'reports'];
  const first = await project.remand('run', 'ship-it', '--input', '{"ticket":"T-1"}', '--id', 'report', ...flags);
  expect(first).toMatchObject({ code: 3, stderr: expect.not.stringMatching(/webpack|worker|warn/i) });
  const second = await project.remand('refuse', requestIn(first.stdout), '--note', 'needs a header row', ...flags);
  expect(second).toMatchObject({ code: 0, stderr: '' });
  expect(second.stdout).toContain(`remand approve ${requestIn(second.stdout)} ${flags.join(' ')}`);

  const environment = { TEMPORAL_NAMESPACE: 'reports' };
  const listing = launch(
    process.execPath,
    [MAIN, 'pending', '--json', '--temporal', address],
    project.root,
    environment,
  );
  const [request] = JSON.parse((await listing.ended).stdout);
  expect(request).toMatchObject({ runId: 'report', round: 2 });
  const last = await project.json('approve', request.id.slice(0, 6), ...flags);
  expect(last).toMatchObject({ code: 0, stderr: '', value: { status: 'passed' } });
  expect(project.read('out/T-1.csv')).toMatch(/^region,orders,revenue\n/);
  expect(project.has('.remand/runs.db')).toBe(false);
});

test('the inbox runs unchanged', async () => {
  const project = createProject('examples/ship-it');
  const flags = ['--temporal', address, '--task-queue', freshQueue()];
  const { token } = (await project.json('token', 'create', 'dana', '--admin')).value;
  const port = await freePort();
  const serving = project.start(['serve', '--port', String(port), ...flags]);
  const call = (path, body = undefined) =>
    fetch(`http://127.0.0.1:${port}${path}`, {
      method: body ? 'POST' : 'GET',
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
      body: body && JSON.stringify(body),
    });
  await eventually(() => call('/api/me'));
  await project.remand('run', 'ship-it', '--input', '{"ticket":"T-2"}', '--id', 'web', '--no-drive', ...flags);
  for (const [index, answer] of [{ approved: false, note: 'needs a header row' }, { approved: true }].entries()) {
    const { id, question } = await eventually(async () => {
      const { requests } = await (await call('/api/requests')).json();
      expect(requests).toMatchObject([{ runId: 'web', round: index + 1 }]);
      return requests[0];
    });
    expect(await (await call(`/requests/${id}`)).text()).toContain(question);
    expect((await call(`/api/requests/${id}/answer`, answer)).status).toBe(200);
  }
  await eventually(async () => expect((await (await call('/api/runs/web')).json()).status).toBe('passed'));
  expect(project.read('out/T-2.csv')).toMatch(/^region,orders,revenue\n/);
  serving.child.kill('SIGTERM');
  expect((await serving.ended).code).toBe(0);
});

test('certificates and an API key come from the environment, and are never printed', async () => {
  const project = createProject('examples/ship-it');
  const flags = ['--temporal', await startGateway(address, project, 'made-up-secret'), '--task-queue', freshQueue()];
  const environment = {
    TEMPORAL_API_KEY: 'made-up-secret',
    TEMPORAL_TLS_SERVER_NAME: 'gateway.test',
    TEMPORAL_TLS_SERVER_CA_CERT_DATA: project.read('authority.pem'),
    TEMPORAL_TLS_CLIENT_CERT_PATH: 'client.pem',
    TEMPORAL_TLS_CLIENT_KEY_PATH: 'client.key',
  };
  const remand = (words, changes = {}) =>
    launch(process.execPath, [MAIN, ...words, ...flags], project.root, { ...environment, ...changes }).ended;
  const paused = await remand(['run', 'ship-it', '--input', '{"ticket":"T-3"}']);
  const denied = await remand(['runs'], { TEMPORAL_API_KEY: 'made-up-mistake' });
  expect([paused.code, denied.code]).toEqual([3, 1]);
  expect(denied.stderr).toMatch(/denied access.*check the API key/);
  expect(JSON.stringify([paused, denied])).not.toMatch(/made-up/);
});

test('flags and variables that do not fit are bad usage', async () => {
  const project = createProject();
  const cases = [
    [['--temporal', address, '--db', 'runs.db'], {}, /cannot be used with/],
    [['--namespace', 'reports'], {}, /need --temporal/],
    [['--temporal', ''], {}, /expected host:port/],
    [['--temporal', address], { TEMPORAL_TLS_CLIENT_CERT_PATH: 'absent.pem' }, /CERT_PATH cannot be read/],
  ];
  for (const [flags, environment, message] of cases) {
    const ended = await launch(process.execPath, [MAIN, 'runs', ...flags], project.root, environment).ended;
    expect(ended).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
  }
});

test('the packed package says what to install, and with that builds its workflow where it is', async () => {
  // Packing the checkout itself would rebuild dist/, which other tests are running from.
  const source = new Folder();
  const { scripts: _, ...manifest } = JSON.parse(readFileSync(join(CHECKOUT, 'package.json'), 'utf8'));
  source.write('package.json', JSON.stringify(manifest));
  cpSync(join(CHECKOUT, 'dist'), source.path('dist'), { recursive: true });
  const tarball = execFileSync('npm', ['pack', '--silent'], { cwd: source.root, encoding: 'utf8' }).trim();

  const project = new Folder();
  project.write('package.json', '{}');
  mkdirSync(project.path('node_modules/remand'), { recursive: true });
  execFileSync('tar', ['-xzf', source.path(tarball), '--strip-components=1'], {
    cwd: project.path('node_modules/remand'),
  });
  project.link(...Object.keys(manifest.dependencies), 'zod');
  const node = (...words) => launch(process.execPath, words, project.root).ended;
  const remand = (...words) => node('node_modules/remand/dist/cli/main.js', ...words);
  await remand('init');
  expect((await remand('run', 'hello')).code).toBe(3);

  const flags = ['--temporal', address, '--task-queue', freshQueue()];
  const { error } = JSON.parse((await remand('runs', '--json', ...flags)).stdout);
  const sdk = Object.keys(manifest.peerDependenciesMeta);
  expect(error).toEqual({
    code: 'dependency-missing',
    message: `Temporal needs its SDK: npm install ${sdk.map((name) => `${name}@1`).join(' ')}`,
  });

  project.link(...sdk);
  const paused = await remand('run', 'hello', ...flags);
  expect(paused).toMatchObject({ code: 3, stderr: '' });
  // A script that forgets to close its engine ends all the same, as it does on SQLite.
  project.write(
    'answer.mjs',
    `import { createTemporalEngine } from 'remand/temporal';
     const engine = await createTemporalEngine({ workflows: [], address: '${address}', taskQueue: '${flags[3]}' });
     console.log((await engine.answer('${requestIn(paused.stdout)}', { by: 'dana', approved: true })).status);`,
  );
  expect(await node('answer.mjs')).toEqual({ code: 0, stdout: 'running\n', stderr: '' });
});
