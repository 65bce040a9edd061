import fc from 'fast-check';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { approval, step, workflow } from '../../compiler/dsl/index.js';
import { activate, inspect, SETTINGS, screenshot, signedIn, tabTo, useChromium } from '../support/browser.js';
import { build } from '../support/build.js';
import { incident, openEngine } from '../support/inbox.js';

useChromium();

const LEFT_OUT = undefined;
const scopes = z.array(z.enum(['read', 'write', 'admin']));
const days = z.enum(['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun']);
const tree = z.object({
  name: z.string().default('root'),
  get next() {
    return tree.optional();
  },
});
let count = 0;

/**
 * Each kind of control. `first` is what it shows and then stores if it is left alone. `cleared` and `changed` are what
 * it is made to show, and then stores. A list stands for the labels of what is ticked or selected.
 */
const KINDS = {
  text: { schema: z.string().default('hi'), first: ['hi', 'hi'], cleared: ['', ''], changed: ['  a  b ', '  a  b '] },
  lines: { schema: z.string().default('\na\nb\n'), first: ['\na\nb\n', '\na\nb\n'], changed: ['\n\n c\n', '\n\n c\n'] },
  carriage: { schema: z.string().default('a\r\nb'), first: ['"a\\r\\nb"', 'a\r\nb'] },
  optional: { schema: z.string().optional(), first: ['', LEFT_OUT], changed: [' ', ' '] },
  nullable: {
    schema: z.string().nullable().default('x'),
    first: ['x', 'x'],
    cleared: ['', null],
    changed: ['null', 'null'],
  },
  link: { schema: z.url().or(z.literal('')), first: ['', ''], changed: ['https://a.example/', 'https://a.example/'] },
  email: {
    schema: z.email({ pattern: /@/ }).default(''),
    first: ['', ''],
    changed: ['a@bücher.example', 'a@bücher.example'],
  },
  date: { schema: z.iso.date().optional(), first: ['', LEFT_OUT], changed: ['2030-01-02', '2030-01-02'] },
  moment: {
    schema: z.iso.datetime().optional(),
    first: ['', LEFT_OUT],
    changed: ['2030-01-02T03:04', '2030-01-02T03:04:00Z'],
  },
  number: { schema: z.number().nullable().default(0.5), first: ['0.5', 0.5], cleared: ['', null], changed: ['-7', -7] },
  flag: { schema: z.boolean().default(true), first: [['Yes'], true], changed: [['No'], false] },
  maybe: { schema: z.boolean().optional(), first: [['Leave blank'], LEFT_OUT], changed: [['No'], false] },
  unknown: { schema: z.boolean().nullable(), first: [['Leave blank'], null], changed: [['Yes'], true] },
  nullish: { schema: z.boolean().nullish(), first: [['Leave blank'], LEFT_OUT], changed: [['None'], null] },
  preset: { schema: z.boolean().nullable().default(true), first: [['Yes'], true], cleared: [['None'], null] },
  size: {
    schema: z.union([z.literal('small'), z.literal('large'), z.literal(3)]).default('large'),
    first: [['large'], 'large'],
    changed: [['3'], 3],
  },
  alike: { schema: z.literal([1, '1']).default(1), first: [['1'], 1], changed: [['"1"'], '1'] },
  menu: { schema: days.default('wed'), first: [['wed'], 'wed'], changed: [['sun'], 'sun'] },
  anyDay: { schema: days.optional(), first: [['Leave blank'], LEFT_OUT], changed: [['mon'], 'mon'] },
  scopes: {
    schema: scopes.default(['write', 'read']),
    first: [
      ['read', 'write'],
      ['write', 'read'],
    ],
    cleared: [[], []],
    changed: [['admin'], ['admin']],
  },
  hosts: {
    schema: z.array(z.string()).default(['a', 'b']),
    first: ['a\nb', ['a', 'b']],
    cleared: ['', []],
    changed: [' c \n\nd', [' c ', 'd']],
  },
  gaps: { schema: z.array(z.string()).default(['']), first: ['[\n  ""\n]', ['']], changed: ['[]', []] },
  ports: { schema: z.array(z.int()).default([80]), first: ['80', [80]], cleared: ['', []], changed: ['1\n2', [1, 2]] },
  limits: {
    schema: z.record(z.string(), z.int()).nullable().default({ a: 1 }),
    first: ['{\n  "a": 1\n}', { a: 1 }],
    cleared: ['', null],
    changed: ['{"b":2}', { b: 2 }],
  },
  pair: { schema: z.tuple([z.string()], z.int()).optional(), first: ['', LEFT_OUT], changed: ['["a",1]', ['a', 1]] },
  named: { schema: days.meta({ id: 'Day' }).default('fri'), first: [['fri'], 'fri'] },
};

