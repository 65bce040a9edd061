import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { createServer } from 'node:https';
import { expect, onTestFinished, test } from 'vitest';
import { listen } from '../../cli/serving/listen.js';
import { createInbox, openTokens } from '../../runtime/inbox/index.js';
import { activate, inspect, openPage, SETTINGS, tabTo, useChromium } from '../support/browser.js';
import { eventually, Folder } from '../support/cli.js';
import { reviewed } from '../support/flows.js';
import { openEngine } from '../support/inbox.js';

useChromium();

/** An inbox that speaks plain HTTP, behind a proxy on loopback that has a certificate made for this test. */
async function behindProxy(engine, around = (inbox) => inbox) {
  const folder = new Folder();
  const [key, cert] = [folder.path('key.pem'), folder.path('cert.pem')];
  const words = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1 -subj /CN=inbox.test';
  execFileSync('openssl', [...words.split(' '), '-keyout', key, '-out', cert], { stdio: 'ignore' });
  const proxy = createServer({ key: readFileSync(key), cert: readFileSync(cert) });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const origin = `https://inbox.test:${proxy.address().port}`;
  const tokens = await openTokens(':memory:');
  const inbox = around(createInbox({ engine, authenticate: tokens, basePath: '/in', origin }));
  const { url, close } = await listen('127.0.0.1', 0, () => inbox);
  proxy.on('request', (incoming, outgoing) => {
    const { method, headers, url: path } = incoming;
    const onward = request(url, { method, headers, path, agent: false }, (reply) =>
      reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers)),
    );
    incoming.pipe(onward).on('error', () => outgoing.destroy());
  });
  onTestFinished(async () => {
    proxy.close().closeAllConnections();
    await close();
    await tokens.close();
  });
  return { tokens, link: `${origin}/in/sign-in?code=${await tokens.createLink({ name: 'dana' })}` };
}

test.each(SETTINGS)('on %s, behind HTTPS and by keyboard: sign in, say no, then yes', async (_name, options) => {
  const writing = reviewed();
  const engine = openEngine([writing]);
  await engine.start(writing, undefined, { id: 'r' });
  const page = await openPage({ ...options, ignoreHTTPSErrors: true });
  await page.goto((await behindProxy(engine)).link);
  await activate(page, page.getByRole('button', { name: 'Sign in as' }));
  expect(await page.context().cookies()).toMatchObject([{ name: expect.stringMatching(/^__Secure-/), secure: true }]);
  await activate(page, page.getByRole('link', { name: 'Good?' }));
  await tabTo(page, page.getByLabel('Note'));
  await page.keyboard.type('Shorter.');
  await activate(page, page.getByRole('button', { name: 'Send back' }));
  await eventually(async () => expect((await engine.get('r')).requests).toMatchObject([{ round: 2 }]));
  await activate(page, page.getByRole('link', { name: 'Inbox' }));
  await activate(page, page.getByRole('link', { name: 'Good?' }));
  await activate(page, page.getByRole('button', { name: 'Approve' }));
  await eventually(async () => expect((await engine.get('r')).status).toBe('passed'));
  expect(writing.calls('write')[1].findings).toMatchObject([{ by: 'dana', note: 'Shorter.' }]);
});

test.each(SETTINGS)('on %s, a double click signs in, and a used link says the way back', async (_name, options) => {
  // The first click is taken, and its reply is held back until the second has come.
  const [first, second] = [{}, {}];
  for (const click of [first, second]) click.taken = new Promise((resolve) => Object.assign(click, { resolve }));
  const clicks = [first, second];
  const { link, tokens } = await behindProxy(openEngine(), (inbox) => async (incoming) => {
    const response = await inbox(incoming);
    if (incoming.method !== 'POST') return response;
    clicks.shift()?.resolve();
    await second.taken;
    return response;
  });
  const [page, other] = [
    await openPage({ ...options, ignoreHTTPSErrors: true }),
    await openPage({ ...options, ignoreHTTPSErrors: true }),
  ];
  for (const each of [other, page]) await each.goto(link);
  const { x, y } = await page.getByRole('button').boundingBox();
  await page.mouse.click(x + 20, y + 10);
  await first.taken;
  await page.mouse.click(x + 20, y + 10, { clickCount: 2 });
  await page.getByRole('heading', { name: 'Waiting for you' }).waitFor();

  await activate(other, other.getByRole('button'));
  expect(await other.getByRole('alert').innerText()).toContain('remand token create NAME --admin');
  if (options.javaScriptEnabled) await inspect(other, 'used-link');
  await other.getByLabel('Your token').fill((await tokens.create({ name: 'dana' })).token);
  await other.keyboard.press('Enter');
  await other.getByRole('heading', { name: 'Waiting for you' }).waitFor();
});
