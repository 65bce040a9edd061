import { expect, test } from 'vitest';
import { z } from 'zod';
import { approval, workflow } from '../../compiler/dsl/index.js';
import { inspect, openPage, signedIn, useChromium } from '../support/browser.js';
import { build } from '../support/build.js';
import { createProject, eventually, Folder } from '../support/cli.js';
import { incident, openEngine, release, serve } from '../support/inbox.js';
import { paying, runTwice, ticket } from '../support/problems.js';

const HOSTILE = '</textarea></title><img src=x onerror=alert(1)><script>alert(1)</script>"\'&amp;';

useChromium();

test('without JavaScript: sign in, refuse, see round 2 and its diff, approve with a form, see the run pass', async () => {
  const engine = openEngine();
  await engine.start(release, { version: '2.0.0' }, { id: 'v2.0.0', by: 'sam' });
  const { page, visit } = await signedIn(engine, { javaScriptEnabled: false });
  await page.getByRole('link', { name: 'Publish these release notes?' }).click();
  await page.getByRole('button', { name: 'Send back' }).click();
  expect(await page.getByRole('alert').innerText()).toContain('a no needs a note');
  await page.keyboard.type('Dropping Node 18 is a breaking change.\nSay so.');
  await page.getByRole('button', { name: 'Send back' }).click();
  await page.getByText('Refused by dana.').waitFor();

  await eventually(async () => expect((await engine.get('v2.0.0')).status).toBe('paused'));
  await page.getByRole('link', { name: 'Inbox' }).click();
  await page.getByRole('link', { name: 'Publish these release notes?' }).click();
  expect(await page.locator('.title .badge').allInnerTexts()).toEqual(['Approval', 'Round 2']);
  expect(await page.locator('blockquote').innerText()).toBe('Dropping Node 18 is a breaking change.\nSay so.');
  expect(await page.locator('del').allInnerTexts()).toEqual(['  Node 18 is no longer tested.']);
  expect(await page.locator('ins').count()).toBe(2);

  await page.getByLabel('beta').check();
  await page.getByLabel('Rollout percent').fill('10');
  await page.keyboard.press('Enter');
  await page.getByLabel('Rollout percent').fill('250');
  await page.getByRole('button', { name: 'Approve' }).click();
  expect(await page.locator('.problem').innerText()).toContain('100');
  await page.getByLabel('Rollout percent').fill('25');
  await page.getByRole('button', { name: 'Approve' }).click();
  await page.getByText('Approved by dana.').waitFor();
  await eventually(async () => expect((await engine.get('v2.0.0')).status).toBe('passed'));
  expect((await engine.get('v2.0.0')).outputs.approve.form).toEqual({ channel: 'beta', rolloutPercent: 25 });

  await page.getByRole('link', { name: 'Follow the run' }).click();
  expect(await page.locator('.title .badge').innerText()).toBe('Passed');
  expect(await page.locator('.node.status-passed').count()).toBe(5);
  await page.getByRole('link', { name: 'dana says no at approve' }).click();
  expect(await page.locator('.node.status-refused title').textContent()).toBe('approve');
  await page.getByRole('link', { name: 'Next' }).click();
  await page.locator('.stepper').getByText('back to draft').waitFor();
  expect(await page.locator('.node.status-pending').count()).toBe(4);
  await page.keyboard.press('Enter');
  await page.locator('.node.status-running').waitFor();

  await page.getByRole('button', { name: 'Sign out' }).click();
  expect((await visit('/')).status()).toBe(401);
});

test('every page passes axe, fits a phone, and breaks no rule of its own policy', async () => {
  const engine = openEngine();
  const first = await engine.start(release, { version: '2.0.0' }, { id: 'v2.0.0', by: 'sam' });
  await engine.answer(first.requests[0].id, {
    by: 'dana',
    approved: false,
    note: 'Dropping Node 18 is a breaking change. Say so.',
  });
  const second = await engine.resume(first.id);
  const about = {
    service: 'checkout',
    errorRate: 0.034,
    trace: 'f'.repeat(300),
    odd: [null, '', false, [], { deep: { deeper: { deepest: [1, 2] } } }, 'safe\u202egnp.exe', 'שלום עולם'],
    log: '\n12:01 upstream timed out\n12:02 \u001b[31mpool exhausted',
  };
  const { requests } = await engine.start(incident, { about }, { by: 'sam' });
  await engine.answer(requests.find(({ kind }) => kind === 'approval').id, {
    by: 'lee',
    approved: true,
    note: 'Keep it short.',
  });
  const { page, base } = await signedIn(engine);
  const complaints = [];
  page.on('console', (message) => /Content.Security.Policy/.test(message.text()) && complaints.push(message.text()));
  expect(requests.map(({ kind }) => kind).sort()).toEqual(['approval', 'budget', 'hold', 'suspend']);
  const paths = {
    inbox: '/',
    round: `/requests/${second.requests[0].id}`,
    closed: `/requests/${first.requests[0].id}`,
    ...Object.fromEntries(requests.map(({ kind, id }) => [kind, `/requests/${id}`])),
    runs: '/runs',
    run: '/runs/v2.0.0?at=15',
    branches: `/runs/${requests[0].runId}`,
    missing: '/runs/none',
    'sign-in': '/sign-in',
  };
  for (const [name, path] of Object.entries(paths)) {
    await page.goto(`${base}${path}`);
    await inspect(page, name);
  }
  expect(complaints).toEqual([]);
});

