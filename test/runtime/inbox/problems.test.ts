import { expect, test } from 'vitest';
import { z } from 'zod';
import { approval, step, workflow } from '../../../compiler/dsl/index.js';
import { build } from '../../support/build.js';
import { eventually, Folder } from '../../support/cli.js';
import { expectNoLeak, pageOf, started } from '../../support/doors.js';
import { mount, openEngine } from '../../support/inbox.js';
import { paying, runTwice, ticket } from '../../support/problems.js';

test('a step in doubt shows its causes, and the advice is to resolve it, never to retry', async () => {
  const { engine, heard } = await started(
    paying(() => {
      throw new Error('SECRET-message', { cause: new Error('SECRET-cause') });
    }),
  );
  const page = await pageOf(engine, '/runs/r');
  expect(page).toMatch(/In doubt at pay.*SECRET-message\ncaused by: .*SECRET-cause/s);
  expect(page.match(/remand .*?(>'|not-done)/g)).toEqual([
    "remand resolve r pay --done --output '<JSON>'",
    'remand resolve r pay --not-done',
  ]);
  expect(await pageOf(engine, '/runs', 'outsider')).toContain('In doubt');
  expect(await heard('run.ended')).toMatchObject({ status: 'failed', inDoubt: ['pay'] });
  await expectNoLeak(engine);

  await engine.resolve('r', 'pay', { by: 'lee', done: true, output: { receipt: 'SECRET-resolved' } });
  expect(await pageOf(engine, '/runs/r', 'outsider')).toContain('lee says that pay took effect');
  await expectNoLeak(engine);
});

test('a value that did not fit is shown, with the two ways on that do not run the step again', async () => {
  const { engine } = await started(paying(() => ({ id: 'SECRET-returned' })));
  const page = await pageOf(engine, '/runs/r');
  expect(page).toMatch(/has taken effect.*It returned:\s*idSECRET-returned/s);
  expect(page).toMatch(/remand resolve r pay --done --output '<JSON>'.*mend the schema.*remand retry r/s);
  expect(page).not.toContain('--not-done');
  await expectNoLeak(engine);
});

test('a step that ran twice is a warning in the list, on the page, in the API and in a webhook', async () => {
  const { flow, finish } = runTwice('SECRET-late');
  const { engine, heard } = await started(flow);
  await finish(engine, 'r');
  expect(await pageOf(engine, '/runs', 'outsider')).toContain('A step ran twice');
  expect(await pageOf(engine, '/runs/r', 'outsider')).toContain('Warning: pay ran twice');
  expect(await pageOf(engine, '/runs/r')).toContain('SECRET-late');
  expect((await mount(engine).as('outsider').get('/api/runs/r')).json.warnings).toEqual([
    { code: 'ran-twice', label: 'pay', message: '' },
  ]);
  expect(await heard('run.warning')).toEqual({
    runId: 'r',
    workflow: 'paying',
    code: 'ran-twice',
    label: 'pay',
    url: 'http://localhost/runs/r',
  });
  await expectNoLeak(engine);
});

test('a run whose input no longer fits is marked, with its requests, and only its starter reads why', async () => {
  const db = new Folder().path('runs.db');
  const [{ id }] = (await openEngine([], db).start(ticket({ text: z.string() }), { text: 'x' }, { id: 'r', by: 'sam' }))
    .requests;
  const engine = openEngine([ticket({ text: z.literal('SECRET-expected') })], db);
  for (const path of ['/runs', '/']) expect(await pageOf(engine, path, 'dana')).toContain('Incompatible');
  for (const path of ['/runs/r', `/requests/${id}`]) {
    expect(await pageOf(engine, path)).toMatch(/The run is stopped.*SECRET-expected/s);
    expect(await pageOf(engine, path, 'dana')).toMatch(/The run is stopped.*remand show/s);
  }
  const answered = await mount(engine, { drive: false })
    .as('dana')
    .post(`/api/requests/${id}/answer`, { approved: true });
  expect(answered).toMatchObject({ status: 200, text: expect.not.stringContaining('SECRET') });
  expect(await pageOf(engine, `/requests/${id}`, 'dana')).toMatch(/The run is stopped.*Approved by dana/s);
  for (const path of ['/runs', '/runs/r'])
    expect((await pageOf(engine, path)).match(/Stopped|Running/g)).toEqual(['Stopped']);
  for (const name of ['outsider', 'dana']) await expectNoLeak(engine, name);
});

test('defaults that were filled in are in the timeline, and not in its outline', async () => {
  const db = new Folder().path('runs.db');
  const [{ id }] = (await openEngine([], db).start(ticket({}), {}, { id: 'r', by: 'sam' })).requests;
  const engine = openEngine([ticket({ added: z.string().default('SECRET-filled') })], db);
  await engine.resume('r');
  expect(await pageOf(engine, '/runs/r')).toContain('The input is now:\nadded: SECRET-filled');
  expect(await pageOf(engine, `/requests/${id}`, 'dana')).toContain('This question has changed');
  await expectNoLeak(engine);
});

test('a yes to a subject that has gained a default has it asked again, and the old page links to the new', async () => {
  const db = new Folder().path('runs.db');
  const [{ id }] = (await openEngine([], db).start(ticket({}), {}, { id: 'r', by: 'sam' })).requests;
  const engine = openEngine([ticket({ added: z.string().default('filled') })], db);
  const dana = mount(engine).as('dana');
  const { status, text } = await dana.submit(`/requests/${id}/answer`, { decision: 'approve' });
  expect([status, text]).toEqual([409, expect.stringContaining('This question has changed')]);
  await eventually(async () => expect(await engine.requests()).toHaveLength(1));
  const [next] = await engine.requests();
  expect((await dana.get(`/requests/${id}`)).text).toContain(`/requests/${next.id}">Go to the new request`);
});

test('a late no is told who won, and its note is shown on the next request', async () => {
  const gate = (label, approver) =>
    approval(label, { needs: ['draft'], question: 'Go?', target: 'draft', maxKickbacks: 1, approvers: [approver] });
  const flow = build(
    workflow('reviews', {
      input: z.object({ text: z.string() }),
      steps: [step('draft', { output: z.string() }), gate('legal', 'lee'), gate('style', 'dana')],
    }),
    { draft: () => 'text' },
  );
  const { engine, run } = await started(flow);
  const [legal, style] = run.requests;
  await engine.answer(legal.id, { by: 'lee', approved: false, note: 'SECRET-first' });
  const late = { decision: 'refuse', note: 'SECRET-late' };
  const { status, text } = await mount(engine, { drive: false })
    .as('dana')
    .submit(`/requests/${style.id}/answer`, late);
  expect(status).toBe(409);
  expect(text).toMatch(/was superseded: lee said no.*your note is in the log/s);
  expect(await pageOf(engine, `/requests/${style.id}`, 'dana')).toContain(
    'This question has changed: lee said no at "legal"',
  );
  const next = (await engine.resume('r')).requests.find(({ label }) => label === 'style');
  expect(await pageOf(engine, `/requests/${next.id}`, 'dana')).toMatch(/Earlier notes.*SECRET-late/s);
  expect(await pageOf(engine, '/runs/r')).toContain('a late no by dana at style');
  expect(JSON.stringify((await mount(engine).as('outsider').get('/api/runs/r/events')).json)).not.toContain('reason');
  await expectNoLeak(engine);
});

test('an approver sees the part of the input that a waiver reads, and not the rest', async () => {
  const flow = build(
    workflow('refund', {
      input: z.object({ amount: z.number(), card: z.string() }),
      steps: [
        step('look', { output: z.string() }),
        approval('allow', {
          question: 'Refund?',
          final: true,
          approvers: ['dana'],
          waiveWhen: { 'input.amount': { lte: 100 } },
        }),
      ],
    }),
    { look: () => 'found' },
  );
  const engine = openEngine([flow]);
  const [{ id }] = (await engine.start(flow, { amount: 987654, card: 'SECRET-card' }, { id: 'r', by: 'sam' })).requests;
  expect(await pageOf(engine, `/requests/${id}`, 'dana')).toMatch(/input\s*amount\s*987654/);
  await expectNoLeak(engine, 'dana');
});
