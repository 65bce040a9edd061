import Ajv from 'ajv/dist/2020.js';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { requireHumanBefore, step, workflow } from '../../../compiler/dsl/index.js';
import { mayBeAbsent, parsedSchemas } from '../../../compiler/lower/values/parsed-schema.js';
import { shapeAt } from '../../../schemas/solver/shape.js';
import { diagnose } from '../../support/build.js';
import { ask } from '../../support/flows.js';

let calls = 0;
const LEAVES = [
  z.int().min(1).max(5),
  z
    .number()
    .max(3)
    .overwrite((number) => number * 10.5),
  z
    .int()
    .min(1)
    .default(() => -++calls / 2),
  z
    .int()
    .max(3)
    .catch(() => 9.5),
  z.number().meta({ maximum: 0 }),
  z.string().min(2).trim(),
  z.string().regex(/^A/i),
  z.enum(['a', 'b']),
  z.literal([undefined, 2]),
  z.unknown(),
  z.custom(),
  z.undefined(),
  z.stringbool(),
  z.coerce.number().pipe(z.int()),
];
const scalar = fc.constantFrom(undefined, null, 0, 2, 7, 1.5, '', 'a', ' a ', 'true', false);
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    scalar,
    fc.array(tie('value'), { maxLength: 2 }),
    fc.record({ a: tie('value'), b: tie('value') }, { requiredKeys: [], noNullPrototype: true }),
  ),
}));
const isJson = (data) =>
  !JSON.stringify(data, (_, part) => (Array.isArray(part) && part.includes(undefined) ? 'hole' : part))?.includes(
    'hole',
  );
const fallback = value.filter((data) => data !== undefined && isJson(data));
const WRAPPERS = [
  (a) => a.optional(),
  (a) => a.nullable(),
  (a) => a.describe('Described.').readonly(),
  (a) => a.meta({ id: `id${++calls}` }),
  (a) => a.refine(() => true),
  (a) => z.lazy(() => a),
  (a) => z.array(a).min(1),
  (a) => z.record(z.enum(['a', 'b']), a),
  (a) => z.looseRecord(z.enum(['a']), a),
  (a) => z.preprocess((given) => given ?? 2, a),
  (a) => a.transform((given) => (given === 2 ? undefined : [given])),
  (a, b) => z.object({ a, b }),
  (a, b) => z.object({ a, b }),
  (a, b) => z.tuple([a], b),
  (a, b) => z.union([a, b]),
  (a, b) => z.xor([a, b]),
  (a, b) => a.pipe(b),
  (a, b) => z.object({ a }).and(z.object({ b }).describe('Right.')),
  (a, b, data) => z.object({ a: a.default(data) }).and(z.object({ a: b.optional() })),
  (a, b, data) => z.object({ a: a.default(data) }).and(z.object({ a: b.optional() }).describe('Right.')),
  (a, _, data) => a.default(data),
  (a, _, data) => a.prefault(data),
  (a, _, data) => a.catch(data),
];
const { schema } = fc.letrec((tie) => ({
  schema: fc.oneof({ maxDepth: 3 }, fc.constantFrom(...LEAVES), {
    weight: 4,
    arbitrary: fc
      .tuple(fc.constantFrom(...WRAPPERS), tie('schema'), tie('schema'), fallback)
      .map(([wrap, ...parts]) => wrap(...parts)),
  }),
}));

/** An intersection throws if its sides give different values. */
function resultOf(zod, given) {
  try {
    return zod.safeParse(given);
  } catch {
    return { success: false };
  }
}

test('the output side is true of every value that a random schema gives', () => {
  const ajv = new Ajv({ strict: false, validateFormats: false, validateSchema: false, addUsedSchema: false });
  let judged = 0;
  const property = fc.property(schema, fc.array(value, { minLength: 30, maxLength: 30 }), (zod, inputs) => {
    const { parsed } = parsedSchemas(zod);
    const source = { schema: parsed, optional: mayBeAbsent(zod) };
    const validate = ajv.compile(parsed);
    for (const { data } of inputs
      .map((given) => resultOf(zod, given))
      .filter(({ success, data }) => success && isJson(data))) {
      judged++;
      const stored = data === undefined ? data : JSON.parse(JSON.stringify(data));
      const shown = `${JSON.stringify(stored)} of ${JSON.stringify(parsed)}`;
      expect(stored === undefined || validate(stored), shown).toBe(true);
      for (const path of [[], ['a'], ['0'], ['a', 'b']]) {
        const part = path.reduce((holder, key) => (typeof holder === 'object' ? holder?.[key] : undefined), stored);
        const { variants, optional } = shapeAt(source, path);
        // No condition can read a path that is not in the schema.
        if (variants.length === 0 && path.length > 0) continue;
        expect(
          part === undefined ? optional : variants.some((variant) => variant.admits(part)),
          `${path}: ${shown}`,
        ).toBe(true);
      }
    }
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
  expect(judged).toBeGreaterThan(5000);
});

const small = z.int().min(1).max(100);
const codesFor = (amount) => {
  const steps = [ask('review', { waiveWhen: { 'input.amount': { gte: 1 } } }), step('pay')];
  const rules = [requireHumanBefore('pay', { when: { 'input.amount': { gt: 100 } } })];
  return diagnose(workflow('flow', { input: z.object({ amount }), steps, rules })).map(({ code }) => code);
};

test.each([
  small,
  small.default(5),
  small.catch(5),
  small.refine(Boolean).default(5),
  z.string().transform(Number).pipe(small),
])('a proof may rest on bounds that every value keeps (%#)', (amount) => {
  expect(codesFor(amount)).toEqual([]);
});

test.each([
  small.default(500),
  small.default(() => ++calls),
  small.catch(500),
  small.catch(({ input }) => Number(input)),
  small.overwrite((amount) => amount * 100),
  small.transform((amount) => amount * 100),
  z.number().meta({ maximum: 100 }),
])('a proof does not rest on bounds that a value can get round (%#)', (amount) => {
  expect(codesFor(amount)).toEqual(['rule-unproven']);
});