const OTHERS = {
  window: z.object({ hours: z.int().default(2), open: z.boolean().default(true) }).optional(),
  owner: z.object({ team: z.string(), paged: z.boolean().default(true) }).default({ team: 'ops', paged: false }),
  tree: tree.optional(),
};
const COMPUTED = {
  serial: z.string().default(() => `S-${count++}`),
  picks: scopes.default(() => (count++ % 2 ? ['read'] : ['write'])),
};
const everyKind = z.object({
  ...Object.fromEntries(Object.entries(KINDS).map(([name, { schema }]) => [name, schema])),
  ...OTHERS,
  ...COMPUTED,
});

/** Asks for the same fields twice: as the form of an approval whose no has two targets, and as a reply. */
function asking(schema) {
  const steps = [
    step('plan'),
    step('draft'),
    approval('gate', { question: 'Merge?', target: ['draft', 'plan'], maxKickbacks: 1, form: schema }),
    step('ask', { needs: [], suspend: { question: 'Which?', value: schema } }),
  ];
  return build(workflow('asking', { steps }), { plan: () => {}, draft: () => {}, ask: ({ suspend }) => suspend() });
}

async function open(schema, kind, options = {}) {
  const flow = asking(schema);
  const engine = openEngine([flow]);
  const { id } = (await engine.start(flow, {})).requests.find((request) => request.kind === kind);
  const { page, visit } = await signedIn(engine, options);
  await visit(`/requests/${id}`);
  const send = async () => {
    await Promise.all([page.waitForEvent('load'), page.locator('#answer .primary').click()]);
    await page.locator('.notice').first().waitFor();
    expect(await page.getByRole('alert').allInnerTexts()).toEqual([]);
    const [{ form, value = form }] = (await engine.request(id)).answers;
    return value;
  };
  return { page, send, root: kind === 'suspend' ? 'value' : 'form' };
}

function shownIn(page, key) {
  return page.locator(`[name="${key}"]`).evaluateAll((controls) => {
    const [{ type, value, selectedOptions }] = controls;
    if (selectedOptions) return [...selectedOptions].map(({ text }) => text);
    const isButtons = type === 'radio' || type === 'checkbox';
    return isButtons ? controls.filter(({ checked }) => checked).map(({ labels }) => labels[0].textContent) : value;
  });
}

async function makeShow(page, key, wanted) {
  const controls = page.locator(`[name="${key}"]`);
  if (typeof wanted === 'string') return controls.fill(wanted);
  if (await page.locator(`select[name="${key}"]`).count()) return controls.selectOption({ label: wanted[0] });
  for (const control of await controls.all()) {
    const [label, type] = await control.evaluate(({ labels, type }) => [labels[0].textContent, type]);
    if (wanted.includes(label) || type === 'checkbox') await control.setChecked(wanted.includes(label));
  }
}

