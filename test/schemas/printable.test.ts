import fc from 'fast-check';
import { expect, test } from 'vitest';
import { printable, printableLines } from '../../schemas/values/text.js';

test.each([
  ['\u001b[2J', '\\u001b[2J'],
  ['\u009b31m', '\\u009b31m'],
  ['paid\rrefused', 'paid\\rrefused'],
  ['one\ntwo\u2028three', 'one\\ntwo\\u2028three'],
  ['\u202egnp.exe\u2066', '\\u202egnp.exe\\u2066'],
  ['\ud83d', '\\ud83d'],
])('spells out %j', (text, expected) => {
  expect(printable(text)).toBe(expected);
});

test('leaves ordinary text alone', () => {
  const text = 'Zoë\t日本語 שלום 👩‍👩‍👧 C:\\new';
  expect(printable(text)).toBe(text);
});

test('splits lines however they end', () => {
  expect(printableLines('a\r\nb\nc\rd')).toEqual(['a', 'b', 'c\\rd']);
});

test('keeps the meaning of a line of JSON', () => {
  const unit = fc.constantFrom('\\', '"', '\n', '\u007f', '\u0085', '\u202e', '\u2029', '\udc00', '😀', 'u');
  fc.assert(
    fc.property(fc.string({ unit }), (text) => JSON.parse(printable(JSON.stringify(text))) === text),
    { seed: 1 },
  );
});
