import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { eventSchema, requestKindSchema } from '../../../schemas/run/events.js';
import { decide, notesOf, yes } from '../conformance/play.js';
import { expense } from './fixtures/format-1/workflow.js';
import { Stage } from './stage.js';

const fixture = (name) => readFileSync(new URL(`fixtures/format-1/${name}`, import.meta.url));
const EVENTS = fixture('events.jsonl')
  .toString()
  .trimEnd()
  .split('\n')
  .map((line) => JSON.parse(line));

function openCopy(workflow) {
  const stage = new Stage();
  stage.write('data/runs.db', fixture('runs.db'));
  return stage.open(workflow);
}

test('the database of format 1 reads as its log, which has every type of event and every kind of request', async () => {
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
  expect(new Set(EVENTS.map(({ type }) => type))).toEqual(
    new Set(eventSchema.options.map(({ shape }) => shape.type.value)),
  );
  expect(new Set((await engine.requests({ for: 'dana' })).map(({ kind }) => kind))).toEqual(
    new Set(requestKindSchema.options),
  );
});

test('its unfinished runs finish without a migration, and redo nothing', async () => {
  const workflow = expense();
  const engine = openCopy(workflow);
  await engine.retry('failed');
  for (const id of ['on-suspend', 'on-approval', 'on-hold', 'on-budget', 'interrupted', 'failed']) {
    let run = await engine.resume(id);
    while (run.status === 'paused') {
      const [{ kind, label }] = run.requests;
      run = await decide(engine, run, label, kind === 'suspend' ? { by: 'sam', value: 'sales' } : yes());
    }
    expect(run).toMatchObject({ status: 'passed', outputs: { pay: 'pay 1', review: { form: { code: 'travel' } } } });
  }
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
