import { expect, test, vi } from 'vitest';
import { z } from 'zod';
import { artifact, each, step, wait } from '../../../compiler/dsl/index.js';
import { describeFile } from '../../../runtime/engine/values/files.js';
import { eventually, Folder } from '../../support/cli.js';
import { ask, flow, listInput, overList, throwing } from '../../support/flows.js';
import { mount, openEngine } from '../../support/inbox.js';
import { order } from '../../support/operations.js';

const OPERATOR = { operator: true };
const refusal = ({ status, json }) => `${status} ${json.error?.code}`;

function open(...workflows) {
  const engine = openEngine(workflows);
  const { as } = mount(engine);
  return { engine, as, otto: as('otto', OPERATOR) };
}

test("a start is in the caller's name, is driven, may be repeated, and never gives another person's run", async () => {
  const { engine, as, otto } = open(order);
  const stu = as('stu', { groups: ['sales'] });
  const body = { workflow: 'order', id: 'r', input: { customer: 'Acme' } };
  expect((await stu.post('/api/runs', body)).json).toMatchObject({ id: 'r', startedBy: 'stu' });
  await eventually(async () => expect((await engine.get('r')).status).toBe('paused'));
  expect((await stu.post('/api/runs', body)).json.status).toBe('paused');
  expect(refusal(await stu.post('/api/runs', { ...body, input: { customer: 'Other' } }))).toBe('409 run-conflict');

  const [right, wrong] = [await otto.post('/api/runs', body), await otto.post('/api/runs', { ...body, input: {} })];
  expect([refusal(right), wrong.text]).toEqual(['409 run-conflict', right.text]);
  expect(refusal(await otto.post('/api/runs', { ...body, by: 'stu' }))).toBe('400 option-invalid');
  expect(refusal(await otto.post('/api/runs', { workflow: 'order' }))).toBe('422 input-invalid');
  expect(refusal(await otto.post('/api/runs', { workflow: 'odrer' }))).toBe('404 workflow-unknown');
  expect((await stu.get('/api/me/workflows')).json.workflows).toMatchObject([
    { name: 'order', input: { type: 'object' } },
  ]);
  expect((await as('cy').get('/api/me/workflows')).json.workflows).toEqual([]);
});

test('senders are read from the code as it is now', async () => {
  const waiting = (senders) => flow([wait('paid', { message: z.number(), senders })]);
  const db = new Folder().path('runs.db');
  const before = openEngine([], db);
  await before.start(waiting(['old']), {}, { id: 'r' });
  await before.close();
  const { as } = mount(openEngine([waiting(['new'])], db));
  const send = (name, value) => as(name).post('/api/runs/r/send', { label: 'paid', value });
  expect([refusal(await send('old', 1)), refusal(await send('new', 'one'))]).toEqual([
    '403 not-allowed',
    '422 message-invalid',
  ]);
  expect((await send('new', 1)).json).toMatchObject({ withheld: true, nodes: [{ status: 'passed' }] });
});

test("a starter may not abandon, and an approver may not hand on another's seat", async () => {
  const { engine, as } = open(order);
  const { requests } = await engine.start(order, { customer: 'Acme' }, { id: 'r', by: 'sam' });
  const delegate = (name, body) => as(name).post(`/api/requests/${requests[0].id}/delegate`, body);
  expect(refusal(await as('sam').post('/api/runs/r/cancel', { abandon: true }))).toBe('403 not-allowed');
  expect(refusal(await delegate('dana', { from: 'ana', to: 'lee' }))).toBe('403 not-allowed');
  expect(refusal(await delegate('dana', { to: 'ana' }))).toBe('409 delegation-refused');
  expect((await delegate('dana', { to: 'lee' })).json.delegations).toMatchObject([{ from: 'dana', to: 'lee' }]);
  // Here lee is not in @legal, and so does not hold the seat.
  expect(refusal(await delegate('lee', { to: 'max' }))).toBe('403 not-allowed');
  expect((await delegate('dana', { to: 'dana' })).json.delegations).toEqual([]);
});

test('a barred starter may recall over HTTP, and may not say yes', async () => {
  const recallable = flow([ask('review', { approvers: ['dana'], recall: true })]);
  const { engine, as } = open(recallable);
  const { requests } = await engine.start(recallable, {}, { by: 'sam' });
  const answer = (body) => as('sam').post(`/api/requests/${requests[0].id}/answer`, body);
  expect(refusal(await answer({ approved: true }))).toBe('403 not-approver');
  expect((await answer({ approved: false, note: 'Sent by mistake' })).status).toBe(200);
});

