import { expect, test } from 'vitest';
import { z } from 'zod';
import { approval, step, workflow } from '../../../compiler/dsl/index.js';
import { RemandError } from '../../../runtime/index.js';
import { build } from '../../support/build.js';
import { Folder } from '../../support/cli.js';
import { pageOf } from '../../support/doors.js';
import { incident, mount, openEngine, release } from '../../support/inbox.js';

async function asking(value, detail = null) {
  const ask = step('ask', { suspend: { question: 'What?', detail: z.unknown(), value } });
  const flow = build(workflow('flow', { input: z.object({}), steps: [ask] }), {
    ask: ({ suspend }) => suspend(detail),
  });
  const engine = openEngine([flow]);
  const [{ id }] = (await engine.start(flow, {})).requests;
  return { engine, id, dana: mount(engine, { drive: false }).as('dana') };
}

const period = z.object({ from: z.iso.date(), open: z.boolean().default(true), tags: z.array(z.enum(['a'])) });

test.each([
  ['text that looks like a number', z.string(), 'value=007', '007'],
  ['lines', z.string(), 'value=a%0D%0Ab', 'a\nb'],
  ['a number as people write it', z.number(), 'value=.5', 0.5],
  ['zero', z.int(), 'value=0', 0],
  ['no', z.boolean(), 'value=false', false],
  ['a choice', z.enum(['1', 'b']), 'value="1"', '1'],
  ['a choice of numbers', z.literal([1, 2]), 'value=2', 2],
  ['several choices', z.array(z.enum(['a', 'b'])), 'value="a"&value="b"', ['a', 'b']],
  ['a list', z.array(z.string()), 'value=a b%0D%0A%0D%0A 2 %0D%0A', ['a b', ' 2 ']],
  ['a list of numbers', z.array(z.int()), 'value=1%0D%0A2', [1, 2]],
  ['no choice', z.array(z.enum(['a', 'b'])), '', []],
  ['a blank that may be null', z.string().nullable(), 'value=', null],
  ['the word null', z.string().nullable(), 'value=null', 'null'],
  ['spaces', z.object({ a: z.string().optional() }), 'value.a=%20', { a: ' ' }],
  ['a default that is cleared', z.string().default('x'), 'value=', ''],
  ['none of the checkboxes of a default', z.array(z.enum(['a', 'b'])).default(['a']), '', []],
  ['a union of literals', z.union([z.literal('small'), z.literal('large')]), 'value=small', 'small'],
  ['a blank that is a branch of its own', z.url().or(z.literal('')), 'value=', ''],
  ['an address with stray spaces', z.email(), 'value=%20a@b.example%20', 'a@b.example'],
  ['stray spaces in a list', z.array(z.string().regex(/^T-\d$/)), 'value=T-1 %0D%0A T-2', ['T-1', 'T-2']],
  ['only spaces for an optional address', z.object({ a: z.email().optional() }), 'value.a=%20', {}],
  ['a date and time', z.iso.datetime(), 'value=2030-01-02T03:04', '2030-01-02T03:04:00Z'],
  [
    'a date and time to the millisecond',
    z.iso.datetime({ precision: 3 }),
    'value=2030-01-02T03:04',
    '2030-01-02T03:04:00.000Z',
  ],
  [
    'a date and time with its zone',
    z.iso.datetime({ offset: true }),
    'value=2030-01-02T03:04:05%2B02:00',
    '2030-01-02T03:04:05+02:00',
  ],
  ['a plain word where JSON may be text', z.union([z.string(), z.int()]), 'value=soon', 'soon'],
  ['JSON', z.record(z.string(), z.int()), 'value={"a":1}', { a: 1 }],
  [
    'an optional part left blank',
    z.object({ period: period.optional() }),
    'value.period.from=&value.period.open=true',
    {},
  ],
  [
    'an optional part',
    z.object({ period: period.optional() }),
    'value.period:given=on&value.period.from=2030-01-02',
    { period: { from: '2030-01-02', open: true, tags: [] } },
  ],
  [
    'odd keys',
    z.object({ 'a.b': z.int(), a: z.object({ b: z.int() }), constructor: z.string() }),
    'value.a%252Eb=1&value.a.b=2&value.constructor=c',
    { 'a.b': 1, a: { b: 2 }, constructor: 'c' },
  ],
])('a form takes %s', async (_name, schema, fields, expected) => {
  const { engine, id, dana } = await asking(schema);
  const { text } = await dana.get(`/requests/${id}`);
  for (const name of new URLSearchParams(fields).keys()) expect(text).toContain(`name="${name}"`);
  expect((await dana.submit(`/requests/${id}/answer`, fields)).status).toBe(303);
  expect((await engine.request(id)).answers[0].value).toEqual(expected);
});

