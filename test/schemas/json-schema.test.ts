import { expect, test } from 'vitest';
import { z } from 'zod';
import { readSchema } from '../../schemas/values/json-schema.js';

const read = (schema) => readSchema(z.toJSONSchema(schema));
const typesOf = ({ variants }) => variants.map(({ type }) => type);

test('unions, lists of types and mixed literals give one variant for each type', () => {
  expect(typesOf(read(z.union([z.int(), z.string().nullable()])))).toEqual(['integer', 'string', 'null']);
  expect(read(z.literal(['a', 1, 'b'])).variants.map(({ choices }) => choices)).toEqual([['a', 'b'], [1]]);
  expect(read(z.union([z.literal('a'), z.enum(['a', 'b'])]).nullable())).toMatchObject({
    choices: ['a', 'b', null],
    nullable: true,
  });
  expect(read(z.union([z.literal('a'), z.string()])).choices).toBeUndefined();
  expect(read(z.never()).variants).toEqual([]);
});

test('an intersection has the properties of both sides, and only the values that both allow', () => {
  const left = z.object({ a: z.enum(['x', 'y']), n: z.number() }).describe('Left.');
  const right = z.object({ a: z.enum(['y', 'z']), n: z.int(), b: z.string().optional() }).meta({ id: 'right/side' });
  const [{ properties }] = read(z.intersection(left, right)).variants;
  expect([...properties].map(([name, { required }]) => [name, required])).toEqual([
    ['a', true],
    ['n', true],
    ['b', false],
  ]);
  expect(properties.get('a').schema.choices).toEqual(['y']);
  expect(typesOf(properties.get('n').schema)).toEqual(['integer']);
});

test('references are followed, in a recursive schema and in a document embedded in another', () => {
  const tree = z.object({
    size: z.int(),
    get next() {
      return tree.optional();
    },
  });
  const outer = readSchema({ type: 'object', properties: { form: z.toJSONSchema(tree) } });
  const deep = ['form', 'next', 'next', 'size'].reduce((schema, key) => schema.members(key)[0].schema, outer);
  expect(typesOf(deep)).toEqual(['integer']);
  expect(typesOf(readSchema({ anyOf: [{ $ref: '#' }, { type: 'string' }] }))).toEqual(['string']);
});

test('lists, tuples and records give their members', () => {
  const [pair] = read(z.tuple([z.string()], z.boolean())).variants;
  expect([pair.tupleLength, pair.member('0').required, typesOf(pair.member('7').schema)]).toEqual([
    1,
    true,
    ['boolean'],
  ]);
  expect(read(z.tuple([z.string()])).members('1')).toEqual([]);
  expect(typesOf(read(z.record(z.string(), z.number())).variants[0].rest)).toEqual(['number']);
  expect([...read(z.record(z.enum(['a', 'b']), z.number())).variants[0].properties.keys()]).toEqual(['a', 'b']);
  expect(read(z.object({})).members('constructor')).toEqual([]);
});

test('a schema that names no type is unknown at every depth', () => {
  expect(read(z.unknown())).toMatchObject({ isUnknown: true, nullable: false, choices: undefined });
  expect(read(z.unknown()).members('any')[0].schema.isUnknown).toBe(true);
});

test('annotations are found through references and past null', () => {
  const named = z.string().meta({ id: 'named', description: 'A name.' });
  expect(read(named.nullable()).keyword('description')).toBe('A name.');
  expect(read(named.nullable().default(null)).keyword('default')).toBe(null);
  expect(read(z.union([named, z.number()])).keyword('description')).toBeUndefined();
});
