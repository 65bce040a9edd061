import { expect, test } from 'vitest';
import { z } from 'zod';
import { each, step } from '../../../compiler/dsl/index.js';
import { eventually } from '../../support/cli.js';
import { expectNoLeak, pageOf, started } from '../../support/doors.js';
import { ask, flow, overList, text, throwing } from '../../support/flows.js';
import { mount, openEngine } from '../../support/inbox.js';
import { rowsOf } from '../conformance/audit.js';
import { decide, no, requestAt, yes } from '../conformance/play.js';

const input = z.object({ list: z.array(z.string()).min(1) });
const list = ['SECRET-a', 'SECRET-b', 'SECRET-c'];
const scoped = (steps, after = [], handlers = {}) =>
  flow({ input, steps: [each('all', { ...overList, steps }), ...after] }, handlers);

async function reviewing(keys, fix = {}, review = {}) {
  const gate = ask('review', { target: 'fix', maxKickbacks: 3, approvers: ['dana'], ...review });
  const reviewed = scoped([step('fix', { ...text, ...fix })], [gate]);
  const engine = openEngine([reviewed]);
  await engine.start(reviewed, { list: keys }, { id: 'r', by: 'sam' });
  const open = async () => (await engine.resume('r')).requests[0].id;
  const redone = () => reviewed.calls('fix').flatMap(({ key, round }) => (round > 1 ? [key] : []));
  return { engine, open, redone, dana: mount(engine, { drive: false }).as('dana') };
}

test('a request names its item to its approvers, a decline is worded as one, and nobody else learns a key', async () => {
  const gates = [ask('ok', { final: 'decline', approvers: ['dana'] }), ask('also', { needs: [], approvers: ['dana'] })];
  const { engine, run, receiver } = await started(scoped(gates), undefined, { list });
  const [{ id }, moot] = [requestAt(run, 'ok:SECRET-b'), requestAt(run, 'also:SECRET-b')];
  expect(await pageOf(engine, '/', 'dana')).toMatch(/Good\? for 3 items\s+SECRET-a, SECRET-b, SECRET-c/);
  expect(await pageOf(engine, `/requests/${id}`, 'dana')).toMatch(/For SECRET-b.*Decline\s+A no declines this item/s);
  await engine.answer(id, no('SECRET-note'));
  expect(await pageOf(engine, `/requests/${id}`, 'outsider')).toContain('Declined by dana.');
  expect(await pageOf(engine, `/requests/${moot.id}`, 'dana')).toContain('its item was declined');
  expect(await pageOf(engine, '/runs', 'outsider')).toContain('3 items: 1 declined, 2 waiting');
  expect(await pageOf(engine, '/runs/r', 'outsider')).toContain('an item is declined at ok by dana');
  expect(await pageOf(engine, '/runs/r?node=also&item=2')).toMatch(/also for SECRET-b\s+stopped/);
  await expectNoLeak(engine);

  const closed = () => receiver.accepted.find(({ message }) => message.type === 'request.closed').message.data;
  await eventually(() => expect(closed()).toMatchObject({ label: 'ok', item: 'SECRET-b' }));
  expect((await rowsOf(engine)).filter(({ by }) => by === 'dana')).toMatchObject([
    { type: 'refused', label: 'ok', item: 'SECRET-b' },
    { type: 'declined', label: 'ok', item: 'SECRET-b', note: 'SECRET-note' },
  ]);
});

test('a superseded request leads to the next one of its own item', async () => {
  const inside = [step('fix', text), ask('ok', { target: 'fix', maxKickbacks: 1 }), ask('also', { needs: ['fix'] })];
  let { engine, run } = await started(scoped(inside), undefined, { list });
  const { id } = requestAt(run, 'also:SECRET-a');
  for (const key of ['a', 'b']) run = await decide(engine, run, `ok:SECRET-${key}`, no('again'));
  const { text: page } = await mount(engine).as('lee').get(`/requests/${id}`);
  expect(page).toContain(`${requestAt(run, 'also:SECRET-a').id}">Go to the new request`);
});

