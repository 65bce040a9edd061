import { once } from 'node:events';
import { expect, test } from 'vitest';
import { decide, yes } from '../runtime/conformance/play.js';
import { Stage } from '../runtime/sqlite/stage.js';
import { reviewed } from '../support/flows.js';

test('an export is verified, and a run that is altered or damaged fails the command by name', async () => {
  const stage = new Stage();
  const audit = (...words) => stage.remand('audit', '--db', stage.db, ...words);
  expect(await audit()).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('no database') });
  const review = reviewed();
  const engine = stage.open(review);
  await decide(engine, await engine.start(review, undefined, { id: 'old' }), 'review', yes('lee'));
  await engine.start(review, undefined, { id: 'new', by: 'sam' });

  const { stdout: csv, ...rest } = await audit('--format', 'csv');
  expect(rest).toEqual({ code: 0, stderr: '' });
  stage.write('q1.csv', csv);
  await engine.prune({ endedBefore: new Date(Date.now() + 1000) });
  expect(await audit('--verify', 'q1.csv')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^pruned old: .*\n1 of 2 runs intact.\n$/),
  });

  stage.sql(`UPDATE events SET body = replace(body, '"by"', '"who"')`);
  const verified = await audit('--verify', 'q1.csv', '--json');
  expect([verified.code, JSON.parse(verified.stdout)]).toMatchObject([
    1,
    { ok: false, discrepancies: [{ runId: 'new', state: 'altered' }, { state: 'pruned' }] },
  ]);
  const damaged = await audit('--by', 'lee');
  expect(damaged).toMatchObject({ code: 1, stderr: expect.stringContaining('run new') });
  expect(JSON.parse(damaged.stdout)).toMatchObject({ type: 'damaged', runId: 'new' });
  expect(await audit('--since', 'yesterday')).toMatchObject({ code: 2, stdout: '' });
});

test('a reader that has seen enough ends an export quietly', async () => {
  const stage = new Stage();
  const long = reviewed({}, { write: () => 'x'.repeat(100_000) });
  const engine = stage.open(long);
  await Promise.all(Array.from({ length: 30 }, () => engine.start(long)));
  const { child, ended } = stage.start(['audit', '--db', stage.db]);
  await once(child.stdout, 'data');
  child.stdout.destroy();
  expect(await ended).toMatchObject({ code: 0, stderr: '' });
});