test.each([true, false])(
  'Enter on any control of any request sends nothing (JavaScript: %s)',
  async (javaScriptEnabled) => {
    const flow = asking(everyKind);
    const engine = openEngine([flow, incident]);
    const { page, visit } = await signedIn(engine, { javaScriptEnabled });
    const sent = [];
    page.on('request', (request) => request.url().includes('/answer') && sent.push(request.postData()));
    const types = new Set();

    for (const [from, kind] of [
      [flow, 'approval'],
      [flow, 'suspend'],
      [incident, 'hold'],
      [incident, 'budget'],
    ]) {
      const { requests } = await engine.start(from, from === flow ? {} : { about: 'slow' });
      const { id } = requests.find((request) => request.kind === kind);
      await visit(`/requests/${id}`);
      // Every form is valid, so that it is not the browser's own checks that keep it from being sent.
      for (const area of await page.locator('#note, #value').all()) await area.fill('do not merge');
      for (const toggle of await page.locator('.toggle input').all()) await toggle.check();
      expect(await page.locator('#answer').evaluate((form) => form.checkValidity())).toBe(true);
      for (const control of await page.locator('#answer :is(input, select, textarea):visible').all()) {
        const type = await control.evaluate((element) => element.type);
        types.add(type);
        await control.focus();
        await page.keyboard.press('Enter');
        if (type === 'select-one') await page.keyboard.press('Escape');
      }
      expect(sent).toEqual([]);
      // A button that has the focus is meant.
      await page.locator('#answer button:not(.unseen)').last().press('Enter');
      await page.locator('.notice').first().waitFor();
      expect((await engine.request(id)).answers.map(({ approved }) => approved)).not.toContain(true);
      expect(sent.splice(0)).toHaveLength(1);
    }
    expect([...types].sort()).toEqual([
      'checkbox',
      'date',
      'datetime-local',
      'number',
      'radio',
      'select-one',
      'text',
      'textarea',
    ]);
  },
);

test.each([
  ['first', 'approval', true],
  ['cleared', 'approval', false],
  ['changed', 'suspend', false],
])(
  'every kind of control stores what it shows: %s, in a request of kind %s',
  async (stage, kind, javaScriptEnabled) => {
    const { page, send, root } = await open(everyKind, kind, { javaScriptEnabled });
    if (javaScriptEnabled) await inspect(page, 'controls');
    const expected = {};
    for (const [name, { first, [stage]: [shown, stored] = first }] of Object.entries(KINDS)) {
      if (shown !== first[0]) await makeShow(page, `${root}.${name}`, shown);
      expect([name, await shownIn(page, `${root}.${name}`)]).toEqual([name, shown]);
      expected[name] = stored;
    }
    expect(await shownIn(page, `${root}.owner.paged`)).toEqual(['No']);
    expect(await send()).toEqual({
      ...expected,
      owner: { team: 'ops', paged: false },
      serial: expect.stringMatching(/^S-/),
      picks: [expect.any(String)],
    });
  },
);

test('an optional group is shown only if it will be stored, and a computed default says that it is one', async () => {
  const { page, send } = await open(z.object({ ...OTHERS, ...COMPUTED }), 'approval');
  expect(await page.getByLabel('Hours').isVisible()).toBe(false);
  expect(await page.getByLabel('admin').isVisible()).toBe(false);
  expect(await page.locator('[id="form.serial:help"]').innerText()).toBe('Filled in automatically if left blank');
  for (const toggle of await page.locator('.toggle input').all()) await toggle.check();
  expect(await page.getByLabel('Hours').inputValue()).toBe('2');
  await page.getByLabel('Serial').fill('mine');
  await page.getByLabel('Next').fill('{"name":"leaf"}');
  await inspect(page, 'groups');
  expect(await send()).toEqual({
    window: { hours: 2, open: true },
    owner: { team: 'ops', paged: false },
    tree: { name: 'root', next: { name: 'root', next: { name: 'leaf' } } },
    serial: 'mine',
    picks: [],
  });
});

test('a form that comes back refused shows what was sent, and a 19-digit integer is not rounded', async () => {
  const form = z.object({ scopes: scopes.default(['read']), label: z.string().default('x'), order: z.number() });
  const { page } = await open(form, 'approval');
  await page.getByLabel('read').uncheck();
  await page.getByLabel('Label').fill('');
  await page.getByLabel('Order').fill('1234567890123456789');
  await page.getByRole('button', { name: 'Approve' }).click();
  expect(await page.locator('[id="form.order:help"] .problem').innerText()).toContain('would be rounded');
  expect([await shownIn(page, 'form.scopes'), await shownIn(page, 'form.label')]).toEqual([[], '']);
  await page.getByLabel('Order').fill('12');
  await page.getByRole('button', { name: 'Approve' }).click();
  await page.getByText('Approved by dana.').waitFor();
  expect(await page.locator('.said .value').innerText()).toMatch(/scopes\s+\[\]\s+label\s+""\s+order\s+12/);
});

