import { Hono } from 'hono';
import { expect, onTestFinished, test } from 'vitest';
import { createInbox, openTokens } from '../../../runtime/inbox/index.js';
import { openEngine, release } from '../../support/inbox.js';

/** Follows links, forms and redirects as a browser does, from the address that it is at. */
function browse(app, start: string) {
  const tab = {
    url: new URL(start, 'http://localhost'),
    cookie: '',
    text: '',
    async go(address, init = {}) {
      tab.url = new URL(address.replaceAll('&amp;', '&'), tab.url);
      const response = await app.request(tab.url.href, {
        ...init,
        headers: { accept: 'text/html', cookie: tab.cookie },
      });
      tab.cookie = response.headers.get('set-cookie')?.split(';')[0] ?? tab.cookie;
      if (response.status === 303) return tab.go(response.headers.get('location'));
      tab.text = await response.text();
      return response.status;
    },
    click: (words) => tab.go(new RegExp(`href="([^"]*)"[^>]*>(<bdi>)?${words}`).exec(tab.text)[1]),
    submit: (ending, fields) =>
      tab.go(new RegExp(`action="([^"]*${ending}[^"]*)"`).exec(tab.text)[1], {
        method: 'POST',
        body: new URLSearchParams(fields),
      }),
  };
  return tab;
}

test.each([
  ['/ops/approvals', '/ops/approvals', 'takes off'],
  ['/ops/approvals', '/ops/approvals/', 'takes off'],
  ['/ops/approvals', '/ops/approvals/runs', 'takes off'],
  ['/ops/approvals', '/ops/approvals', 'leaves on'],
  ['/api/inbox', '/api/inbox/', 'leaves on'],
  ['/', '/', 'takes off'],
])('with no basePath, mounted at %s and opened at %s, where the router %s the path', async (mount, start, mode) => {
  const engine = openEngine();
  const id = 'a/b?c&d%2F';
  const { requests } = await engine.start(release, { version: '1' }, { id });
  const tokens = await openTokens(':memory:');
  onTestFinished(() => tokens.close());
  const { token } = await tokens.create({ name: 'dana' });
  const inbox = createInbox({ engine, authenticate: tokens, drive: false });
  const app = new Hono().mount(mount, inbox, mode === 'leaves on' ? { replaceRequest: false } : {});

  const tab = browse(app, start);
  expect(await tab.go(start)).toBe(401);
  expect(await tab.submit('/sign-in', { token })).toBe(200);
  for (const words of ['Runs', 'a/b', 'Previous', 'Inbox', 'For anyone', 'Publish these']) {
    expect([words, await tab.click(words)]).toEqual([words, 200]);
    if (words === 'Previous') expect(tab.text).toContain('class="ahead"');
  }
  await tab.submit('/answer', { decision: 'refuse', note: 'again' });
  expect(tab.text).toContain('Refused by');

  const call = (path) =>
    app.request(`${mount.replace(/\/$/, '')}${path}`, { headers: { authorization: `Bearer ${token}` } });
  expect(await (await call(`/api/requests/${requests[0].id}`)).json()).toMatchObject({ runId: id, state: 'answered' });
  expect(await (await call('/api/request')).json()).toMatchObject({ error: { code: 'not-found' } });
});

test('with no origin, any name is served as long as a page of that name could not pass for someone', async () => {
  const engine = openEngine();
  const status = async (authenticate, headers, options = {}) => {
    const inbox = createInbox({ engine, authenticate, ...options });
    return (await inbox(new Request('https://app.example.com/inbox/api/requests', { headers }))).status;
  };
  const by = (header) => (request) => (request.headers.get(header) === 'secret' ? { name: 'dana' } : null);
  expect(await status(by('cookie'), { cookie: 'secret' })).toBe(200);
  expect(await status(by('authorization'), { authorization: 'secret' })).toBe(200);
  expect(await status(by('cookie'), {})).toBe(401);

  expect(await status(() => ({ name: 'dana' }), { cookie: 'secret' })).toBe(403);
  expect(await status(by('x-user'), { 'x-user': 'secret', cookie: 'any' })).toBe(403);
  expect(await status(by('cookie'), { cookie: 'secret', host: 'other.example.com' })).toBe(403);
  expect(await status(by('cookie'), { cookie: 'secret' }, { origin: 'https://ops.example.com' })).toBe(403);
});
