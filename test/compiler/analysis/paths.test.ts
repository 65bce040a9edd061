import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { check, defineConfig, each, requireBefore, step, wait, workflow } from '../../../compiler/dsl/index.js';
import { build, diagnose } from '../../support/build.js';

const input = z.object({
  files: z.array(z.object({ path: z.string(), size: z.number() })),
  systems: z.array(z.enum(['linux', 'mac'])).min(1),
  tag: z.string(),
  count: z.number(),
  coupon: z.object({ off: z.number() }).nullish(),
});
const flow = (steps, more = {}) => workflow('flow', { input, steps, ...more });
const said = (steps, more) =>
  diagnose(flow(steps, more)).map(({ code, message, witness = [], help }) =>
    [`${code}: ${message}`, ...witness, help].join(' | '),
  );
const list = (more, steps = [step('fix')]) =>
  each('files', { over: 'input.files', key: 'path', maxItems: 3, steps, ...more });
const when = (condition) => [step('go', { when: condition })];
const output = z.object({ id: z.string() });
const message = z.boolean();

test.each([
  [[list({ over: 'input.flies' })], /path-invalid.*did you mean "input.files"/],
  [[list({ over: 'input.tag' })], /path-invalid.*which is a string \| it must be a list/],
  [[list({ over: 'plan' }), step('plan', { needs: [], output })], /path-invalid.*add "plan" to the `needs`/],
  [[list({ key: undefined })], /path-invalid.*has no `key`.*"path" or "size"/],
  [[list({ key: 'item.path' })], /path-invalid.*did you mean "path"/],
  [[wait('launch', { until: 'input.count' })], /path-invalid.*must be an ISO time/],
  [[wait('paid', { message, key: 'input.files' })], /path-invalid.*must be text or a number/],
  [[wait('paid', { message, key: 'item.path' })], /path-invalid.*only a node inside an each\(\)/],
  [[list({}, when({ 'item.pth': 'a' }))], /condition-invalid.*did you mean "item.path"/],
  [[list({}, [step('fix', { output })]), ...when({ 'fix.id': 'a' })], /has a value for each item of "files"/],
  [when({ 'input.tag': { contains: 'a' } }), /uses `contains` on "input.tag", which is a string/],
  [when({ 'input.systems': { contains: 'linus' } }), /did you mean "linux"/],
  [when({ 'input.systems': 'linux' }), /\{ contains: … \}/],
  [when({ 'input.tag': { ran: true } }), /uses `ran` on "input.tag"/],
  [when({ 'input.cupon': { exists: true } }), /did you mean "input.coupon"/],
  [when({ 'input.count': { exists: false, gt: 1 } }), /no value can meet/],
  [[list({}, [wait('paid', { message })])], /wait-ambiguous.*could pass "paid" in another/],
  [[list({}, [wait('paid', { message, key: 'input.tag' })])], /wait-ambiguous.*is the same in all/],
])('a slip is reported once, with what to write: %#', (steps, expected) => {
  expect(said(steps)).toEqual([expect.stringMatching(expected)]);
});

test('`exclusive` reads a key from the input', () => {
  const steps = [step('plan', { output })];
  expect(said(steps, { exclusive: 'input.tag' })).toEqual([]);
  expect(said(steps, { exclusive: 'input.tga' })).toEqual([expect.stringContaining('did you mean "input.tag"')]);
  expect(said(steps, { exclusive: 'input.files' })).toEqual([expect.stringContaining('text or a number')]);
});

test('a wait that a no can void takes its key from a node that every such no redoes', () => {
  const steps = (key, target) => [
    step('quote', { output }),
    step('charge', { output }),
    wait('paid', { message, key }),
    check('settled', { target, maxKickbacks: 1 }),
  ];
  expect(said(steps('quote.id', 'quote'))).toEqual([]);
  expect(said(steps(undefined, 'quote'))).toEqual([expect.stringContaining('it has no `key`')]);
  expect(said(steps('quote.id', ['quote', 'charge']))).toEqual([expect.stringContaining('that "charge" returns')]);
  expect(said([list({}, steps('charge.id', 'quote'))])).toEqual([]);
  expect(said([list({}, steps('item.path', 'quote'))])).toEqual([expect.stringContaining('not made afresh')]);
  expect(said([list({}, [wait('paid', { message, key: 'item.path' })])])).toEqual([]);
});

describe('the prover', () => {
  const gate = (target, condition) => check('gate', { target, when: condition, maxKickbacks: 1 });
  const builds = (system) => step(system, { when: { 'input.systems': { contains: system } } });

  test('knows what a list can contain', () => {
    expect(said([builds('linux'), builds('mac'), gate(['linux', 'mac'])])).toEqual([]);
    expect(said([builds('linux'), gate('linux', { 'input.systems': { contains: 'mac' } })])).toEqual([
      expect.stringContaining('input.systems contains "mac", input.systems lacks "linux"'),
    ]);
  });

  test('knows that `null` does not exist, and that a field is inside its object', () => {
    const apply = step('apply', { when: { 'input.coupon': { exists: true } } });
    expect(said([apply, gate('apply', { 'input.coupon.off': { gt: 0 } })])).toEqual([]);
    expect(said([apply, gate('apply')])).toEqual([expect.stringContaining('input.coupon = null')]);
  });

  test('follows `ran` through any number of nodes, both ways', () => {
    const chain = Array.from({ length: 1000 }, (_, at) =>
      step(`n${at}`, { when: at === 0 ? { 'input.count': 1 } : { [`n${at - 1}`]: { ran: true } } }),
    );
    expect(said([...chain, gate('n0', { n999: { ran: true } })])).toEqual([]);
    expect(said([...chain, gate('n999', { n0: { ran: true } })])).toEqual([]);
    expect(said([...chain, gate('n0', { n999: { ran: false } })])).toEqual([
      expect.stringContaining('values: input.count = 2 |'),
    ]);
  });

  test("lets a config's rule apply where the schema lacks the path that must exist", () => {
    const rule = requireBefore('scan', 'go', { mode: 'block', when: { 'input.secret': { exists: true } } });
    const declaration = flow([step('go'), step('scan')]);
    const { manifest } = build(declaration, undefined, { config: defineConfig({ rules: [rule] }), unchecked: true });
    expect(manifest.rules).toMatchObject([{ unknown: ['input.secret'], status: 'monitored' }]);
  });
});