test('the pages of runs that need attention pass axe and fit a phone', async () => {
  const db = new Folder().path('runs.db');
  const twice = runTwice('R-1');
  const down = new Error('fetch failed', { cause: new Error('connect ETIMEDOUT') });
  const flows = {
    doubt: paying(() => Promise.reject(down)),
    returned: paying(() => ({ id: 'R-7', total: 120 })),
    twice: twice.flow,
  };
  for (const [id, flow] of Object.entries(flows)) {
    const own = openEngine([flow], db);
    await own.start(flow, { text: '' }, { id, by: 'sam' });
    if (flow === twice.flow) await twice.finish(own, id);
  }
  const { requests } = await openEngine([], db).start(ticket({ title: z.string() }), { title: '' }, { id: 'unfit' });
  const { page, base } = await signedIn(openEngine([ticket({ title: z.string().min(3) })], db));
  const pages = {
    marks: ['/runs', 'A step ran twice'],
    doubt: ['/runs/doubt', 'connect ETIMEDOUT'],
    returned: ['/runs/returned', 'It returned'],
    twice: ['/runs/twice', 'Warning: pay ran twice'],
    unfit: [`/requests/${requests[0].id}`, 'The run is stopped'],
  };
  for (const [name, [path, words]] of Object.entries(pages)) {
    await page.goto(`${base}${path}`);
    await page.getByText(words).first().waitFor();
    await inspect(page, name);
  }
});

test('markup stays text everywhere, and an answer that lost says what won and keeps the note', async () => {
  const form = z.object({
    [HOSTILE]: z.enum([HOSTILE, 'plain']).describe(HOSTILE),
    window: z.object({ day: z.iso.date(), hours: z.number().default(2) }).optional(),
    regions: z.array(z.enum(['eu', 'us'])),
    notify: z.boolean().default(true),
    hosts: z.array(z.string()).optional(),
  });
  const gate = approval('gate', { question: HOSTILE, final: true, form });
  const hostile = build(workflow('hostile', { input: z.record(z.string(), z.string()), steps: [gate] }), {});
  const engine = openEngine([hostile]);
  const run = await engine.start(hostile, { [HOSTILE]: HOSTILE }, { id: HOSTILE, by: HOSTILE });
  const { page } = await signedIn(engine, {}, HOSTILE);
  const expectText = async () => {
    expect(await page.locator('img, body script').count()).toBe(0);
    expect(await page.locator('main').innerText()).toContain(HOSTILE);
  };
  await expectText();
  await page.getByRole('link', { name: HOSTILE }).click();
  await expectText();
  await inspect(page, 'form');

  await page.getByLabel('Note').fill(`Mine: ${HOSTILE}`);
  await engine.answer(run.requests[0].id, { by: 'lee', approved: false, note: HOSTILE });
  await page.getByRole('button', { name: 'Refuse' }).click();
  expect(await page.getByRole('alert').innerText()).toContain('lee said no first.');
  expect(await page.getByRole('alert').locator('blockquote').innerText()).toBe(`Mine: ${HOSTILE}`);
  await expectText();
  await inspect(page, 'lost');

  await page.getByRole('link', { name: 'Follow the run' }).click();
  await expectText();
  expect(await page.locator('.graph svg').textContent()).toContain('<img');
});

test('an answer sent after the session has ended survives signing in, and a mistyped token', async () => {
  const engine = openEngine();
  const [{ id }] = (await engine.start(release, { version: '2.0.0' })).requests;
  const { page, base, tokens } = await signedIn(engine);
  const note = 'Say "breaking" & why.\n100% of users ask.';
  await page.goto(`${base}/requests/${id}`);
  await page.getByLabel('Note').fill(note);
  await page.getByLabel('beta').check();
  await tokens.revoke('dana');
  await page.getByRole('button', { name: 'Send back' }).click();
  await page.getByText('Your answer was not sent.').waitFor();
  await inspect(page, 'unsent');
  for (const token of ['mistyped', (await tokens.create({ name: 'dana' })).token]) {
    await page.getByLabel('Your token').fill(token);
    await Promise.all([page.waitForEvent('load'), page.keyboard.press('Enter')]);
  }
  expect(await page.getByLabel('Note').inputValue()).toBe(note);
  expect(await page.getByLabel('beta').isChecked()).toBe(true);
  expect((await engine.request(id)).state).toBe('pending');
  await page.getByRole('button', { name: 'Send back' }).click();
  await page.getByText('Refused by dana.').waitFor();
  expect((await engine.request(id)).answers[0].note).toBe(note);
});

test('the link that the first serve prints signs in, and its worker finishes what is approved', async () => {
  const project = createProject('examples/ship-it');
  await project.remand('run', 'ship-it', '--input', '{"ticket":"T-1"}');
  const { signInUrl } = await serve(project);
  const page = await openPage();
  const referrers = [];
  page.on('request', (request) => referrers.push(request.headers().referer ?? ''));
  await page.goto(signInUrl);
  await page.getByRole('button', { name: 'Sign in as' }).click();
  await page.getByRole('link', { name: 'Publish this report?' }).click();
  await Promise.all([page.waitForEvent('load'), page.getByRole('button', { name: 'Approve' }).click()]);
  await eventually(() => expect(project.has('out/T-1.csv')).toBe(true));
  expect(referrers.join()).not.toContain('code=');
});
