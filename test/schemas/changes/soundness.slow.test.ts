import { expect, test } from 'vitest';
import { FAMILIES, judgeEdits } from './exploration/judge-edits.js';

// `exploration/measure.ts` runs many more, and gives the rate of false alarms.
test.each(FAMILIES)('an edit that lets a run do something on less is weaker: %s workflows', (family) => {
  const { missed, weakening, harmless, cosmetic } = judgeEdits(family, 1, 25);
  expect(missed).toEqual([]);
  expect(Math.min(weakening, harmless, cosmetic)).toBeGreaterThan(0);
});
