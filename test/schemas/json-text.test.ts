import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseJsonText, parseNumberText, RoundedNumberError } from '../../schemas/values/json-text.js';

test.each([
  ['{"userId":7615917337495251231}', 'input.userId: 7615917337495251231 would be rounded to 7615917337495251000'],
  ['{"a":[1,{"b":-9007199254740993}]}', 'input.a.1.b: -9007199254740993 would be rounded to -9007199254740992'],
  ['9223372036854775808', 'input: 9223372036854775808 would be rounded to 9223372036854776000'],
  ['[7615917337495251231.0]', 'input.0: 7615917337495251231.0 would'],
  ['[7.615917337495251231e18]', 'input.0: 7.615917337495251231e18 would'],
  ['[1e400]', 'input.0: 1e400 would be rounded to Infinity'],
  ['{"a":1,"a":9007199254740993}', 'input.a: '],
  ['{"__proto__":9007199254740993}', 'input.__proto__: '],
  [`[${'9'.repeat(5000)}]`, `input.0: ${'9'.repeat(40)}… would`],
])('a number that would be rounded is refused by name (%#)', (text, message) => {
  expect(() => parseJsonText(text, 'input')).toThrow(RoundedNumberError);
  expect(() => parseJsonText(text, 'input')).toThrow(message);
});

test.each([
  '[9007199254740991,9007199254740992,-9007199254740992,1000000000000000000000,6.02e23]',
  '[0.1234567890123456789012,"7615917337495251231"]',
  '{"a":9007199254740993,"a":1,"b":1e21}',
  '{"__proto__":{"a":1e21}}',
])('%s reads as JSON.parse reads it', (text) => {
  expect(JSON.stringify(parseJsonText(text))).toBe(JSON.stringify(JSON.parse(text)));
});

test('whatever JSON.stringify wrote is taken', () => {
  fc.assert(
    fc.property(fc.json(), (text) => {
      expect(parseJsonText(text)).toEqual(JSON.parse(text));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('text that is not JSON is a SyntaxError, and deep nesting is left to the limits of values', () => {
  expect(() => parseJsonText('{a:1}')).toThrow(SyntaxError);
  expect(parseJsonText('['.repeat(50_000) + ']'.repeat(50_000))).toHaveLength(1);
});

test('a typed number may be written loosely, but is never rounded', () => {
  const typed = ['.5', '007', '+3', '-2.', '1E3', '+.1e22', '001000000000000000000000'];
  expect(typed.map((text) => parseNumberText(text))).toEqual([0.5, 7, 3, -2, 1000, 1e21, 1e21]);
  for (const text of ['', ' ', '0x10', '1,5', 'Infinity']) expect(parseNumberText(text)).toBeUndefined();
  expect(() => parseNumberText('+07615917337495251231', 'form.id')).toThrow(
    expect.objectContaining({ path: 'form.id', problem: expect.stringContaining('7615917337495251000') }),
  );
});
