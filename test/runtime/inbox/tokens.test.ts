import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openTokens } from '../../../runtime/inbox/index.js';
import { Tokens } from '../../../runtime/inbox/tokens.js';
import { Folder } from '../../support/cli.js';
import { incident, mount, openEngine } from '../../support/inbox.js';

async function withTokens(options = {}) {
  const file = new Folder().path('inbox.db');
  const tokens = await openTokens(file);
  onTestFinished(() => tokens.close());
  const visitor = mount(openEngine(), { authenticate: tokens, ...options }).as(undefined);
  const signIn = async (token) => {
    const { headers } = await visitor.submit('/sign-in', { token });
    const cookie = headers.get('set-cookie')?.split(';')[0];
    return cookie && { cookie, key: headers.get('location').split('key=')[1] };
  };
  const status = async (path, { key, ...headers }) =>
    (await visitor.get(key ? `${path}?key=${key}` : path, { headers })).status;
  return { file, tokens, visitor, signIn, status };
}

test('a token is stored hashed, and revoking it elsewhere ends it and its sessions at once', async () => {
  const { file, tokens, visitor, signIn, status } = await withTokens();
  const { token, id } = await tokens.create({ name: 'dana', groups: ['ops'] });
  const authorization = `Bearer ${token}`;
  expect((await visitor.get('/api/me', { headers: { authorization } })).json).toEqual({
    name: 'dana',
    groups: ['ops'],
    admin: false,
    operator: false,
  });
  const session = await signIn(` ${token}\n`);
  expect(await status('/', session)).toBe(200);

  const other = await openTokens(file);
  expect(await other.revoke(id)).toMatchObject([{ name: 'dana' }]);
  await other.close();
  expect([await status('/api/me', { authorization }), await status('/', session), await signIn(token)]).toEqual([
    401,
    401,
    undefined,
  ]);
  await tokens.close();
  const stored = readFileSync(file, 'latin1');
  expect(stored).toContain('dana');
  for (const secret of [token, session.key, session.cookie.split('=')[1]]) expect(stored).not.toContain(secret);
});

test('an answer by a bearer token or by a session is logged as having come by token', async () => {
  const engine = openEngine();
  const { tokens, visitor, signIn } = await withTokens({ engine });
  const { requests } = await engine.start(incident, { about: 'disk' });
  const { id } = requests.find(({ label }) => label === 'notify');
  const authorization = `Bearer ${(await tokens.create({ name: 'dana' })).token}`;
  await visitor.post(`/api/requests/${id}/answer`, { approved: true }, { authorization });
  const { cookie, key } = await signIn((await tokens.create({ name: 'lee' })).token);
  await visitor.submit(`/requests/${id}/answer?key=${key}`, { decision: 'approve' }, { cookie });
  expect((await engine.request(id)).answers.map(({ via }) => via)).toEqual(['token', 'token']);
});

test('a session needs both its cookie and its key, is no token, and ends at sign-out', async () => {
  const { tokens, visitor, signIn, status } = await withTokens();
  const session = await signIn((await tokens.create({ name: 'dana' })).token);
  const other = await signIn((await tokens.create({ name: 'lee' })).token);
  const { cookie, key } = session;
  for (const half of [{ cookie }, { key }, { cookie, key: other.key }, { cookie: other.cookie, key }])
    expect(await status('/', half)).toBe(401);
  expect(await status('/api/me', session)).toBe(401);
  for (const secret of [cookie.split('=')[1], key]) {
    expect(await status('/api/me', { authorization: `Bearer ${secret}` })).toBe(401);
    expect(await signIn(secret)).toBeUndefined();
  }
  await visitor.get(`/sign-out?key=${key}`, { headers: { cookie } });
  await visitor.submit('/sign-out', {}, { cookie });
  expect(await status('/', session)).toBe(200);
  await visitor.submit(`/sign-out?key=${key}`, {}, { cookie });
  expect(await status('/', session)).toBe(401);
});

test('a link survives scanners, works once, and expires, as its session does', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());
  const { tokens, visitor, signIn, status } = await withTokens();
  const [code, late] = [await tokens.createLink({ name: 'sam' }), await tokens.createLink({ name: 'sam' })];
  for (const method of ['HEAD', 'GET', 'GET']) {
    const { status: found, headers } = await visitor.get(`/sign-in?code=${code}`, { method });
    expect([found, headers.get('set-cookie'), headers.get('referrer-policy')]).toEqual([200, null, 'strict-origin']);
  }
  expect(await status('/api/me', { authorization: `Bearer ${code}` })).toBe(401);
  expect(await Tokens.storeOf(tokens).needsLink()).toBe(true);
  const session = await signIn(code);
  expect([await signIn(code), await Tokens.storeOf(tokens).needsLink()]).toEqual([undefined, false]);
  vi.setSystemTime(Date.now() + 3600_000);
  expect([await signIn(late), await status('/', session)]).toEqual([undefined, 200]);
  vi.setSystemTime(Date.now() + 14 * 24 * 3600_000);
  expect([await status('/', session), await Tokens.storeOf(tokens).needsLink()]).toEqual([401, true]);
});

test('signing in returns to the page that was asked for, and never leaves the inbox', async () => {
  const { tokens, visitor } = await withTokens({ origin: 'https://ops.example.com' });
  const { token } = await tokens.create({ name: 'dana' });
  expect((await visitor.get('/runs/a%2Fb?key=stale&at=2')).text).toContain('name="next" value="/runs/a%2Fb?at=2"');
  const after = async (next) => (await visitor.submit('/sign-in', { token, next })).headers;
  expect((await after('/runs/a%2Fb?at=2')).get('location')).toMatch(/^\/runs\/a%2Fb\?at=2&key=\w+$/);
  for (const next of [
    '//other.example.com',
    '/\\other.example.com',
    'https://other.example.com',
    '/runs\nx',
    '/runs/..//other.example.com',
  ]) {
    expect((await after(next)).get('location')).toMatch(/^\/\?key=\w+$/);
  }
  expect((await after('/')).get('set-cookie')).toMatch(/^__Host-remand=\w+; .*HttpOnly; Secure; SameSite=Lax$/);
  expect((await visitor.submit('/sign-in', { token: 'x'.repeat(5_000_000) })).status).toBe(413);
});

test("revoking by name ends all of a person's tokens, and a group cannot hold one", async () => {
  const { tokens } = await withTokens();
  for (const name of ['Dana', 'dana', 'lee']) await tokens.create({ name });
  expect(await tokens.revoke('DANA ')).toHaveLength(2);
  expect((await tokens.list()).map(({ name }) => name)).toEqual(['lee']);
  await expect(tokens.create({ name: '@ops' })).rejects.toThrow('must name a person');
});

test('a program is given no check whose unawaited promise would let anyone in', async () => {
  const { tokens } = await withTokens();
  const methods = Object.getOwnPropertyNames(Object.getPrototypeOf(tokens));
  expect(methods).toEqual(['constructor', 'create', 'createLink', 'list', 'revoke', 'close']);
  expect(() => mount(openEngine(), { authenticate: Promise.resolve(tokens) })).toThrow('await openTokens');
});

test.each([undefined, '', 'mysql://app:hunter2@127.0.0.1/shop', { url: 'postgres://app:hunter2@127.0.0.1/shop' }])(
  'what names no database is refused without being repeated: %j',
  async (db) => {
    const refusal = { code: 'option-invalid', message: expect.not.stringContaining('hunter2') };
    await expect(openTokens(db)).rejects.toMatchObject(refusal);
  },
);
