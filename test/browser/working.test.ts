import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { artifact, check, each, step } from '../../compiler/dsl/index.js';
import { agentFlow } from '../support/agents.js';
import { activate, inspect, SETTINGS, screenshot, signedIn, tabTo, useChromium } from '../support/browser.js';
import { eventually, Folder } from '../support/cli.js';
import { ask, flow, reviewed, text, throwing } from '../support/flows.js';
import { openEngine, release } from '../support/inbox.js';

// All people and figures here are made up.

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
const claim = z.object({ id: z.string(), who: z.string(), what: z.string(), amount: z.number() });
const CLAIMS = [
  { id: 'E-101', who: 'Ana', what: 'Train to Leeds', amount: 84.5 },
  { id: 'E-102', who: 'Ben', what: 'Conference hotel, three nights', amount: 612 },
  { id: 'E-103', who: 'Cy', what: 'Team lunch', amount: 140 },
];
const reimburse = () => ask('ok', { question: 'Reimburse this?', final: 'decline', timeout: '2d' });

useChromium();

const link = (page, name) => page.getByRole('link', { name });
const button = (page, name) => page.getByRole('button', { name });
const look = (page, { javaScriptEnabled }, name) => (javaScriptEnabled ? inspect : screenshot)(page, name);

test.for(SETTINGS)(
  'on %s: read the files of a request, edit its prefill, and see what came of it',
  async ([, options]) => {
    const folder = new Folder();
    writeFileSync(folder.path('payout.csv'), 'name,amount\nAna,84.50\nBen,612.00\n');
    writeFileSync(folder.path('chart.png'), Buffer.from(PNG, 'base64'));
    const form = { form: z.object({ message: z.string() }), prefill: { message: 'prepare.message' } };
    const payout = flow(
      [
        step('prepare', { output: z.object({ message: z.string(), table: artifact(), chart: artifact() }) }),
        check('totals', { final: true }),
        ask('sign', { question: 'Send this payout?', ...form }),
        step('archive', { needs: [] }),
      ],
      {
        prepare: async (context) => ({
          message: 'Your expenses are paid',
          table: await context.artifact(folder.path('payout.csv')),
          chart: await context.artifact(folder.path('chart.png')),
        }),
        archive: throwing('The archive is down'),
      },
      { name: 'payout' },
    );
    const engine = openEngine([payout]);
    await engine.start(payout, {}, { id: 'march', by: 'sam' });
    const { page } = await signedIn(engine, options);
    await activate(page, link(page, 'Send this payout?'));
    expect(await page.locator('main').innerText()).toMatch(
      /archive threw an error.*Ben,612.00.*Passed the check totals/s,
    );
    expect(await page.getByAltText('chart.png').evaluate((image) => image.naturalWidth)).toBe(1);
    await look(page, options, 'files');
    const [download] = await Promise.all([
      page.waitForEvent('download'),
      tabTo(page, link(page, 'Download payout.csv'), 'Enter'),
    ]);
    expect([download.suggestedFilename(), await download.failure()]).toEqual(['payout.csv', null]);
    await tabTo(page, page.getByLabel('Message'), 'End');
    await page.keyboard.type(' today');
    await activate(page, button(page, 'Approve'));
    expect(await page.locator('.notice.good').innerText()).toMatch(/Approved by dana.*failed at archive/s);
    expect((await engine.get('march')).outputs.sign.form).toEqual({ message: 'Your expenses are paid today' });
  },
);

test.for(SETTINGS)(
  'on %s: filter the list, approve items together, judge a call, and find a run',
  async ([, options]) => {
    const steps = [each('claims', { over: 'input.claims', key: 'id', maxItems: 50, steps: [reimburse()] })];
    const month = flow({ input: z.object({ claims: z.array(claim) }), steps }, {}, { name: 'month-end' });
    const single = flow({ input: claim.omit({ id: true }), steps: [reimburse()] }, {}, { name: 'expense' });
    const agent = async ({ tools }) => [
      await tools.refund('call-1', { amount: 40 }),
      await tools.refund('call-2', { amount: 700 }),
    ];
    const support = agentFlow({ agent }, { name: 'support' });
    const engine = openEngine([month, single, support]);
    await engine.start(month, { claims: CLAIMS }, { id: 'march', by: 'sam' });
    for (const { id, ...input } of CLAIMS) await engine.start(single, input, { id, by: input.who });
    await engine.start(support, {}, { id: 'ticket-7' });
    const { page } = await signedIn(engine, options);
    expect(await page.locator('main').innerText()).toMatch(/7 requests.*for 3 items.*Team lunch/s);
    await look(page, options, 'list');

    await tabTo(page, page.getByLabel('Workflow'));
    await page.keyboard.type('month-end');
    await activate(page, button(page, 'Filter'));
    expect(await page.locator('.rows li').count()).toBe(1);
    await activate(page, link(page, 'for 3 items'));
    await activate(page, link(page, 'Tick all 3'));
    await tabTo(page, page.getByRole('checkbox', { name: 'E-102' }), 'Space');
    await page.keyboard.press('Enter');
    await look(page, options, 'together');
    expect((await engine.get('march')).requests).toHaveLength(3);
    await activate(page, button(page, 'Approve the ticked items'));
    expect(await page.locator('.notice.good').innerText()).toContain('You said yes to 2 items: E-101, E-103.');
    expect((await engine.get('march')).requests).toMatchObject([{ item: 'E-102' }]);

    await activate(page, link(page, 'Inbox'));
    await activate(page, link(page, 'a call of refund'));
    expect(await page.locator('main').innerText()).toMatch(/arguments of refund.*700.*Earlier calls of refund.*40/s);
    await look(page, options, 'call');

    await activate(page, link(page, 'Runs'));
    await tabTo(page, page.getByLabel('Started by'));
    await page.keyboard.type('ben');
    await activate(page, button(page, 'Find'));
    expect(await page.locator('.rows a').allInnerTexts()).toEqual(['E-102']);
    await look(page, options, 'runs-found');
  },
);

