import { expect, test } from 'vitest';
import { PAGE_SIZE } from '../../../runtime/engine/api.js';
import { reviewed } from '../../support/flows.js';
import { eventually, refusal } from '../conformance/play.js';
import { Stage } from './stage.js';

async function allPages(list) {
  const items = [];
  for (let page = await list(); page.length > 0; page = await list({ after: page.at(-1).id })) {
    expect(page.length).toBeLessThanOrEqual(PAGE_SIZE);
    items.push(...page);
  }
  return items;
}

test('a worker drives more runs than it holds at once, and pages reach them all', async () => {
  const review = reviewed({ approvers: ['dana', '@editors'] });
  const engine = new Stage().open(review);
  let { cursor } = await engine.changes();
  const ids = Array.from({ length: 2.5 * PAGE_SIZE }, (_, index) => `run-${index}`);
  for (const id of ids) await engine.start(review, undefined, { id, drive: false });
  void engine.work();
  await eventually(async () => expect(await engine.runs({ status: 'running' })).toEqual([]));

  expect((await allPages((page) => engine.runs(page))).map(({ id }) => id)).toEqual(ids.toReversed());
  const requests = await allPages((page) => engine.requests({ ...page, for: 'dana', groups: ['editors'] }));
  expect(requests.map(({ runId }) => runId).sort()).toEqual(ids.toSorted());
  const changed = [];
  for (let page = await engine.changes(cursor); page.runIds.length > 0; page = await engine.changes(cursor)) {
    changed.push(...page.runIds);
    ({ cursor } = page);
  }
  expect(changed.sort()).toEqual(ids.toSorted());
  await refusal(engine.changes('yesterday'), 'option-invalid');
});

test('a start of an id that fits two requests names both', async () => {
  const stage = new Stage();
  const review = reviewed();
  const engine = stage.open(review);
  for (const id of ['one', 'two']) await engine.start(review, undefined, { id });
  stage.sql("UPDATE requests SET id = 'abcd' || key");
  expect((await refusal(engine.request('ABCD'), 'request-ambiguous')).message).toContain('abcd1, abcd2');
});

test('one listing may be longer than the engine reads at once', async () => {
  const review = reviewed();
  const engine = new Stage().open(review);
  const ids = Array.from({ length: 450 }, (_, index) => `run-${index}`);
  await Promise.all(ids.map((id) => engine.start(review, undefined, { id, drive: false })));
  const listed = async (limit) => (await engine.runs({ limit })).map(({ id }) => id);
  expect(await listed(5000)).toEqual(ids.toReversed());
  expect(await listed(201)).toEqual(ids.toReversed().slice(0, 201));
});