test("a refused form keeps what was typed, with each of the author's complaints at its field", async () => {
  const ticket = z.string().refine((text) => text.startsWith('T-'), 'must start with T-');
  const { id, dana } = await asking(z.object({ ticket, hours: z.int() }));
  const { status, text } = await dana.submit(`/requests/${id}/answer`, { 'value.ticket': '"><b>' });
  expect(status).toBe(422);
  expect(text).toContain('value="&quot;&gt;&lt;b&gt;"');
  expect(text).toContain('<div id="value.ticket:help"><p class="problem">must start with T-');
  expect(text).toContain('<div id="value.hours:help"><p class="problem">This is needed.');
});

test.each([
  [z.number().max(5), '6', 'Must be at most 5.'],
  [z.number().positive(), '0', 'Must be above 0.'],
  [z.int(), '1.5', 'Must be a whole number.'],
  [z.int().multipleOf(5), '3', 'Must be a multiple of 5.'],
  [z.string().length(3), 'a', 'Must have exactly 3 characters.'],
  [z.url().or(z.literal('')), 'a', 'Must be a web address, such as https://example.com.'],
  [z.iso.datetime(), '2030-02-30T00:00', 'Must be a date and a time, such as 2030-12-31T09:30:00Z.'],
  [z.array(z.uuid()), 'a', 'Entry 1: Must be a valid UUID.'],
  [z.array(z.string()).min(2), 'a', 'Must have at least 2 items.'],
  [z.literal([1, 2]), '3', 'Must be one of 1, 2.'],
  [z.record(z.string(), z.int()), '{"a":"b"}', 'At a: Must be a number.'],
  [z.record(z.string(), z.int()), '{"0":"b"}', 'At 0: Must be a number.'],
  [z.array(z.object({ euros: z.int() })), '[{"euros":"3"}]', 'Entry 1, at euros: Must be a number.'],
  [z.array(z.object({ euros: z.int() })), '[{"euros":3},4]', 'Entry 2: Must be an object, in { }.'],
])('an error has the label of its field and plain words: %#', async (schema, typed, words) => {
  const { id, dana } = await asking(z.object({ id: schema.meta({ title: 'The order' }) }));
  const { text } = await dana.submit(`/requests/${id}/answer`, { 'value.id': typed });
  expect(text).toContain(`<a href="#value.id"><bdi>The order</bdi></a>: ${words}</li>`);
  expect(text.match(/<[^>]*autofocus/g)).toEqual([expect.stringContaining('name="value.id"')]);
});

test('a list of objects says which fields they have', async () => {
  const { engine, id } = await asking(z.array(z.object({ name: z.string(), euros: z.number().optional() })));
  expect(await pageOf(engine, `/requests/${id}`, 'dana')).toContain(
    'A JSON list, in [ ], of {"name": <string>, "euros": <number, optional>}',
  );
});

const ID = '1234567890123456789';

