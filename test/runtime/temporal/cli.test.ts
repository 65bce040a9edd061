import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CHECKOUT, createProject, eventually, Folder, launch, MAIN, requestIn } from '../../support/cli.js';
import { cipher, rawHistories, startCodecServer } from './codec.js';
import { startGateway, startProxy } from './gateway.js';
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

test("a profile gives the address and namespace, but a typed address gets nothing of the default profile's", async () => {
  const project = createProject('examples/ship-it');
  project.write('temporal.toml', `[profile.default]\naddress = "${address}"\nnamespace = "reports"\n`);
  const queue = ['--task-queue', freshQueue()];
  const environment = { TEMPORAL_CONFIG_FILE: 'temporal.toml', TEMPORAL_API_KEY: '' };
  const remand = (...words) => launch(process.execPath, [MAIN, ...words, ...queue], project.root, environment).ended;
  const paused = await remand('run', 'ship-it', '--input', '{"ticket":"T-4"}', '--id', 'one', '--temporal');
  expect(paused.stdout).toContain(`remand approve ${requestIn(paused.stdout)} --temporal ${queue.join(' ')}`);
  expect((await remand('show', 'one', '--temporal', address)).stderr).toMatch(/there is no run one/);
  expect((await remand('show', 'one', '--temporal', address, '--namespace', 'reports')).stdout).toContain('paused');
});

test('a codec server encrypts what the command line writes', async () => {
  const project = createProject('examples/ship-it');
  const place = { address, taskQueue: freshQueue() };
  const flags = ['--temporal', address, '--task-queue', place.taskQueue];
  const endpoint = await startCodecServer(cipher(), 'Bearer made-up');
  const environment = { TEMPORAL_CODEC_ENDPOINT: endpoint, TEMPORAL_CODEC_AUTH: 'Bearer made-up' };
  const remand = (words, changes = {}) =>
    launch(process.execPath, [MAIN, ...words, ...flags], project.root, { ...environment, ...changes }).ended;
  const paused = await remand(['run', 'ship-it', '--input', '{"ticket":"T-987654"}', '--id', 'one']);
  expect((await remand(['approve', requestIn(paused.stdout)])).code).toBe(0);
  expect(await rawHistories(place, 'one')).not.toMatch(/T-987654|ship-it/);
  expect((await remand(['show', 'one'], { TEMPORAL_CODEC_AUTH: 'Bearer wrong' })).stderr).toMatch(/answered 401/);
});

test('the client and the worker both go through https_proxy, and both keep to no_proxy', async () => {
  const project = createProject('examples/ship-it');
  const proxy = await startProxy(address);
  const remand = (server, no_proxy) => {
    const words = ['run', 'ship-it', '--input', '{"ticket":"T-5"}', '--temporal', server, '--task-queue', freshQueue()];
    const environment = { https_proxy: `http://dana:p%40ss@${proxy.address}`, no_proxy };
    return launch(process.execPath, [MAIN, ...words], project.root, environment).ended;
  };
  for (const exception of ['127.0.0.1', 'example.test,127.0.0.0/8'])
    expect((await remand(address, exception)).code).toBe(3);
  expect(proxy.tunnels).toEqual([]);
  // Nothing listens there, so only the proxy can lead to the server.
  const hidden = `127.0.0.1:${await freePort()}`;
  expect(await remand(hidden, '')).toMatchObject({ code: 3, stderr: '' });
  const tunnel = { url: hidden, authorization: `Basic ${btoa('dana:p@ss')}` };
  expect(proxy.tunnels).toEqual([tunnel, tunnel]);
});

test('flags and variables that do not fit are bad usage', async () => {
  const project = createProject();
  project.write('empty.toml', '');
  const cases = [
    [['--temporal', address, '--db', 'runs.db'], {}, /cannot be used with/],
    [['--namespace', 'reports'], {}, /need --temporal/],
    [['--temporal', ''], {}, /expected host:port/],
    [['--temporal', address], { TEMPORAL_TLS_CLIENT_CERT_PATH: 'absent.pem' }, /cannot be read.*absent.pem/],
    [['--temporal', address], { TEMPORAL_TLS_CLIENT_CERT_DATA: 'half' }, /certificate and its key go together/],
    [['--temporal', address], { TEMPORAL_TLS: 'yes' }, /TEMPORAL_TLS must be true or false/],
    [['--temporal', address], { TEMPORAL_PROFILE: 'absent' }, /Profile 'absent' not found/],
    [['--temporal', address], { TEMPORAL_CODEC_ENDPOINT: 'localhost:8081' }, /must be an http or https URL/],
    [['--temporal', address], { REMAND_HEARTBEAT: '30' }, /must be a duration/],
    [['--temporal'], { TEMPORAL_CONFIG_FILE: 'empty.toml' }, /has no \[profile.NAME\] table/],
    [['--temporal'], { TEMPORAL_CONFIG_FILE: 'absent.toml' }, /--temporal needs an address/],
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
  const sdk = Object.keys(manifest.peerDependenciesMeta).filter((name) => name.startsWith('@temporalio/'));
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
