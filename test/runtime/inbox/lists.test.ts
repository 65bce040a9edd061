import { expect, test } from 'vitest';
import { z } from 'zod';
import { each, step } from '../../../compiler/dsl/index.js';
import { pageOf } from '../../support/doors.js';
import { ask, flow, listInput, reviewed, text } from '../../support/flows.js';
import { mount, openEngine } from '../../support/inbox.js';
import { no, requestAt, yes } from '../conformance/play.js';

const claim = z.object({
  a: z.string(),
  b: z.string(),
  c: z.string(),
  d: z.string(),
  what: z.string(),
  amount: z.int(),
});
const expense = flow(
  { input: claim, steps: [ask('ok', { approvers: ['dana'], timeout: '2d' })] },
  {},
  { name: 'expense' },
);
const batch = (gate = {}) => {
  const steps = [step('fix', text), ask('ok', { target: 'fix', maxKickbacks: 2, approvers: ['dana'], ...gate })];
  return flow(
    { input: listInput, steps: [each('all', { over: 'input.list', maxItems: 100, steps })] },
    {},
    { name: 'batch' },
  );
};
const spend = (engine, amount, options) =>
  engine.start(expense, { a: 'x', b: 'x', c: 'x', d: 'x', what: `SECRET taxi ${amount}`, amount }, options);
const read = async (engine, path, name = 'dana') => (await pageOf(engine, path, name)).replace(/\s+/g, ' ');
const ticksIn = ({ text: page }) => [...page.matchAll(/name="request" value="(\w+)"/g)].map(([, id]) => id);
const nextOf = ({ text: page }) => /rel="next" href="([^"]+)"/.exec(page)?.[1].replaceAll('&amp;', '&');

test('rows differ by their values, for those who may read them, and are counted, filtered and grouped', async () => {
  const items = batch();
  const engine = openEngine([expense, items]);
  const list = Array.from({ length: 60 }, (_, index) => `SECRET-${index}`);
  await engine.start(items, { list });
  for (let amount = 1; amount <= 26; amount++) await spend(engine, amount);
  const page = await read(engine, '/');
  expect(page).toMatch(/86 requests, oldest first ?Good\? for 60 items SECRET-0, SECRET-1, .* and 50 more/);
  expect(page).toMatch(/a x b x what SECRET taxi 24 amount 24 expense.*Due in/);
  expect(page).not.toContain('taxi 25');
  const dana = mount(engine).as('dana');
  expect((await read(engine, nextOf(await dana.get('/')))).match(/\d+ requests|taxi \d+/g)).toEqual([
    '86 requests',
    'taxi 25',
    'taxi 26',
  ]);
  expect(await read(engine, '/?workflow=+expense')).toContain('26 requests in expense');
  expect(nextOf(await dana.get('/?workflow=expense'))).toContain('workflow=expense');
  const outline = await read(engine, '/?all=true&workflow=', 'outsider');
  expect([outline.includes('60 items'), outline.includes('SECRET')]).toEqual([true, false]);

  await engine.start(items, { list });
  expect(await read(engine, '/')).toContain('More than 100 requests');
  const first = await dana.get(/href="([^"]+together)"/.exec((await dana.get('/')).text)[1]);
  expect([ticksIn(first).length, ticksIn(await dana.get(nextOf(first))).length]).toEqual([50, 10]);
});

test('runs are found by id, workflow, status and starter', async () => {
  const other = reviewed();
  const engine = openEngine([expense, other]);
  await spend(engine, 1, { id: 'run-a', by: 'Sam' });
  await spend(engine, 2, { id: 'run-b', by: 'lee' });
  await engine.start(other, {}, { id: 'run-c', by: 'sam' });
  await engine.cancel('run-c');
  const found = async (query) => (await read(engine, `/runs?${query}`)).match(/run-\w/g) ?? [];
  expect(await found('id=&workflow=&startedBy=SAM')).toEqual(['run-c', 'run-a']);
  expect(await found('startedBy=sam&workflow=expense')).toEqual(['run-a']);
  expect(await found('startedBy=sam&status=cancelled')).toEqual(['run-c']);
  expect(await found('id=+run-b+')).toEqual(['run-b']);
  for (const query of ['id=run-b&startedBy=sam', 'id=run', 'id=%00']) expect(await found(query)).toEqual([]);
});

