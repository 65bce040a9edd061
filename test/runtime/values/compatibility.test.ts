import { randomUUID } from 'node:crypto';
import { expect, test, vi } from 'vitest';
import { z } from 'zod';
import { step, workflow } from '../../../compiler/dsl/index.js';
import { WorkflowRegistry } from '../../../runtime/engine/registry.js';
import { findIncompatible } from '../../../runtime/engine/values/compatibility.js';
import { fillDefaults } from '../../../runtime/engine/values/defaults.js';
import { createPlan } from '../../../runtime/machine/index.js';
import { build } from '../../support/build.js';
import { ask } from '../../support/flows.js';

const LABELS = { input: 'input', output: 'make', form: 'review', value: 'make' };

/** One schema in every part that is stored. */
function load(schema) {
  const suspend = { question: 'Which?', value: schema ?? z.string() };
  const form = schema && z.object({ held: schema });
  const steps = [step('make', { output: schema, suspend }), ask('review', { form })];
  return new WorkflowRegistry([]).add(build(workflow('flow', { input: form, steps })));
}

async function change(before, after, value, { part = 'output', counts = true } = {}) {
  const [from, to] = [load(before).plan, load(after)];
  const values = [{ label: LABELS[part], part, value, counts }];
  const problem = findIncompatible(values, from, to.plan).get(LABELS[part]);
  return { problem, filled: await fillDefaults(values, from, to) };
}

const name = z.string();
const toNumber = z.string().pipe(z.coerce.number());
const dropping = z.object({ secret: name.transform(() => undefined) });
const tagged = (kind, shape = {}) => z.object({ kind: z.literal(kind), ...shape });
const either = (...options) => z.discriminatedUnion('kind', options);

test.each([
  ['a longer minimum', name, name.min(3), 'x', 'output: Too small: expected string to have >=3 characters'],
  ['another type', z.array(name), z.array(z.number()), ['x'], 'output.0: Invalid input: expected number'],
  ['a new field', z.object({}), z.object({ name }), {}, 'output.name: is missing'],
  ['a new transformed field', z.object({}), z.object({ size: name.transform(Number) }), {}, 'output.size: is missing'],
  ['a removed choice', z.enum(['a', 'b']), z.enum(['b', 'c']), 'a', 'output: Invalid input: expected "b" or "c"'],
  ['a removed option', either(tagged('a'), tagged('b')), either(tagged('b')), { kind: 'a' }, 'output.kind'],
  ['a format', name, z.email(), 'x', 'output: Invalid email'],
  ['a format without a pattern', name, z.url(), 'x', 'output: Invalid URL'],
  ['a second pattern', name.regex(/a/), name.regex(/a/).regex(/b/), 'a', 'must match pattern /b/'],
  ['a whole number', z.number(), z.int(), 1.5, 'expected integer'],
  ['a shorter list', z.array(name), z.array(name).max(1), ['a', 'b'], 'Too big'],
  ['a longer tuple', z.tuple([name]), z.tuple([name, name]), ['a'], 'Too small'],
  ['tighter keys', z.record(name, name), z.record(name.min(2), name), { a: 'x' }, 'output.a: Too small'],
  ['an output where there was none', undefined, name, undefined, 'output: is missing'],
  ['an output that is no longer optional', name.optional(), name, undefined, 'output: is missing'],
  ['a tighter end of a pipe', toNumber, z.string().pipe(z.coerce.number().min(5)), 3, 'Too small'],
])('%s stops a value', async (_, before, after, value, problem) => {
  expect(await change(before, after, value)).toEqual({ problem: expect.stringContaining(problem), filled: [] });
});

test.each([
  ['a removed field', z.object({ name }), z.object({}), { name: 'x' }],
  ['a new optional field', z.object({}), z.object({ name: name.optional() }), {}],
  ['a new optional output', undefined, name.optional(), undefined],
  ['a field that its transform took out', dropping, dropping.extend({ name: name.optional() }), {}],
  ['a removed output', name, undefined, 'x'],
  ['a default outside its checks', z.email().default(''), z.email().default('').describe('Copy to'), ''],
  ['a refinement', name, name.refine(() => false).describe('Never'), 'x'],
  ['a transform', name, name.transform(() => expect.unreachable()), 'x'],
  ['a pattern with flags', name, name.regex(/^\p{L}+$/u).regex(/^é/i), 'École'],
  ['a pattern that is not valid with the u flag', name, name.regex(/^a-@$/), 'a-@'],
  ['a local time', name, z.iso.datetime({ local: true }), '2030-01-01T10:00:00'],
  ['a new option', either(tagged('a')), either(tagged('b', { name: name.default('x') }), tagged('a')), { kind: 'a' }],
])('%s leaves a value as it is', async (_, before, after, value) => {
  expect(await change(before, after, value)).toEqual({ problem: undefined, filled: [] });
});

test.each(['input', 'form', 'value'])('a stored %s is held against the output side', async (part) => {
  const value = part === 'value' ? 3 : { held: 3 };
  expect((await change(toNumber, z.number(), value, { part })).problem).toBeUndefined();
  expect((await change(z.number(), toNumber, value, { part })).problem).toBeUndefined();
  expect((await change(toNumber, name, value, { part })).problem).toContain('expected string');
});

test('under a manifest of format 1, a fault that the value already had is excused, and no other', () => {
  const shape = { cc: z.email().default(''), tags: z.array(name) };
  const { parsedInput: _, ...manifest } = load(z.object(shape).nullable()).plan.manifest;
  const values = [{ label: 'input', part: 'input', value: { held: { cc: '', tags: [] } }, counts: true }];
  const under = (changed) =>
    findIncompatible(values, createPlan(manifest, 'old'), load(z.object({ ...shape, ...changed }).nullable()).plan);
  expect([under({}).size, under({ cc: z.email() }).size]).toEqual([0, 0]);
  expect([...under({ tags: z.array(name).min(1) })]).toEqual([['input', expect.stringMatching(/^input.held.tags: /)]]);
});

