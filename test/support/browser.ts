import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import axe from 'axe-core';
import { type Browser, chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { listen } from '../../cli/serving/listen.js';
import { createInbox, openTokens } from '../../runtime/inbox/index.js';

export const SCREENS = { desktop: { width: 1200, height: 800 }, phone: { width: 360, height: 740 } };
let browser: Browser;

/** Starts Chromium for the tests of a file. */
export function useChromium() {
  beforeAll(async () => {
    const executablePath =
      process.env.CHROMIUM ?? execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim();
    // Nothing but the servers of these tests can be reached.
    browser = await chromium.launch({
      executablePath,
      args: ['--host-resolver-rules=MAP inbox.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
    });
  });
  afterAll(() => browser?.close());
}

export async function openPage(options = {}) {
  const context = await browser.newContext({ viewport: SCREENS.desktop, ...options });
  context.setDefaultTimeout(60_000);
  // Chromium may never finish closing a page that is in the middle of a navigation. Closing the browser then ends it.
  onTestFinished(() => Promise.race([context.close(), sleep(10_000, undefined, { ref: false })]));
  return context.newPage();
}

export async function signedIn(engine, options = {}, name = 'dana', rights = {}) {
  const tokens = await openTokens(':memory:');
  const { url, close } = await listen('127.0.0.1', 0, () =>
    createInbox({ engine, authenticate: tokens, basePath: '/in' }),
  );
  onTestFinished(() => close().then(() => tokens.close()));
  const page = await openPage(options);
  await page.goto(`${url}in`);
  await page.getByLabel('Your token').fill((await tokens.create({ name, admin: true, ...rights })).token);
  await page.keyboard.press('Enter');
  await page.getByRole('heading', { name: 'Waiting for you' }).waitFor();
  // Without JavaScript, only an address that has the key of the session opens signed in.
  const { search } = new URL(page.url());
  const visit = (path) => page.goto(`${url}in${path}${search}`);
  return { page, base: `${url}in`, tokens, visit };
}

/** Each screen once, and each with or without a script. Axe needs one, so `inspect` covers both screens where there is. */
export const SETTINGS = [
  ['a desktop', { viewport: SCREENS.desktop, javaScriptEnabled: true }],
  ['a phone without JavaScript', { viewport: SCREENS.phone, javaScriptEnabled: false }],
];

/** Presses Tab until the control has the focus, which shows that a keyboard reaches it, and then presses `key`. */
export async function tabTo(page, control, key) {
  const target = await control.elementHandle();
  for (let presses = 0; !(await target.evaluate((element) => element === document.activeElement)); presses++) {
    if (presses === 60) throw new Error(`${control} is more than 60 presses of Tab away`);
    await page.keyboard.press('Tab');
  }
  if (key) await page.keyboard.press(key);
}

/** Follows a link or presses a button by keyboard, and waits for the page that comes. */
export async function activate(page, control) {
  await tabTo(page, control);
  await Promise.all([page.waitForEvent('load'), page.keyboard.press('Enter')]);
}

/** What is on the screen, if SCREENSHOTS names a folder. */
export async function screenshot(page, name) {
  const path = process.env.SCREENSHOTS && join(process.env.SCREENSHOTS, `${name}-${page.viewportSize().width}.png`);
  if (path) await page.screenshot({ path });
}

/** Wide and light, then narrow and dark. With SCREENSHOTS set to a folder, it leaves the pictures there. */
export async function inspect(page, name) {
  await page.evaluate(axe.source);
  for (const [screen, colorScheme] of [
    ['phone', 'dark'],
    ['desktop', 'light'],
  ]) {
    await page.setViewportSize(SCREENS[screen]);
    await page.emulateMedia({ colorScheme });
    if (process.env.SCREENSHOTS)
      await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${screen}.png`), fullPage: true });
    const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ['violations'] }));
    expect
      .soft(
        violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
        `${name}, ${screen}`,
      )
      .toEqual([]);
    expect
      .soft(await page.evaluate(() => document.documentElement.scrollWidth), `${name}, ${screen}`)
      .toBe(SCREENS[screen].width);
  }
}
