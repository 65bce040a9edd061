import { expect, test } from 'vitest';
import { compare } from './exploration/compare.js';

// `soundness.slow.test.ts` explores ten times as many, of every family.
test.each(['plain', 'conditional', 'guarded'])('the compiler foresees each fault of 10 %s workflows', (family) => {
  const { missed, falseAlarms, counts } = compare(family, 1, 10);
  expect({ missed, falseAlarms }).toEqual({ missed: [], falseAlarms: [] });
  expect(counts['workflows that compile'][0]).toBeGreaterThan(0);
});
