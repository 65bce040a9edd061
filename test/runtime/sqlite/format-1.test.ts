import { expect, test } from 'vitest';
import { requestKindSchema } from '../../../schemas/run/events.js';
import { notesOf, reaches } from '../conformance/play.js';
import { expense } from './fixtures/format-1/workflow.js';
import { EVENTS, finishFormat1, fixture } from './format-1.js';
import { Stage } from './stage.js';

function openCopy(workflow) {
  const stage = new Stage();
  stage.write('data/runs.db', fixture('runs.db'));
  return Object.assign(stage.open(workflow), { stage });
}

test('the database of format 1 reads as its log, which has every kind of request', async () => {
  const engine = openCopy(expense());
  const runs = (await engine.runs()).reverse();
  expect(Object.fromEntries(runs.map(({ id, status }) => [id, status]))).toEqual({
    'on-suspend': 'paused',
    'on-approval': 'paused',
    'on-hold': 'paused',
    'on-budget': 'paused',
    interrupted: 'running',
    failed: 'failed',
    cancelled: 'cancelled',
    passed: 'passed',
  });
  expect((await Promise.all(runs.map(({ id }) => engine.events(id)))).flat()).toEqual(EVENTS);
  expect(new Set((await engine.requests({ for: 'dana' })).map(({ kind }) => kind))).toEqual(
    new Set(requestKindSchema.options),
  );
});

test('its runs are found by their starter, which the upgrade reads from their logs', async () => {
  const engine = openCopy(expense());
  const runs = await engine.runs();
  const { startedBy } = runs.find((run) => run.startedBy);
  expect(await engine.runs({ startedBy })).toEqual(runs.filter((run) => run.startedBy === startedBy));
  expect(engine.stage.sql('SELECT id FROM runs WHERE starter IS NULL')).toEqual([]);
});

test('its unfinished runs finish without a migration, and redo nothing', async () => {
  const workflow = expense();
  const engine = openCopy(workflow);
  await finishFormat1(engine);
  const drafts = workflow.calls('draft');
  expect(drafts).toMatchObject([
    { runId: 'on-suspend', round: 1, resumed: 'sales' },
    { runId: 'on-budget', round: 3, previous: 'draft 2' },
  ]);
  expect(notesOf(drafts[1].history)).toEqual(['the date is missing', 'the date is wrong']);
  // A key that changed between releases would let a payment that was under way be made twice.
  expect(workflow.calls('pay')[0]).toMatchObject({
    runId: 'failed',
    attempt: 2,
    idempotencyKey: '9a029b3c0418a3b155ac5e55134b4075',
  });
});

test('a worker goes on with its runs, and its requests leave the listings as they close', async () => {
  const engine = openCopy(expense());
  void engine.work();
  await reaches(engine, 'interrupted', 'paused');
  for (const { id } of await engine.runs({ status: 'paused' })) await engine.cancel(id);
  expect(engine.stage.sql('SELECT * FROM waiting')).toEqual([]);
});

test('a success that format 1 logged as a dropped result is read as a step that ran twice', async () => {
  const { stage } = openCopy(expense());
  const [{ key }] = stage.sql(
    "SELECT max(key) + 1 AS key FROM events WHERE run = (SELECT key FROM runs WHERE id = 'passed')",
  );
  const seq = EVENTS.filter(({ runId }) => runId === 'passed').length + 1;
  const dropped = {
    seq,
    at: EVENTS.at(-1).at,
    type: 'result-dropped',
    label: 'pay',
    execution: 41,
    message: 'it passed',
  };
  stage.sql(`INSERT INTO events (key, body) VALUES (${key}, '${JSON.stringify(dropped)}')`);
  expect((await stage.open().get('passed')).warnings).toMatchObject([{ code: 'ran-twice', label: 'pay' }]);
});
