import { test } from 'vitest';
import { expectSameVerdicts } from './restarts.js';

// `restarts.slow.test.ts` plays enough runs to break every kind of rule.
test('with a restart between every two writes, 40 runs keep their verdicts', () => {
  expectSameVerdicts(40);
});
