import { expect, onTestFinished, test } from 'vitest';
import { listen } from '../../cli/serving/listen.js';
import { createInbox, openTokens } from '../../runtime/inbox/index.js';
import { openPage, signedIn, useChromium } from '../support/browser.js';
import { createProject } from '../support/cli.js';
import { openEngine, release, serve } from '../support/inbox.js';

useChromium();

/** A second server on this machine, which serves `content` and keeps the headers of all that it is sent. */
async function neighbour(content) {
  const received = [];
  const { url, close } = await listen('127.0.0.1', 0, () => async (request) => {
    received.push(Object.fromEntries(request.headers));
    return new Response(content, { headers: { 'content-type': 'text/html' } });
  });
  onTestFinished(close);
  return { port: url.port, received };
}

async function mounted(hostname) {
  const engine = openEngine();
  const { requests } = await engine.start(release, { version: '2.0.0' });
  const tokens = await openTokens(':memory:');
  const { url, close } = await listen('127.0.0.1', 0, ({ port }) =>
    createInbox({ engine, authenticate: tokens, basePath: '/in', origin: `http://${hostname}:${port}` }),
  );
  onTestFinished(() => close().then(() => tokens.close()));
  const base = `http://${hostname}:${url.port}/in`;
  const signInUrl = `${base}/sign-in?code=${await tokens.createLink({ name: 'dana' })}`;
  return { base, signInUrl, id: requests[0].id };
}

async function served() {
  const project = createProject('examples/ship-it');
  const { value } = await project.json('run', 'ship-it', '--input', '{"ticket":"T-1"}');
  const { url, signInUrl } = await serve(project);
  return { base: url, signInUrl, id: value.requests[0].id };
}

test.each([
  ['serve', served, true],
  ['a mount on loopback, without JavaScript', () => mounted('127.0.0.1'), false],
  ['a mount under a host name', () => mounted('inbox.test'), true],
])('a server on another port gets nothing that it can use: %s', async (_name, start, javaScriptEnabled) => {
  const { base, signInUrl, id } = await start();
  const page = await openPage({ javaScriptEnabled });
  await page.goto(signInUrl);
  await page.getByRole('button', { name: 'Sign in as' }).click();
  await page.getByRole('link', { name: 'Publish' }).click();
  const action = await page.locator('#answer').getAttribute('action');

  const { port, received } = await neighbour(
    `<form method="post" action="${base}/requests/${id}/answer"><input name="note" value="x"><button name="decision" value="refuse">Go</button></form>`,
  );
  const tab = await page.context().newPage();
  await tab.goto(Object.assign(new URL(`${base}/`), { port }).href);
  expect(await tab.evaluate(() => localStorage.length)).toBe(0);
  await tab.getByRole('button').click();
  await tab.getByText('sent from another site').waitFor();

  // It sends the test's inbox what it was sent, as a program could.
  const [{ cookie }] = received;
  expect(cookie).toContain('remand');
  const direct = base.replace('inbox.test', '127.0.0.1');
  const refusal = { method: 'POST', body: new URLSearchParams({ decision: 'refuse', note: 'x' }) };
  for (const [path, init] of [['/'], [`/requests/${id}/json`], ['/api/me'], [`/requests/${id}/answer`, refusal]]) {
    const response = await fetch(`${direct}${path}`, { ...init, headers: { cookie }, redirect: 'manual' });
    expect([path, response.status]).toEqual([path, 401]);
    expect(JSON.stringify(received) + (await response.text())).not.toContain(action.split('key=')[1]);
  }

  await page.getByLabel('Note').fill('Mine.');
  await page.getByRole('button', { name: 'Send back' }).click();
  await page.getByText('Refused by').waitFor();
});

test('a link from elsewhere, a reload and Back open signed in, and the address that one would share has no key', async () => {
  const engine = openEngine();
  const [{ id }] = (await engine.start(release, { version: '2.0.0' })).requests;
  const { page: first, base } = await signedIn(engine);
  const address = `${base}/requests/${id}`;
  const { port } = await neighbour(`<a href="${address}">Open</a>`);
  const page = await first.context().newPage();
  await first.close();
  await page.goto(`http://inbox.test:${port}/`);
  await page.getByRole('link').click();
  await page.getByLabel('Note').waitFor();
  expect(page.url()).toBe(address);
  await page.reload();
  await page.getByLabel('Note').fill('Half a thought');
  await page.getByRole('link', { name: 'Runs' }).click();
  await page.getByRole('heading', { name: 'Runs' }).waitFor();
  await page.goBack();
  await expect.poll(() => page.getByLabel('Note').inputValue(), { timeout: 60_000 }).toBe('Half a thought');

  await page.getByRole('button', { name: 'Sign out' }).click();
  await page.getByLabel('Your token').waitFor();
  await page.goto(address);
  await page.waitForURL(/key=/);
  await page.getByLabel('Your token').waitFor();
});

test('an answer typed before signing in again in another tab can still be sent', async () => {
  const engine = openEngine();
  const [{ id }] = (await engine.start(release, { version: '2.0.0' })).requests;
  const { page, base, tokens } = await signedIn(engine);
  await page.getByRole('link', { name: 'Publish' }).click();
  await page.getByLabel('Note').fill('Mine.');
  const tab = await page.context().newPage();
  await tab.goto(`${base}/sign-in?code=${await tokens.createLink({ name: 'dana' })}`);
  await tab.getByRole('button', { name: 'Sign in as' }).click();
  await tab.getByRole('heading', { name: 'Waiting for you' }).waitFor();
  for (const name of ['Send back', 'Back to my answer', 'Send back']) await page.getByRole('button', { name }).click();
  await page.getByText('Refused by dana.').waitFor();
  expect((await engine.request(id)).answers[0].note).toBe('Mine.');
});
