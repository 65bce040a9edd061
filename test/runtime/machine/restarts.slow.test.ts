import { expect, test } from 'vitest';
import { expectSameVerdicts } from './restarts.js';

test('with a restart between every two writes, 250 runs that break every kind of rule keep their verdicts', () => {
  expect(expectSameVerdicts(250)).toEqual(new Set(['requireHumanBefore', 'requireBefore', 'neverAfter', 'atMost']));
});