test('an operator who may not read a run is not told its keys', async () => {
  const steps = [each('all', { ...overList, steps: [step('pay', { irreversible: true })] })];
  const paying = flow({ input: listInput, steps }, { pay: throwing('lost') });
  const { engine, as, otto } = open(paying);
  await engine.start(paying, { list: ['SECRET'] }, { id: 'r' });
  const guess = { label: 'pay', item: 'other', done: true };
  const refused = [await otto.post('/api/runs/r/retry', {}), await otto.post('/api/runs/r/resolve', guess)];
  expect(refused.map(refusal)).toEqual(['409 in-doubt', '409 nothing-to-resolve']);
  expect([...refused, await otto.get('/runs/r/resolve/pay')].map(({ text }) => text).join()).not.toContain('SECRET');
  expect((await as('root', { ...OPERATOR, admin: true }).get('/runs/r/resolve/pay')).text).toContain('SECRET');
  expect((await otto.submit('/runs/r/resolve/pay', { item: 'SECRET', done: 'true' })).status).toBe(303);
  await eventually(async () => expect((await engine.get('r')).status).toBe('passed'));
});

test('a step that is resolved with a blank form is told which field it lacks', async () => {
  const { engine, otto } = open(order);
  await engine.start(order, { customer: 'Acme', trouble: 'doubt' }, { id: 'r', by: 'otto' });
  const { status, text } = await otto.submit('/runs/r/resolve/book', { done: 'true', 'output.receipt': '' });
  expect([status, text]).toEqual([400, expect.stringMatching(/Receipt<\/bdi><\/a>: This is needed/)]);
});

test('a form that is sent twice starts one run and gives one message', async () => {
  const { engine, otto } = open(order);
  const twice = async (path, fields) => {
    const [, formNonce] = /name="formNonce" value="(.+?)"/.exec((await otto.get(path)).text);
    for (const _ of [1, 2]) expect((await otto.submit(path, { ...fields, formNonce })).status).toBe(303);
  };
  await twice('/new-run/order', { 'input.customer': 'Acme' });
  const [run, ...others] = await engine.runs();
  await twice(`/runs/${run.id}/send/paid`, { 'message.amount': '5' });
  const messages = (await engine.events(run.id)).filter(({ type }) => type === 'message-received');
  expect([others, messages]).toMatchObject([[], [{ by: 'otto', value: { amount: 5 } }]]);
});

test('a file never comes from an HTTP caller, but the one that a form was prefilled with may go back', async () => {
  const file = await describeFile(import.meta.filename);
  const other = { ...file, path: '/elsewhere' };
  const opened = vi.fn(({ size }) => size);
  const holder = z.object({
    file: artifact().optional(),
    size: artifact().transform(opened).optional(),
    named: z
      .string()
      .transform((path) => ({ ...file, path }))
      .pipe(artifact())
      .optional(),
  });
  const filing = flow(
    {
      input: holder,
      steps: [
        step('draft', { needs: [], output: artifact() }),
        ask('review', { needs: ['draft'], form: holder, prefill: { file: 'draft' } }),
        step('ask', { needs: [], suspend: { question: 'Which?', value: holder } }),
        wait('sent', { needs: [], message: holder }),
        step('pay', { needs: [], irreversible: true, output: z.object({ file: artifact() }) }),
      ],
    },
    { draft: () => file, ask: ({ suspend }) => suspend(), pay: throwing('lost') },
  );
  const { engine, otto } = open(filing);
  const { requests } = await engine.start(filing, { file }, { id: 'r' });
  const answerAt = (label) => `/api/requests/${requests.find((request) => request.label === label).id}/answer`;
  const refused = [await otto.post('/api/runs/r/resolve', { label: 'pay', done: true, output: { file } })];
  for (const value of [{ file: other }, { size: other }, { named: '/elsewhere' }]) {
    refused.push(
      await otto.post('/api/runs', { workflow: 'flow', input: value }),
      await otto.post('/api/runs/r/send', { label: 'sent', value }),
      await otto.post(answerAt('review'), { approved: true, form: value }),
      await otto.post(answerAt('ask'), { value }),
    );
  }
  for (const { json } of refused) expect(json.error?.message).toMatch(/cannot be given over HTTP/);
  expect(opened).not.toHaveBeenCalled();
  expect((await otto.post('/api/runs', { workflow: 'flow', input: {} })).status).toBe(200);
  expect((await otto.post(answerAt('review'), { approved: true, form: { file } })).status).toBe(200);
});

test('an answer and a message can be given without getting the run back, and are checked and driven as ever', async () => {
  const workflow = flow([
    ask('ok', { approvers: ['dana'] }),
    wait('paid', { message: z.number(), senders: ['bank'] }),
    step('ship'),
  ]);
  const { engine, as } = open(workflow);
  const { requests } = await engine.start(workflow, {}, { id: 'r' });
  const headers = { prefer: 'wait=10, Return=minimal' };
  const answer = (name) => as(name).post(`/api/requests/${requests[0].id}/answer`, { approved: true }, headers);
  const send = (name) => as(name).post('/api/runs/r/send', { label: 'paid', value: 1 }, headers);
  expect([refusal(await answer('bank')), refusal(await send('dana'))]).toEqual(['403 not-approver', '403 not-allowed']);

  expect(await answer('dana')).toMatchObject({ status: 204, text: '' });
  await eventually(async () => expect((await engine.get('r')).waits).toHaveLength(1));
  expect(await send('bank')).toMatchObject({ status: 204, text: '' });
  await eventually(async () => expect((await engine.get('r')).status).toBe('passed'));
});
