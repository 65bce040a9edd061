import { expect, test } from 'vitest';
import { MUTATIONS } from './mutations.js';
import { mutate, runSimulation } from './run.js';

// `simulation.slow.test.ts` plays enough seeds to reach all that a run can do, and plants faults.
test('40 seeds keep every invariant through crashes', async () => {
  const { failure, counts } = await runSimulation(40);
  expect(failure).toBeUndefined();
  expect(Object.keys(counts)).toEqual(
    expect.arrayContaining(['run-passed', 'kickback', 'crash before a commit', 'crash after a commit']),
  );
});

test('every planted fault still fits the source', () => {
  for (const name of Object.keys(MUTATIONS)) expect(() => mutate(name)).not.toThrow();
});