test.each([
  ['a number', z.number(), ID, '', 'would be rounded'],
  ['a list', z.array(z.number()), `1\n${ID}`, 'Entry 2: ', 'would be rounded'],
  ['JSON', z.record(z.string(), z.number()), `{"order":${ID}}`, 'At order: ', 'would be rounded'],
  ['any value', z.unknown(), ID, '', 'would be rounded'],
  ['broken JSON', z.unknown(), '{"order":1,}', '', 'is not JSON'],
  ['a cleared default', z.int().default(3), '', '', 'This is needed'],
])(
  'what would be stored as something else is refused at its field: %s',
  async (_name, schema, typed, place, problem) => {
    const { engine, id, dana } = await asking(z.object({ id: schema }));
    const { status, text } = await dana.submit(`/requests/${id}/answer`, { 'value.id': typed });
    expect(status).toBe(422);
    expect(/role="alert">(.*?)<\/div>/s.exec(text)[1]).toContain(`<bdi>Id</bdi></a>: ${place}`);
    expect(/id="value.id:help">(.*?)<\/div>/s.exec(text)[1]).toContain(problem);
    expect((await engine.request(id)).answers).toEqual([]);
  },
);

test('the API refuses an integer that it would round, and names the field', async () => {
  const { engine, id, dana } = await asking(z.object({ id: z.number() }));
  const { status, json } = await dana.get(`/api/requests/${id}/answer`, {
    method: 'POST',
    body: `{"value":{"id":${ID}}}`,
  });
  expect([status, json.error.code, json.error.issues[0].path]).toEqual([422, 'answer-invalid', 'value.id']);
  expect((await engine.request(id)).answers).toEqual([]);
});

test('a yes to a form that has changed since it was shown comes back with the new form, and a no is taken', async () => {
  const version = (fields) =>
    build(
      workflow('flow', {
        steps: [approval('gate', { question: 'Go?', final: true, form: z.object({ reason: z.string(), ...fields }) })],
      }),
      {},
    );
  const [before, after] = [version({}), version({ admin: z.boolean().default(true) })];
  const db = new Folder().path('runs.db');
  const old = openEngine([before], db);
  const [[yes], [no]] = [(await old.start(before, {})).requests, (await old.start(before, {})).requests];
  const digestIn = ({ text }) => ({ formDigest: /name="formDigest" value="(\w+)"/.exec(text)[1] });
  const shown = digestIn(await mount(old).as('dana').get(`/requests/${yes.id}`));

  const engine = openEngine([after], db);
  const dana = mount(engine, { drive: false }).as('dana');
  const fields = { decision: 'approve', 'form.reason': 'typed' };
  const again = await dana.submit(`/requests/${yes.id}/answer`, { ...fields, ...shown });
  expect(again.status).toBe(409);
  expect(again.text).toMatch(/form has changed.*value="typed".*name="form.admin" value="true" checked/s);
  expect((await engine.request(yes.id)).answers).toEqual([]);
  await dana.submit(`/requests/${yes.id}/answer`, { ...fields, 'form.admin': 'false', ...digestIn(again) });
  expect((await engine.request(yes.id)).answers[0].form).toEqual({ reason: 'typed', admin: false });
  expect((await dana.submit(`/requests/${no.id}/answer`, { decision: 'refuse', note: 'x', ...shown })).status).toBe(
    303,
  );
});

