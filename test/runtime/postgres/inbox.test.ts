import { Webhook } from 'standardwebhooks';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { openTokens, sendWebhooks } from '../../../runtime/inbox/index.js';
import { Tokens } from '../../../runtime/inbox/tokens.js';
import { openInboxDatabase } from '../../../runtime/stores/inbox/open.js';
import { deliver } from '../../../runtime/webhooks/deliver.js';
import { Outbox } from '../../../runtime/webhooks/outbox.js';
import { eventually } from '../../support/cli.js';
import { mount, openEngine, release, startReceiver } from '../../support/inbox.js';
import { freshName, freshUrl, openDatabase, openPool, urls } from './server.js';

const secret = `whsec_${Buffer.from('a secret made up for these tests').toString('base64')}`;

async function closing(opening) {
  const opened = await opening;
  onTestFinished(() => opened.close());
  return opened;
}

async function openServer(db) {
  const tokens = await closing(openTokens(db));
  const visitor = mount(openEngine(), { authenticate: tokens }).as(undefined);
  const status = async (token) =>
    (await visitor.get('/api/me', { headers: { authorization: `Bearer ${token}` } })).status;
  return { tokens, store: Tokens.storeOf(tokens), status };
}

/** Two processes' views of one outbox, which has the messages `<run>1` and `<run>2` for each run. */
async function queued(url, runIds) {
  const open = async () => new Outbox(await closing(openInboxDatabase(url)), 'receiver');
  const outboxes = await Promise.all([open(), open()]);
  await Promise.all(outboxes.map((outbox) => outbox.begin('0', 0, runIds)));
  for (const progress of await outboxes[0].unread(100)) {
    const messages = [1, 2].map((number) => ({ id: `${progress.run}${number}`, body: '{}' }));
    await Promise.all(outboxes.map((outbox) => outbox.enqueue(progress, { seq: 2, at: 'then' }, messages)));
  }
  return outboxes;
}

describe.each(Object.keys(urls))('%s', (route) => {
  test('a token and its sessions work on every server, until one of them revokes it', async () => {
    const url = freshUrl(urls[route]);
    const [one, two] = await Promise.all([openServer(url), openServer(url)]);
    const { token, ...made } = await one.tokens.create({ name: 'Zoë', groups: ['ops'], admin: true, operator: true });
    expect(made.operator).toBe(true);
    for (const name of ['b', 'a']) await one.tokens.create({ name });
    expect(await two.tokens.list()).toEqual([made, ...['b', 'a'].map((name) => expect.objectContaining({ name }))]);
    const [session, ended] = [await two.store.signIn(token), await two.store.signIn(token)];
    await one.store.signOut(ended);
    expect(await two.store.identifySession(ended)).toBeUndefined();
    expect([await two.status(token), await one.store.identifySession(session)]).toEqual([200, made]);
    expect(await one.tokens.revoke('no\0body')).toEqual([]);
    await one.tokens.revoke('zoë');
    expect([await two.status(token), await two.store.identifySession(session)]).toEqual([401, undefined]);
  });

  test('a link that is used on several servers at once signs one browser in', async () => {
    const url = freshUrl(urls[route]);
    const servers = await Promise.all([1, 2, 3, 4].map(() => openServer(url)));
    const code = await servers[0].tokens.createLink({ name: 'sam' });
    expect(await servers[1].store.needsLink()).toBe(true);
    const sessions = await Promise.all(servers.map(({ store }) => store.signIn(code)));
    expect([sessions.filter(Boolean).length, await servers[1].store.needsLink()]).toEqual([1, false]);
  });

  test('two senders collect each message once, and deliver those of a run in order', async () => {
    const [db, engine, receiver] = [freshUrl(urls[route]), openEngine(), await startReceiver()];
    const errors = [];
    const options = { engine, db, secret, url: receiver.url, inboxUrl: 'http://localhost/' };
    const senders = await Promise.all([1, 2].map(() => sendWebhooks({ ...options, onError: (e) => errors.push(e) })));
    for (const { stop } of senders) onTestFinished(stop);
    const ids = Array.from({ length: 110 }, (_, index) => `run ${index}`);
    await Promise.all(ids.map((id) => engine.start(release, { version: '1' }, { id }).then(() => engine.cancel(id))));
    for (const id of ids)
      await eventually(() => expect(receiver.told(id)).toEqual(['request.opened', 'request.closed', 'run.ended']));
    expect([receiver.attempts.length, errors]).toEqual([330, []]);
  });
});

