import { expect, test } from 'vitest';
import { step } from '../../compiler/dsl/index.js';
import { Stage } from '../runtime/sqlite/stage.js';
import { flow, throwing } from '../support/flows.js';

test('prune counts, deletes, and says what it keeps and why', async () => {
  const stage = new Stage();
  const words = (age, ...more) => ['prune', '--db', stage.db, '--older-than', age, ...more];
  expect((await stage.json(...words('90d'))).value.error.code).toBe('database-missing');
  const failing = flow([step('work')], { work: throwing('no luck') });
  const engine = stage.open(failing);
  for (const id of ['failed', 'cancelled']) await engine.start(failing, undefined, { id });
  await engine.cancel('cancelled');
  expect(await stage.remand(...words('90'))).toMatchObject({ code: 2, stderr: expect.stringContaining('a duration') });
  expect((await stage.json(...words('90d'))).value).toMatchObject({ pruned: 0, kept: [] });
  expect((await stage.remand(...words('1ms', '--dry-run'))).stdout).toMatch(/^Would prune 1 run/);
  expect((await stage.remand(...words('1ms'))).stdout).toMatch(
    /^Pruned 1 run .*\nKept 1 run that could be.*: failed\n$/,
  );
  expect((await stage.json('show', 'cancelled', '--db', stage.db)).value.error.code).toBe('run-pruned');
});
