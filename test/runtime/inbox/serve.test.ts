import { request } from 'node:http';
import { Webhook } from 'standardwebhooks';
import { expect, onTestFinished, test } from 'vitest';
import { listen } from '../../../cli/serving/listen.js';
import { createInbox } from '../../../runtime/inbox/index.js';
import { createProject, eventually, launch } from '../../support/cli.js';
import { openEngine, release, serve, startReceiver } from '../../support/inbox.js';

test('serve and token, as processes: answers, refusals, and webhooks across a kill', async () => {
  const project = createProject('examples/ship-it');
  const receiver = await startReceiver();
  receiver.down();
  const first = await serve(project, '--webhook', receiver.url);
  expect(first.signInUrl).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/sign-in\?code=/);
  const [{ value: made }, { value: run }] = await Promise.all([
    project.json('token', 'create', 'dana', '--group', 'ops'),
    project.json('run', 'ship-it', '--id', 'r', '--input', '{"ticket":"T-1"}'),
  ]);
  const headers = { authorization: `Bearer ${made.token}` };
  const answer = (url, id, body) =>
    fetch(`${url}/api/requests/${id}/answer`, { method: 'POST', headers, body: JSON.stringify(body) });
  const waiting = async (url) => (await (await fetch(`${url}/api/requests`, { headers })).json()).requests;
  const statusWith = (more, method) =>
    new Promise((resolve, reject) => {
      const sent = request(
        `${first.url}/api/requests`,
        { method, agent: false, headers: { ...headers, ...more } },
        (response) => {
          resolve(response.statusCode);
          sent.destroy();
        },
      );
      sent.on('error', reject).flushHeaders();
    });
  expect(await statusWith({ host: 'other.example.com' }, 'GET')).toBe(403);
  expect(await statusWith({ 'content-length': 10 ** 9 }, 'POST')).toBe(413);
  expect((await answer(first.url, run.requests[0].id, { approved: false, note: 'add a header' })).status).toBe(200);
  await eventually(async () => expect(await waiting(first.url)).toMatchObject([{ round: 2 }]));
  const [{ id }] = await waiting(first.url);
  first.child.kill('SIGKILL');
  await first.ended;

  await project.remand('approve', id);
  await receiver.up();
  const second = await serve(project, '--webhook', receiver.url);
  expect(second.signInUrl).toBeUndefined();
  const round = ['request.opened', 'request.closed'];
  await eventually(() => expect(receiver.told('r')).toEqual([...round, ...round, 'run.ended']));
  const secret = project.read('.remand/runs.webhook-secret');
  for (const { body, headers: signed } of receiver.accepted) new Webhook(secret).verify(body, signed);

  expect((await project.remand('token', 'list')).stdout).toMatch(new RegExp(`${made.id} +dana +ops`));
  expect((await project.remand('token', 'revoke', made.id)).code).toBe(0);
  expect((await fetch(`${second.url}/api/requests`, { headers })).status).toBe(401);
  second.child.kill('SIGTERM');
  const { code, stdout, stderr } = await second.ended;
  expect(code).toBe(0);
  for (const hidden of [made.token, secret.trim(), 'password'])
    expect(first.output.stderr + stdout + stderr).not.toContain(hidden);
});

test('a body of unknown length, as a proxy or a stream sends it, is read and is held to the limit', async () => {
  const engine = openEngine();
  const [{ id }] = (await engine.start(release, { version: '1' })).requests;
  const inbox = createInbox({ engine, authenticate: () => ({ name: 'dana' }), drive: false });
  const { url, close } = await listen('127.0.0.1', 0, () => inbox);
  onTestFinished(close);
  const stream = async (call, text) => {
    const init = { method: 'POST', body: new Blob([text]).stream(), duplex: 'half' };
    return (await fetch(`${url}api/requests/${id}/${call}`, init)).status;
  };
  expect(await stream('answer', '{"approved":false,"note":"in chunks"}')).toBe(200);
  expect((await engine.request(id)).answers).toMatchObject([{ note: 'in chunks' }]);
  expect(await stream('claim', '')).toBe(409);
  expect(await stream('answer', ' '.repeat(20 * 2 ** 20 + 1))).toBe(413);
});

test('a port in use and a bad address are one sentence each', async () => {
  const project = createProject('examples/ship-it');
  const { port } = new URL((await startReceiver()).url);
  const [taken, bad] = await Promise.all([
    project.remand('serve', '--port', port),
    project.remand('serve', '--webhook', 'hooks/x'),
  ]);
  expect(taken).toMatchObject({
    code: 1,
    stderr: `error: cannot listen on port ${port} of 127.0.0.1: it is in use, so choose another with --port\n`,
  });
  expect(bad).toMatchObject({
    code: 2,
    stderr: 'error: --webhook: expected an address that starts with http:// or https://\n',
  });
});

test('importing remand/inbox does not load SQLite, and opening tokens does', async () => {
  const script = `
    const isLoaded = () => process.report.getReport().sharedObjects.some((path) => /photostructure/.test(path));
    const { openTokens } = await import('remand/inbox');
    const before = isLoaded();
    await openTokens(':memory:');
    console.log(before, isLoaded());`;
  const { stdout } = await launch(process.execPath, ['--input-type=module', '-e', script], createProject().root).ended;
  expect(stdout).toBe('false true\n');
});