test('items are approved together, each by its own answer, and none that was not shown', async () => {
  const items = batch();
  const engine = openEngine([items, expense]);
  const run = await engine.start(items, { list: ['a', 'b', 'c', 'd'] }, { id: 'r' });
  const { as } = mount(engine, { drive: false });
  const [a, b, c, d] = [...'abcd'].map((key) => requestAt(run, `ok:${key}`).id);
  const path = `/requests/${a}/together`;
  const send = (name, ...ids) => as(name).submit(path, [['note', 'Fine'], ...ids.map((id) => ['request', id])]);
  const shown = await as('dana').get(path);
  expect([ticksIn(shown), shown.text.includes(' checked>'), shown.text.includes('fix c 1')]).toEqual([
    [a, b, c, d],
    false,
    true,
  ]);
  expect((await as('outsider').get(`${path}?all=true`)).text).not.toMatch(/fix c 1|name="request"/);
  expect((await send('outsider', a)).status).toBe(403);
  expect(await send('dana')).toMatchObject({ status: 422, text: expect.stringContaining('Nothing was ticked') });
  expect((await send('dana', a, (await spend(engine, 1)).requests[0].id)).status).toBe(422);
  expect((await engine.get('r')).requests).toHaveLength(4);

  await engine.answer(b, no('Again'));
  const redone = requestAt(await engine.resume('r'), 'ok:b').id;
  const sent = await send('dana', a, b, c);
  expect([sent.status, ticksIn(sent)]).toEqual([409, [d, redone]]);
  expect(sent.text).toMatch(/not taken for 1 item.*said no first.*You said yes to 2 items/s);
  for (const id of [a, c])
    expect((await engine.request(id)).answers).toMatchObject([{ by: 'dana', approved: true, note: 'Fine' }]);
  expect((await send('dana', d, redone)).text).toContain('No more items wait for you');
  expect((await engine.resume('r')).status).toBe('passed');
});

test('an item with a form is answered on its own page', async () => {
  const items = batch({ form: z.object({ body: z.string() }), prefill: { body: 'fix' } });
  const engine = openEngine([items]);
  const [{ id }] = (await engine.start(items, { list: ['a', 'b'] })).requests;
  const dana = mount(engine).as('dana');
  expect(ticksIn(await dana.get(`/requests/${id}/together`))).toEqual([]);
  expect((await dana.submit(`/requests/${id}/together`, { request: id })).status).toBe(422);
  expect((await engine.request(id)).state).toBe('pending');
});

test('after an answer the page says what became of the run, and leads on', async () => {
  const workflow = reviewed();
  const engine = openEngine([workflow, expense]);
  await spend(engine, 7);
  const [first] = (await engine.start(workflow, {}, { id: 'r' })).requests;
  await engine.answer(first.id, no('Again'));
  expect(await read(engine, `/requests/${first.id}`)).toMatch(
    /Refused by dana.The run is going on.Look again.*Up next.*amount 7/,
  );
  const [second] = (await engine.resume('r')).requests;
  expect(await read(engine, `/requests/${first.id}`)).toMatch(
    /The run now waits at review.Go to round 2.*write 2.*amount 7/,
  );
  const [brief] = await engine.requests({ runId: 'r', brief: true });
  expect([brief.previousSubject, second.previousSubject]).toEqual([undefined, { write: 'write 1' }]);
  await engine.answer(second.id, yes());
  await engine.resume('r');
  expect(await read(engine, `/requests/${second.id}`)).toContain('Approved by dana.The run has passed.Follow the run');
});

test.each([
  [
    { title: 'Bees', total: 9, on: 'May', by: 'Al', costs: [{ euros: 1 }, { euros: 2 }] },
    'title Bees total 9 on May by Al',
  ],
  [{ a: 1, b: 2, c: 3, d: 4, title: 'Bees' }, 'a 1 b 2 c 3 title Bees'],
])('numbers do not crowd out of a row what they are of: %#', async (input, row) => {
  const workflow = flow({ input: z.record(z.string(), z.json()), steps: [ask('ok')] });
  const engine = openEngine([workflow]);
  await engine.start(workflow, input);
  expect(await read(engine, '/')).toContain(`Good? ${row} `);
});
