import { randomUUID } from 'node:crypto';
import fc from 'fast-check';
import { expect } from 'vitest';
import { z } from 'zod';

// A sample is a schema, a value for it, and what must become of that value, worked out without zod:
//   schema(isNew)  the schema before, or after, each of its objects gained a field with a default
//   given, stored  the value as it goes in, and as parsing must leave it
//   filled         the stored value once the new defaults are filled in
//   probe          the path of a scalar in it that a condition can read, if there is one

/** What refinements read. A test moves it on once its values have been accepted. */
export const clock = { isLate: false };

const leaf = (schema, given, stored, isReadable = true) => ({
  schema: () => schema,
  given,
  stored,
  filled: stored,
  probe: isReadable ? [] : undefined,
});
const isInTime = () => !clock.isLate;
const anyId = expect.stringMatching(/^[0-9a-f-]{36}$/);
const word = fc.constantFrom('a', 'tea', 'Élan');
const count = fc.integer({ min: 0, max: 99 });

const leaves = fc.oneof(
  word.map((text) => leaf(z.string().min(1), text, text)),
  word.map((text) => leaf(z.string().refine(isInTime), text, text)),
  word.map((text) => leaf(z.string().trim().toUpperCase(), ` ${text} `, text.toUpperCase())),
  word.map((text) =>
    leaf(
      z
        .string()
        .max(text.length)
        .overwrite((it) => `${it}!`),
      text,
      `${text}!`,
    ),
  ),
  word.map((text) =>
    leaf(
      z.string().transform(async (it) => `${it}!`),
      text,
      `${text}!`,
      false,
    ),
  ),
  word.map((text) => leaf(z.custom(isInTime), text, text, false)),
  count.map((number) => leaf(z.string().pipe(z.coerce.number()), String(number), number)),
  count.map((number) =>
    leaf(
      z
        .int()
        .transform((it) => it * 100)
        .pipe(z.int()),
      number,
      number * 100,
    ),
  ),
  count.map((number) =>
    leaf(
      z.preprocess((it) => Number(it) + 1, z.int()),
      number,
      number + 1,
    ),
  ),
  fc.constantFrom(
    leaf(z.email().default(''), undefined, ''),
    leaf(z.array(z.string()).min(1).default([]), undefined, [], false),
    leaf(z.int().min(1).catch(0), 'many', 0),
    leaf(z.string().pipe(z.coerce.number()).prefault('7'), undefined, 7),
    leaf(z.string().default(randomUUID), undefined, anyId, false),
    leaf(z.stringbool(), 'no', false),
    leaf(z.string().nullable(), null, null),
  ),
);

/** Each a new field, and what it must be filled with. */
const additions = fc.constantFrom(
  [z.boolean().default(true), true],
  [z.email().default(''), ''],
  [z.string().default(randomUUID), anyId],
  [z.object({ depth: z.int().default(2) }).prefault({}), { depth: 2 }],
  [
    z
      .string()
      .default('four')
      .transform((it) => it.length),
    4,
  ],
);

/** `shape` puts a part where the wrapped schema has it. */
const wrapping = (inner, wrap, shape = (part) => part, path = []) => ({
  schema: (isNew) => wrap(inner.schema(isNew), isNew),
  given: shape(inner.given),
  stored: shape(inner.stored),
  filled: shape(inner.filled),
  probe: inner.probe && [...path, ...inner.probe],
});

function object(inner, other, [added, value]) {
  const shape = (it, isNew) => z.object({ it, other: other.schema(isNew), ...(isNew && { added }) });
  return {
    ...wrapping(inner, shape, undefined, ['it']),
    given: { it: inner.given, other: other.given },
    stored: { it: inner.stored, other: other.stored },
    filled: { it: inner.filled, other: other.filled, added: value },
  };
}

/** No transform is run on a stored value, so its result gains no defaults. */
function transformed(inner) {
  const stored = { was: inner.stored };
  const schema = (isNew) => inner.schema(isNew).transform((was) => ({ was }));
  return { schema, given: inner.given, stored, filled: stored };
}

function union(inner, other, combine) {
  const option = (kind, it) => z.object({ kind: z.literal(kind), it });
  const wrap = (it, isNew) => combine([option('other', other.schema(isNew)), option('this', it)]);
  return { ...wrapping(inner, wrap, (it) => ({ kind: 'this', it })), probe: ['kind'] };
}

const WRAPPERS = [
  object,
  object,
  transformed,
  (inner, other) => union(inner, other, z.union),
  (inner, other) => union(inner, other, (options) => z.discriminatedUnion('kind', options)),
  (inner) =>
    wrapping(
      inner,
      (it) => z.array(it).min(2),
      (it) => [it, it],
      ['1'],
    ),
  (inner) =>
    wrapping(
      inner,
      (it) => z.tuple([z.null(), it, z.null()]),
      (it) => [null, it, null],
      ['1'],
    ),
  (inner) =>
    wrapping(
      inner,
      (it) => z.record(z.string(), it),
      (it) => ({ key: it }),
      ['key'],
    ),
  (inner) =>
    wrapping(
      inner,
      (it) => z.object({ it }).and(z.object({})),
      (it) => ({ it }),
      ['it'],
    ),
  (inner) => wrapping(inner, (it) => it.refine(isInTime)),
  (inner) => wrapping(inner, (it) => z.lazy(() => it).describe('Lazy.')),
  (inner) => ({ ...wrapping(inner, (it) => z.preprocess(([first]) => first, it)), given: [inner.given] }),
];

const { part } = fc.letrec((tie) => ({
  part: fc.oneof({ maxDepth: 3 }, leaves, {
    weight: 3,
    arbitrary: fc
      .tuple(fc.constantFrom(...WRAPPERS), tie('part'), tie('part'), additions)
      .map(([wrap, ...parts]) => wrap(...parts)),
  }),
}));

/** Samples whose schema is an object, as a form's must be, and gains `added: true`. */
export const samples = fc
  .tuple(part, part)
  .map(([inner, other]) => object(inner, other, [z.boolean().default(true), true]));
