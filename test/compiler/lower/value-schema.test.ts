import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { z } from 'zod';
import * as mini from 'zod/mini';
import { approval, artifact, step, workflow } from '../../../compiler/dsl/index.js';
import { artifactsIn } from '../../../schemas/values/artifact.js';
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
  ['a transform', z.string().transform(Number).pipe(z.number())],
  ['a transform', z.preprocess(String, z.string())],
  ['a transform', z.stringbool()],
  ['a custom type', z.instanceof(URL)],
  ['undefined', z.void()],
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
    day: z.string().default(() => new Date().toISOString().slice(0, 10)),
  });
  const { manifest } = build(workflow('flow', { input, steps: [step('work', { output: input })] }));
  expect(JSON.stringify(manifest)).not.toMatch(/default|prefault/);
});

test('an artifact stays one however its schema is wrapped, and a look-alike is none', () => {
  const file = { path: '/a', sha256: 'a'.repeat(64), size: 1 };
  const wrapped = [
    artifact(),
    artifact().describe('The tarball.').optional(),
    artifact().extend({ name: z.string() }).strict(),
    z.object({ files: z.array(artifact().refine(Boolean)) }),
  ];
  for (const schema of wrapped) expect(artifactsIn(file, outputOf(schema))).toEqual([file]);
  expect(artifactsIn(file, outputOf(z.object({ path: z.string(), sha256: z.string(), size: z.int() })))).toEqual([]);
});