test('a huge subject is cut with a warning and a way to the rest, and hidden characters are spelt out', async () => {
  const { id, dana } = await asking(z.string(), `a\u202eb${'x'.repeat(3_000_000)}END`);
  const { text, headers } = await dana.get(`/requests/${id}`);
  expect(text.length).toBeLessThan(50_000);
  expect(text).toContain('a\\u202eb');
  expect((await dana.get(/href="([^"]*)">Open all of it/.exec(text)[1])).json.subject).toMatch(/END$/);
  expect(headers.get('content-security-policy')).toMatch(/^default-src 'none'; style-src 'sha256-/);
  expect(headers.get('cache-control')).toBe('no-store');
});

test('a hold, a budget and a quorum are answered from their pages', async () => {
  const engine = openEngine();
  const { id, requests } = await engine.start(incident, { about: 'slow' });
  const { as } = mount(engine, { drive: false });
  const path = (kind) => `/requests/${requests.find((request) => request.kind === kind).id}`;
  expect((await as('dana').get(path('hold'))).text).toMatch(/HITL-01.*for dana to authorise.*Let it run/s);
  expect((await as('lee').get(path('hold'))).text).not.toContain('<form');
  expect((await as('dana').get(path('budget'))).text).toMatch(/still above 2%.*Allow one more round/s);
  expect((await as('dana').submit(`${path('hold')}/answer`, {})).status).toBe(422);
  for (const kind of ['hold', 'budget', 'approval'])
    await as('dana').submit(`${path(kind)}/answer`, { decision: 'approve', note: '' });
  expect((await engine.get(id)).requests.map(({ kind }) => kind).sort()).toEqual(['approval', 'suspend']);
  expect((await as('dana').get(path('approval'))).text).toMatch(/Your part is done.*1 of 2 yeses so far/s);
});

test('what was typed comes back when the session has ended, the engine is down, or the request has closed', async () => {
  const engine = openEngine();
  const [{ id }] = (await engine.start(release, { version: '1' })).requests;
  const { as } = mount(engine, { drive: false });
  const note = `<b>${'語'.repeat(262_000)}\nend`;
  const fields = { decision: 'approve', note, 'form.rolloutPercent': '25' };
  const carried = ({ text }) => ({ draft: /name="draft" value="(.*?)"/.exec(text)[1].replaceAll('&amp;', '&') });
  const shown = note.replace('<b>', '&lt;b&gt;');

  const signedOut = await as(undefined).submit(`/requests/${id}/answer`, fields);
  const still = await as(undefined).submit(`/requests/${id}/draft`, carried(signedOut));
  expect([signedOut.status, still.status]).toEqual([401, 401]);
  const { request } = engine;
  engine.request = () => Promise.reject(new RemandError('store-unavailable', 'down'));
  const down = await as('dana').submit(`/requests/${id}/answer`, fields);
  expect(down.status).toBe(503);
  engine.request = request;
  for (const page of [still, down]) {
    const { text } = await as('dana').submit(`/requests/${id}/draft`, carried(page));
    expect(text.includes(`${shown}</textarea>`)).toBe(true);
    expect(text).toContain('value="25"');
  }
  expect((await engine.request(id)).answers).toEqual([]);

  await engine.answer(id, { by: 'dana', approved: false, note: 'first' });
  const late = await as('dana').submit(`/requests/${id}/draft`, carried(down));
  expect(late.text.includes(`${shown}</blockquote>`)).toBe(true);
  expect(late.text).toContain('rolloutPercent: 25');
  expect((await as(undefined).submit('/requests/abcd/answer', 'a=1&'.repeat(30_000))).text).not.toContain('draft');
  const foreign = await as('dana').submit(`/requests/${id}/answer`, fields, { 'sec-fetch-site': 'cross-site' });
  expect(foreign.text).not.toContain('name="draft"');
});

test('a no goes to the target that was picked', async () => {
  const engine = openEngine();
  const { id, requests } = await engine.start(release, { version: '1' });
  await mount(engine).as('dana').submit(`/requests/${requests[0].id}/answer`, {
    decision: 'refuse',
    note: 'x',
    target: 'plan',
    'form.channel': '"beta"',
  });
  expect((await engine.events(id)).find(({ type }) => type === 'kickback').target).toBe('plan');
});

test('stepping through a run draws each event with the workflow of its time', async () => {
  const gate = (label) => approval(label, { question: 'Go?', final: true });
  const [before, after] = [['first'], ['first', 'added']].map((labels) =>
    build(workflow('flow', { input: z.object({}), steps: labels.map(gate) }), {}),
  );
  const engine = openEngine([before, after]);
  await engine.start(before, {}, { id: 'r' });
  await engine.migrate('r');
  const drawn = async (query) =>
    /role="img" aria-label="(.*?)"/.exec((await mount(engine).as('dana').get(`/runs/r${query}`)).text)[1];
  expect(await drawn('?at=1')).toBe('first: pending');
  expect(await drawn('?at=2')).toBe('first: waiting');
  expect(await drawn('?at=999')).toBe('first: waiting, added: pending');
});
