import { expect, test } from 'vitest';
import { z } from 'zod';
import { artifact, step, workflow } from '../../compiler/dsl/index.js';
import { artifactsIn } from '../../schemas/values/find-artifacts.js';
import { build } from '../support/build.js';

const outputOf = (output) => build(workflow('flow', { steps: [step('make', { output })] })).manifest.nodes[0].output;

const plain = z.object({ path: z.string(), sha256: z.string(), size: z.number() });
const file = { path: '/here', sha256: 'a'.repeat(64), size: 1 };
const remote = { ...file, path: '/elsewhere' };
const tagged = (kind, it) => z.object({ kind: z.literal(kind), it });
const folder = z.object({
  file: artifact().optional(),
  copy: plain.optional(),
  inner: z.lazy(() => folder).optional(),
});

test.each([
  ['an object', z.object({ file: artifact(), remote: plain }), { file, remote }],
  ['an untyped field', z.object({ file: artifact(), more: z.unknown() }), { file, more: [remote] }],
  ['an extended artifact', artifact().extend({ remote: plain }), { ...file, remote }],
  ['a tuple', z.tuple([plain, artifact()]), [remote, file]],
  ['a record', z.object({ remote: plain }).catchall(artifact()), { remote, file }],
  ['an intersection', z.object({ file: artifact() }).and(z.object({ remote: plain })), { file, remote }],
  ['a recursive schema', folder, { copy: remote, inner: { inner: { file } } }],
  [
    'a list of a tagged union',
    z.array(z.discriminatedUnion('kind', [tagged('remote', plain), tagged('local', artifact())])),
    [
      { kind: 'remote', it: remote },
      { kind: 'local', it: file },
    ],
  ],
  ['a union told apart by its keys', z.union([z.strictObject({}), z.object({ file: artifact() })]), { file }],
  ['a union that could be either', z.union([plain, artifact()]), file],
  ['a union told apart by a check', z.array(z.union([artifact(), plain])), [{ ...remote, sha256: 'etag' }, file]],
  ['a default', z.object({ file: artifact().nullable().default(null), remote: plain }), { file, remote }],
  ['a transform', z.object({ made: artifact().transform((it) => [it]), remote: plain }), { made: [file], remote }],
  [
    'a transform that is piped',
    z
      .object({ file: artifact(), remote: plain })
      .transform((it) => it)
      .pipe(z.object({ file: artifact(), remote: plain })),
    { file, remote },
  ],
])('the artifact alone is found in %s', (_, schema, value) => {
  expect(artifactsIn(value, outputOf(schema))).toEqual([file]);
});

test('only the files within the given paths are found', () => {
  const schema = outputOf(z.object({ shown: z.array(artifact()), hidden: artifact() }));
  expect(artifactsIn({ shown: [file], hidden: remote }, schema, [['shown'], ['hidden', 'size']])).toEqual([file]);
});