test.each(SETTINGS)(
  'on %s, by keyboard: an error leads to its field, and Back loses nothing',
  async (_name, options) => {
    const person = z.object({ email: z.email() }).meta({ id: `Person${count++}` });
    const form = z.object({
      size: z.union([z.literal('small'), z.literal('large')]),
      link: z.url().or(z.literal('')),
      owner: person,
      startsAt: z.iso.datetime(),
    });
    const { page, send } = await open(form, 'approval', options);
    const link = page.getByLabel('Link');
    const leaveAndReturn = async () => {
      await page.getByRole('link', { name: 'Runs' }).click();
      await page.getByRole('heading', { name: 'Runs' }).waitFor();
      await page.goBack();
      await expect.poll(() => page.getByLabel('Email').inputValue(), { timeout: 60_000 }).toBe(' ana@example.com ');
    };
    await tabTo(page, page.getByLabel('small'), 'ArrowDown');
    await tabTo(page, link);
    await page.keyboard.type('the wiki');
    await page.keyboard.press('Tab');
    await page.keyboard.type(' ana@example.com ');
    await page.getByLabel('Starts at').fill('2030-01-02T03:04');
    await leaveAndReturn();
    await activate(page, page.getByRole('button', { name: 'Approve' }));
    expect(await page.getByRole('alert').getByRole('listitem').allInnerTexts()).toEqual([
      'Link: Must be a web address, such as https://example.com.',
    ]);
    await page.locator('[id="form.link"]:focus').waitFor();
    await screenshot(page, 'error');
    await page.keyboard.press('ControlOrMeta+a');
    await page.keyboard.press('Delete');
    await leaveAndReturn();
    await expect.poll(() => link.inputValue(), { timeout: 60_000 }).toBe('');
    if (options.javaScriptEnabled) await inspect(page, 'errors');
    expect(await send()).toEqual({
      size: 'large',
      link: '',
      owner: { email: 'ana@example.com' },
      startsAt: '2030-01-02T03:04:00Z',
    });
  },
);

test('any default survives being shown and sent back', async () => {
  const text = fc.string({ unit: fc.constantFrom(...'a1 \t\n\r\0"<&%+é😀\u00a0\u2028\u202e', '\ud800'), maxLength: 4 });
  const number = fc.integer({ min: -9999, max: 9999 }).map((whole) => whole / 8);
  const leaf = fc.oneof(
    text.map((value) => [z.string(), value]),
    number.map((value) => [z.number(), value]),
    fc.boolean().map((value) => [z.boolean(), value]),
    fc.uniqueArray(text, { minLength: 1, maxLength: 8 }).map((values) => [z.literal(values), values.at(-1)]),
  );
  const { field } = fc.letrec((tie) => ({
    field: fc.oneof(
      { maxDepth: 3 },
      leaf,
      fc
        .tuple(tie('field'), fc.nat(2))
        .map(([[schema, value], length]) => [z.array(schema), Array(length).fill(value)]),
      fc
        .tuple(tie('field'), fc.boolean())
        .map(([[schema, value], isNull]) => [schema.nullable(), isNull ? null : value]),
      tie('field').map(([schema, value]) => [z.object({ inner: schema }), { inner: value }]),
      tie('field').map(([schema, value]) => [z.object({ inner: schema.optional() }), { inner: value }]),
    ),
  }));
  const fields = fc.sample(field, { seed: 12, numRuns: 300 });
  const byName = (pick) => Object.fromEntries(fields.map((each, index) => [`f${index}`, pick(each)]));
  const { send } = await open(z.object(byName(([schema, value]) => schema.default(value))), 'approval');
  expect(await send()).toEqual(byName(([, value]) => value));
});