const size = z.number().default(1);
const [bare, sized] = [z.object({ name }), z.object({ name, size })];
const [item, sizedItem] = [{ name: 'x' }, { name: 'x', size: 1 }];
const tree = (shape) => {
  const node = z.object({ ...shape, children: z.array(z.lazy(() => node)) });
  return node;
};

test.each([
  ['an object', bare, sized, item, sizedItem],
  ['a list', z.array(bare.nullable()), z.array(sized.nullable()), [item, null], [sizedItem, null]],
  ['a tuple', z.tuple([name, bare]), z.tuple([name, sized]), ['a', item], ['a', sizedItem]],
  ['a record', z.record(name, bare), z.record(name, sized), { constructor: item }, { constructor: sizedItem }],
  ['an intersection', bare, bare.and(z.object({ size })), item, sizedItem],
  ['the end of a pipe', bare, z.preprocess(() => expect.unreachable(), sized), item, sizedItem],
  ['a refined object', bare, sized.refine(() => expect.unreachable()), item, sizedItem],
  ['a field that was optional', bare.extend({ size: z.number().optional() }), sized, item, sizedItem],
  ['an object that has lost a field', bare, z.object({ size }), item, sizedItem],
  ['a prefault', bare, bare.extend({ size: toNumber.prefault('1') }), item, sizedItem],
  ['a catch', bare, bare.extend({ size: z.number().catch(1) }), item, sizedItem],
  ['a transformed default', bare, bare.extend({ size: name.default('a').transform((s) => s.length) }), item, sizedItem],
  ['a default of null', bare, bare.extend({ size: name.nullable().default(null) }), item, { ...item, size: null }],
  ['a new output', undefined, size, undefined, 1],
  [
    'a tree',
    tree({}),
    tree({ size }),
    { children: [{ children: [] }] },
    { size: 1, children: [{ size: 1, children: [] }] },
  ],
  [
    'a tagged union',
    z.array(either(tagged('a'), tagged('b'))),
    z.array(either(tagged('a', { size }), tagged('b', { size: z.number().default(2) }))),
    [{ kind: 'b' }, { kind: 'a' }],
    [
      { kind: 'b', size: 2 },
      { kind: 'a', size: 1 },
    ],
  ],
  [
    'a union that is told apart by what its pipes give',
    z.union([bare, z.object({ name: toNumber })]),
    z.union([sized, z.object({ name: toNumber, size: z.number().default(2) })]),
    { name: 3 },
    { name: 3, size: 2 },
  ],
])('a default is filled in: %s', async (_, before, after, value, expected) => {
  const original = structuredClone(value);
  expect(await change(before, after, value)).toEqual({
    problem: undefined,
    filled: [{ label: 'make', part: 'output', value: expected }],
  });
  expect(value).toEqual(original);
});

test('a computed default is computed for each place, and stored parts are not parsed again', async () => {
  const shout = vi.fn((text) => `${text}!`);
  const before = z.object({ name: name.transform(shout) });
  const { filled } = await change(z.array(before), z.array(before.extend({ id: name.default(randomUUID) })), [
    { name: 'a!' },
    { name: 'b!' },
  ]);
  const [first, second] = filled[0].value;
  expect([first.name, second.name, first.id.length, first.id === second.id]).toEqual(['a!', 'b!', 36, false]);
  expect(shout).not.toHaveBeenCalled();
});

test('a part that a transform took out is not filled in again', async () => {
  const before = z.object({ name: name.default('x').transform((text) => text || undefined) });
  expect((await change(before, before.extend({ size }), {})).filled[0].value).toEqual({ size: 1 });
});

test('a yes from before there was a form counts as an empty form', async () => {
  expect((await change(undefined, size, undefined, { part: 'form' })).filled[0].value).toEqual({ held: 1 });
  expect((await change(undefined, name, undefined, { part: 'form' })).problem).toBe('form.held: is missing');
});

test('a reply keeps its number', async () => {
  const values = [{ label: 'make', part: 'value', reply: 1, value: item, counts: true }];
  expect(await fillDefaults(values, load(bare).plan, load(sized))).toEqual([
    { label: 'make', part: 'value', reply: 1, value: sizedItem },
  ]);
});

test('a voided output stops nothing: it gains defaults, or is dropped if it no longer fits', async () => {
  expect((await change(bare, sized, item, { counts: false })).filled[0].value).toEqual(sizedItem);
  expect(await change(bare, name, item, { counts: false })).toStrictEqual({
    problem: undefined,
    filled: [{ label: 'make', part: 'output' }],
  });
});

test('a default that its own schema refuses is named', async () => {
  await expect(change(bare, bare.extend({ cc: z.email().prefault('') }), item)).rejects.toMatchObject({
    code: 'value-incompatible',
    message: expect.stringContaining('output.cc: Invalid email'),
  });
});

test('deeply nested unions are walked without trying every combination', async () => {
  const expression = (shape) => {
    const inner = z.lazy(() => schema);
    const schema = z.union([z.null(), ...['a', 'b', 'c'].map((kind) => tagged(kind, { inner, ...shape }))]);
    return schema;
  };
  const nested = (extra) => Array.from({ length: 60 }).reduce((inner) => ({ kind: 'c', inner, ...extra }), null);
  const { filled } = await change(expression({}), expression({ size }), nested({}));
  expect(filled[0].value).toEqual(nested({ size: 1 }));
});
