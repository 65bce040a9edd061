import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { z } from 'zod';
import * as mini from 'zod/mini';
import { z as z3 } from 'zod/v3';
import { approval, artifact, step, workflow } from '../../../compiler/dsl/index.js';
import { artifactsIn } from '../../../schemas/values/find-artifacts.js';
import { build, diagnose } from '../../support/build.js';

const giving = (output) => workflow('flow', { steps: [step('work', { output })] });
const outputOf = (output) => build(giving(output)).manifest.nodes[0].output;
const tree = z.object({
  get children() {
    return z.array(tree);
  },
});
const endless = () => z.object({ left: z.lazy(endless), right: z.lazy(endless) });

test.each([
  ['a date', z.date()],
  ['a date at "a.*"', z.object({ a: z.array(z.coerce.date()).optional() })],
  ['a map', z.map(z.string(), z.string())],
  ['a set at "1"', z.tuple([z.string(), z.set(z.string())])],
  ['a bigint', z.union([z.string(), z.literal(1n)])],
  ['a bigint at "*"', z.record(z.string(), z.bigint())],
  ['a date', z.string().pipe(z.coerce.date())],
  ['a date', z.codec(z.string(), z.date(), { decode: (text) => new Date(text), encode: String })],
  ['an instance of a class', z.instanceof(URL).describe('A link.')],
  ['an instance of a class', z.union([z.instanceof(URL), z.instanceof(Buffer)])],
  ['a date', z.lazy(() => z.date())],
  ['a schema without end', endless()],
])('a schema with %s is refused (%#)', (words, schema) => {
  expect(diagnose(giving(schema))).toMatchObject([
    { code: 'schema-unrepresentable', labels: ['work'], message: expect.stringContaining(`has ${words},`) },
  ]);
});

test('every schema of a workflow is examined', () => {
  const bad = z.object({ at: z.date() });
  const steps = [
    step('work', { suspend: { question: 'When?', detail: bad, value: bad } }),
    approval('ok', { question: 'Fine?', final: true, form: bad }),
  ];
  const options = diagnose(workflow('flow', { input: bad, steps })).map(({ message }) => message.split('`')[1]);
  expect(options).toEqual(['input', 'suspend.detail', 'suspend.value', 'form']);
});

test.each([
  z.string().trim().refine(Boolean),
  z.coerce.number().pipe(z.int()),
  z.iso.datetime().nullable().default(null),
  z.number().catch(0),
  z.json(),
  z.unknown(),
  tree,
  z.string().transform(Number),
  z.preprocess(String, z.string()),
  z.stringbool(),
  z.custom((value) => typeof value === 'object'),
  z.date().transform((date) => date.toISOString()),
  z
    .set(z.bigint())
    .default(new Set([1n]))
    .transform(String),
  z.string().catch(({ issues }) => `${issues.length} issues`),
  z.union([z.string(), z.instanceof(Uint8Array), z.undefined()]),
  z
    .string()
    .refine(async () => true)
    .default('a'),
  z.object({ a: z.string().meta({ id: 'twice' }), b: z.number().meta({ id: 'twice' }) }),
  z.void(),
  mini.object({ a: mini.string() }),
])('a schema of JSON values is accepted (%#)', (schema) => {
  expect(diagnose(giving(schema))).toEqual([]);
});

test('what a person types is described before defaults, and an output after them', () => {
  const schema = z.object({ size: z.number().default(3) });
  const steps = [
    step('work', { output: schema, suspend: { question: 'Size?', value: schema } }),
    approval('ok', { question: 'Fine?', final: true, form: schema }),
  ];
  const { input, nodes } = build(workflow('flow', { input: schema, steps })).manifest;
  expect([input, nodes[0].suspend.value, nodes[1].form, nodes[0].output].map(({ required }) => required)).toEqual([
    undefined,
    undefined,
    undefined,
    ['size'],
  ]);
  expect(input.properties.size.default).toBe(3);
});

test('a default that is random or tells the time stays out of the manifest', () => {
  const input = z.object({
    id: z.string().default(randomUUID).describe('An id.'),
    key: z.string().prefault(randomUUID),
    at: z.number().default(Date.now),
    piped: z.string().default(randomUUID).transform(Number),
    day: z.string().default(() => new Date().toISOString().slice(0, 10)),
  });
  const { manifest } = build(workflow('flow', { input, steps: [step('work', { output: input })] }));
  expect(JSON.stringify(manifest)).not.toMatch(/"(default|_prefault)"/);
  for (const { properties } of [manifest.input, manifest.nodes[0].output]) {
    expect(Object.values(properties)).toMatchObject(Array(5).fill({ 'x-remand-default': true }));
  }
});

test.each([
  ['a schema of zod 3', z3.object({ a: z3.string() })],
  ['a schema of valibot', { '~standard': { vendor: 'valibot', version: 1 } }],
  ['a schema of arktype', Object.assign(() => {}, { '~standard': { vendor: 'arktype', version: 1 } })],
  ['a schema of yup', { __isYupSchema__: true, type: 'object' }],
  ['a schema of TypeBox', { [Symbol.for('TypeBox.Kind')]: 'String', type: 'string' }],
  ['a JSON Schema', z.toJSONSchema(z.string())],
])('%s is named as such', (words, schema) => {
  expect(diagnose(giving(schema))).toMatchObject([
    { code: 'option-invalid', message: expect.stringContaining(words), help: expect.stringContaining('zod 4') },
  ]);
});

test('so is a zod 3 schema inside one of zod 4', () => {
  expect(diagnose(giving(z.object({ a: z.array(z3.string()) })))).toMatchObject([
    { code: 'schema-unrepresentable', message: expect.stringContaining('a schema of zod 3 at "a.*"') },
  ]);
});

test('an artifact stays one however its schema is wrapped, and a look-alike is none', () => {
  const file = { path: '/a', sha256: 'a'.repeat(64), size: 1 };
  const wrapped = [
    artifact(),
    artifact().describe('The tarball.').optional(),
    artifact().extend({ name: z.string() }).strict(),
  ];
  for (const schema of wrapped) expect(artifactsIn(file, outputOf(schema))).toEqual([file]);
  const listing = outputOf(z.object({ files: z.array(artifact().refine(Boolean)) }));
  expect(artifactsIn({ files: [file] }, listing)).toEqual([file]);
  expect(artifactsIn({ files: [], other: file }, listing)).toEqual([]);
  expect(artifactsIn(file, outputOf(z.object({ path: z.string(), sha256: z.string(), size: z.int() })))).toEqual([]);
});
