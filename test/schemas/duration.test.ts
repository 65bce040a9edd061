import { expect, test } from 'vitest';
import { durationSchema } from '../../schemas/declaration/duration.js';

test.each([
  ['1ms', 1],
  ['1m', 60_000],
  ['5 MIN', 300_000],
  ['1.5h', 5_400_000],
  ['3 days', 259_200_000],
  ['3D', 259_200_000],
])('%s is %d ms', (text, expected) => {
  expect(durationSchema.parse(text)).toBe(expected);
});

test.each(['30', '1M', '1 M', '1mo', '1 month', '1h30m', 'P3D', '0s', '11y'])('%s is refused', (text) => {
  expect(() => durationSchema.parse(text)).toThrow("such as '30s' or '3d'");
});