test.for(SETTINGS)('on %s: a starter recalls their run, and is led to the next round', async ([, options]) => {
  const workflow = reviewed({ approvers: ['lee', 'max'], quorum: 'all', delegable: ['@legal'], recall: true });
  const engine = openEngine([workflow]);
  const [{ id }] = (await engine.start(workflow, {}, { id: 'r', by: 'dana' })).requests;
  await engine.delegate(id, { by: 'max', to: 'lou' });
  const { page, visit } = await signedIn(engine, options);
  await visit(`/requests/${id}`);
  expect(await page.locator('#answer').getByRole('button').allInnerTexts()).toEqual(['Send back']);
  await look(page, options, 'recall');
  await tabTo(page, page.getByLabel('Note'));
  await page.keyboard.type('Wrong customer');
  await activate(page, button(page, 'Send back'));
  await eventually(async () => expect((await engine.get('r')).status).toBe('paused'));
  if (!options.javaScriptEnabled) await visit(`/requests/${id}`);
  await link(page, 'Go to round 2').waitFor();
  await look(page, options, 'after');
  await activate(page, link(page, 'Go to round 2'));
  expect(await page.locator('ins').innerText()).toBe('write 2');
});

test('pages keep themselves current, and never change what is about to be approved or was typed', async () => {
  const engine = openEngine();
  const { page } = await signedIn(engine);
  const complaints = [];
  page.on('console', (message) => /Content.Security.Policy/.test(message.text()) && complaints.push(message.text()));
  page.on('pageerror', (error) => complaints.push(error.message));
  await page.getByLabel('Workflow').fill('half-typ');
  const [first] = (await engine.start(release, { version: '2.0.0' }, { id: 'v2.0.0', by: 'sam' })).requests;
  await link(page, 'Publish these release notes?').waitFor();
  expect(await page.getByLabel('Workflow').inputValue()).toBe('half-typ');
  await link(page, 'Publish these release notes?').click();

  await page.getByLabel('Note').fill('Looks right to me');
  const note = 'Dropping Node 18 is a breaking change. Say so.';
  await engine.answer(first.id, { by: 'lee', groups: ['maintainers'], approved: false, note });
  await engine.resume('v2.0.0');
  await link(page, 'Go to round 2').waitFor();
  expect(await page.locator('main').innerText()).toMatch(/Refused by lee.*Node 18 is no longer tested/s);
  expect(await page.getByLabel('Note').evaluate((box) => [box.value, box === document.activeElement])).toEqual([
    'Looks right to me',
    true,
  ]);
  expect(await page.locator('#answer').getAttribute('action')).toContain(first.id);
  await activate(page, link(page, 'Go to round 2'));
  await inspect(page, 'readme');

  await engine.close();
  await page.getByText('This page may be out of date').waitFor();
  expect(complaints).toEqual([]);
});

test('a run page shows chunks as text while they come, and then the run as it has become', async () => {
  const writer = {};
  const write = ({ emit }) =>
    new Promise((finish) => {
      Object.assign(writer, { emit, finish });
    });
  const workflow = flow([step('write', text), ask('review')], { write });
  const engine = openEngine([workflow]);
  const started = engine.start(workflow, {}, { id: 'r', by: 'sam' });
  const { page, visit } = await signedIn(engine);
  // A page with a stream also asks again every 30 seconds. Without that timer, only the stream can update it.
  await page.addInitScript(() => {
    const { setTimeout: set } = window;
    window.setTimeout = (action, delay) => (delay === 30_000 ? 0 : set(action, delay));
  });
  await Promise.all([page.waitForResponse(/\/stream/), visit('/runs/r')]);
  for (const chunk of ['Dear <b>Ann</b>,', ' safe\u202egnp']) writer.emit(chunk);
  await page.locator('#chunks pre', { hasText: 'Dear <b>Ann</b>, safe\\u202egnp' }).waitFor();
  await inspect(page, 'chunks');
  writer.finish('Dear Ann');
  const [{ id }] = (await started).requests;
  await link(page, 'Good?').first().waitFor();
  expect(await page.locator('#chunks').isVisible()).toBe(false);

  const output = page.locator('summary', { hasText: /^write$/ });
  await output.focus();
  await page.keyboard.press('Enter');
  await engine.answer(id, { by: 'dana', approved: true });
  await engine.resume('r');
  await page.locator('.title .badge', { hasText: 'Passed' }).waitFor();
  expect(await output.evaluate((summary) => [summary.parentElement.open, summary === document.activeElement])).toEqual([
    true,
    true,
  ]);
});