test('a form sends back the ticked items, whatever their keys, and may be sent twice', async () => {
  const keys = ['plain', ' two\r\nlines\0', '"<b>&', '7'];
  const { engine, open, redone, dana } = await reviewing(keys);
  const id = await open();
  const boxes = [...(await dana.get(`/requests/${id}`)).text.matchAll(/name="item:fix" value="(.*?)"/g)];
  const entities = { '&quot;': '"', '&lt;': '<', '&gt;': '>', '&amp;': '&' };
  const ticks = boxes.slice(1).map(([, value]) => ['item:fix', value.replace(/&\w+;/g, (name) => entities[name])]);
  const some = Object.entries({ decision: 'refuse', note: 'again', 'redo:fix': 'some' });
  expect(await dana.submit(`/requests/${id}/answer`, some)).toMatchObject({
    status: 422,
    text: expect.stringContaining('Tick at least one item'),
  });
  const unsure = await dana.submit(`/requests/${id}/answer`, [['decision', 'approve'], ['redo:fix', 'some'], ...ticks]);
  expect(unsure).toMatchObject({ status: 422, text: expect.stringContaining('A yes is for every item') });
  for (const _ of [1, 2]) expect((await dana.submit(`/requests/${id}/answer`, [...some, ...ticks])).status).toBe(303);
  expect(await pageOf(engine, `/requests/${await open()}`, 'dana')).toMatch(
    /dana said no at review, for .*"<b>&amp;, 7/,
  );
  expect(redone()).toEqual(keys.slice(1));
});

test('the API picks items, and a form does not pick all by default once that would end the run', async () => {
  const { engine, open, redone, dana } = await reviewing(list, { maxKickbacks: 1 }, { onExhausted: 'decline' });
  const send = async (items) =>
    dana.post(`/api/requests/${await open()}/answer`, { approved: false, note: 'x', items });
  const picked = async () => /value="(all|some)" checked/.exec((await dana.get(`/requests/${await open()}`)).text)[1];
  const { paths } = (await dana.get('/api/openapi.json')).json;
  const [decision] = paths['/requests/{id}/answer'].post.requestBody.content['application/json'].schema.anyOf;
  expect(decision.properties.items).toMatchObject({ type: 'array', minItems: 1 });
  expect(await picked()).toBe('all');
  for (const items of [[], ['other']]) expect((await send(items)).status).toBe(422);
  const first = await open();
  expect((await send(['SECRET-b'])).status).toBe(200);
  expect(await picked()).toBe('some');
  expect(redone()).toEqual(['SECRET-b']);
  const second = await open();
  expect((await send(['SECRET-b'])).json.status).toBe('declined');
  expect(await pageOf(engine, `/requests/${first}`)).toContain('Refused by dana.');
  expect(await pageOf(engine, `/requests/${second}`)).toContain('Declined by dana.');
  expect((await rowsOf(engine)).find(({ type }) => type === 'refused').items).toEqual(['SECRET-b']);
  await expectNoLeak(engine);
});

test('the subject of a gate after a scope is one entry for each item, and loses nothing', async () => {
  const reviewed = scoped([step('fix', text), ask('ok', { final: 'decline' })], [ask('review')]);
  let { engine, run } = await started(reviewed, undefined, { list: ['a', 'b'] });
  run = await decide(engine, run, 'ok:a', no('not this one'));
  run = await decide(engine, run, 'ok:b', yes());
  expect(await pageOf(engine, `/requests/${run.requests[0].id}`)).toMatch(
    /allastatusdeclinedbydananotenot this onebfixfix b 1ok/,
  );
});

test('the failures of many items are told in a few notices, and their retry hides their keys', async () => {
  const many = Array.from({ length: 9 }, (_, index) => `SECRET-${index}`);
  const failing = scoped([step('fix')], [], { fix: throwing('SECRET-error') });
  const { engine } = await started(failing, undefined, { list: many });
  const page = await pageOf(engine, '/runs/r');
  expect(page.match(/Failed at fix for "SECRET-\d": it threw an error/g)).toHaveLength(5);
  expect(page).toContain('Also failed: fix for "SECRET-5"');
  await engine.retry('r', { by: 'lee' });
  expect(await pageOf(engine, '/runs/r', 'outsider')).toContain('fix retried by lee');
  expect((await rowsOf(engine)).find(({ type }) => type === 'retried').detail).toContain('"fix" for "SECRET-8"');
  await expectNoLeak(engine);
});

test('a kickback that someone pays for is not worded as an approval', async () => {
  const { engine, open } = await reviewing(['a'], {}, { maxKickbacks: 1, onExhausted: 'ask', form: z.object({}) });
  for (const _ of [1, 2]) await engine.answer(await open(), no('again'));
  const id = await open();
  await engine.answer(id, yes());
  const pages = (await pageOf(engine, `/requests/${id}`)) + (await pageOf(engine, '/runs/r', 'outsider'));
  expect(pages).toMatch(/Sent back for one more round by dana.*dana allows one more round at review/s);
  expect(pages).not.toMatch(/Approved|sa(id|ys) yes/);
});