test('a revocation that nobody awaits counts at once, and outlasts a close', async () => {
  const url = freshUrl();
  const { tokens, status } = await openServer(url);
  const [{ token }] = [await tokens.create({ name: 'ana' }), await tokens.create({ name: 'ben' })];
  void tokens.revoke('ana');
  expect(await status(token)).toBe(401);
  void tokens.revoke('ben');
  await tokens.close();
  expect(await (await openServer(url)).tokens.list()).toEqual([]);
});

test("the application's pool is used, even one of a single connection, and is left open", async () => {
  const [schema, pool] = [freshName(), openPool({ max: 1 })];
  const { tokens, status } = await openServer({ pool, schema });
  const made = await Promise.all(['a', 'b', 'c'].map((name) => tokens.create({ name })));
  expect(await Promise.all(made.map(({ token }) => status(token)))).toEqual([200, 200, 200]);
  await tokens.close();
  const { rows } = await pool.query(`SELECT * FROM ${schema}.tokens`);
  expect(rows).toHaveLength(3);
  expect(JSON.stringify(rows)).not.toContain('rmd_');

  const bare = await closing(openTokens(openPool({ connectionString: urls.direct })));
  expect(await bare.revoke(freshName())).toEqual([]);
});

test("a machine whose clock is wrong neither revives a link nor takes another's message", async () => {
  const url = freshUrl();
  const { tokens, store } = await openServer(url);
  const [live, expired] = [await tokens.createLink({ name: 'live' }), await tokens.createLink({ name: 'expired' })];
  await openDatabase(url).query("UPDATE store.tokens SET expires = expires - 3600000 WHERE name = 'expired'");
  const [one, two] = await queued(url, ['a']);
  expect(await one.take(3600_000)).toMatchObject({ id: 'a1' });
  onTestFinished(() => vi.useRealTimers());
  for (const now of ['2000-01-01', '2100-01-01']) {
    vi.useFakeTimers({ toFake: ['Date'], now: new Date(now) });
    expect([await store.linkHolder(live), await store.linkHolder(expired)]).toEqual(['live', undefined]);
    expect(await two.take(1000)).toBeUndefined();
  }
});

test('a sender that stalled and was taken over does not free the message for a third', async () => {
  const [one, two] = await queued(freshUrl(), ['a']);
  const stalled = await one.take(0);
  const current = await two.take(3600_000);
  expect([stalled.id, current.id]).toEqual(['a1', 'a1']);
  await one.sendLater(stalled, 0);
  expect(await one.take(1000)).toBeUndefined();
  await two.delivered(current);
  expect(await one.take(1000)).toMatchObject({ id: 'a2' });
});

test.each([
  [410, {}, true],
  [429, { 'retry-after': '3600' }, false],
])('a %i to one server stops the other', async (status, headers, endsAtRestart) => {
  const [[one, two], receiver] = [await queued(freshUrl(), ['a', 'b']), await startReceiver()];
  receiver.mood = () => [status, headers];
  const { signal } = new AbortController();
  const destination = { url: new URL(receiver.url), signer: new Webhook(secret), timeoutMs: 60_000, signal };
  await expect(deliver({ ...destination, outbox: one })).rejects.toThrow(`answered ${status}`);
  expect([await two.take(1000), (await two.position()).isGone]).toEqual([undefined, endsAtRestart]);
  await two.retryNow();
  expect((await two.take(1000)) !== undefined).toBe(endsAtRestart);
});
