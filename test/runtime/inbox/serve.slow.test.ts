import { readFileSync, rmSync } from 'node:fs';
import { request } from 'node:http';
import { Webhook } from 'standardwebhooks';
import { expect, onTestFinished, test, vi } from 'vitest';
import { listen } from '../../../cli/serving/listen.js';
import { receiversOf, secretOf, sharedSecretWarning } from '../../../cli/serving/secret.js';
import { createInbox } from '../../../runtime/inbox/index.js';
import { createProject, eventually, Folder, launch } from '../../support/cli.js';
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

test('each receiver gets a secret of its own, which stays with it', async () => {
  const project = createProject('examples/ship-it');
  const [first, second] = [await startReceiver(), await startReceiver()];
  await project.remand('run', 'ship-it', '--input', '{"ticket":"T-1"}');
  const { output } = await serve(project, '--webhook', first.url, '--webhook', second.url);
  await eventually(() => expect([first.accepted.length, second.accepted.length]).toEqual([1, 1]));
  const files = [...output.stderr.matchAll(/the secret in (.*)/g)].map(([, file]) => file);
  expect(files[0]).toBe(project.path('.remand/runs.webhook-secret'));
  const [one, two] = files.map((file) => readFileSync(file, 'utf8').trim());
  const verify = (secret, { accepted: [{ body, headers }] }) => new Webhook(secret).verify(body, headers).type;
  expect([verify(one, first), verify(two, second)]).toEqual(['request.opened', 'request.opened']);
  expect(() => verify(one, second)).toThrow('No matching signature');

  expect((await project.remand('webhook-secret', second.url)).stdout).toBe(`${two}\n`);

  const db = project.path('.remand/runs.db');
  const later = await receiversOf([second.url, 'https://new.example.com/', first.url], { db });
  expect(later.map(({ secret }) => secret)).toEqual([two, expect.not.stringContaining(one), one]);
});

test('a secret from release 0.1 or from the environment still signs, and sharing one is reported', async () => {
  const folder = new Folder();
  const [one, two] = ['a', 'b'].map((letter) => `whsec_${letter.repeat(44)}`);
  const urls = ['https://a.example.com/', 'https://b.example.com/'];
  const store = { db: folder.path('runs.db') };
  const receivers = () => receiversOf(urls, store);
  folder.write('runs.webhook-secret', `${one}\n`);
  expect(await secretOf(urls[1], store)).toBe(one);
  expect((await receivers()).map(({ secret }) => secret)).toEqual([one, one]);
  expect(sharedSecretWarning(await receivers())).toContain(`delete ${folder.path('runs.webhook-secret')}`);
  rmSync(folder.path('runs.webhook-secret'));
  expect(sharedSecretWarning(await receivers())).toBeUndefined();

  onTestFinished(() => vi.unstubAllEnvs());
  vi.stubEnv('REMAND_WEBHOOK_SECRET', one);
  expect(sharedSecretWarning(await receivers())).toContain('list one for each --webhook');
  vi.stubEnv('REMAND_WEBHOOK_SECRET', `${one}, ${two}`);
  expect((await receivers()).map(({ secret }) => secret)).toEqual([one, two]);
  vi.stubEnv('REMAND_WEBHOOK_SECRET', `${one},${two},${one}`);
  await expect(receivers()).rejects.toThrow('has 3 secrets for 2 receivers');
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
