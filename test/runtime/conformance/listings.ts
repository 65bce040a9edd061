import { expect } from 'vitest';
import { step } from '../../../compiler/dsl/index.js';
import { ask, flow, reviewed } from '../../support/flows.js';
import { eventually, labelsOf, refusal, requestAt, yes } from './play.js';

const idsOf = (items) => items.map(({ id }) => id);

export function listings(test) {
  test('runs are listed newest first, filtered and paged', async ({ open }) => {
    const [review, quick] = [reviewed(), flow([step('only')], {}, { name: 'quick' })];
    const engine = await open([review, quick]);
    for (const [id, workflow] of [
      ['a', review],
      ['b', quick],
      ['c', review],
    ])
      await engine.start(workflow, undefined, { id });
    await eventually(async () => {
      expect(idsOf(await engine.runs())).toEqual(['c', 'b', 'a']);
      expect(idsOf(await engine.runs({ status: 'paused' }))).toEqual(['c', 'a']);
      expect(await engine.runs({ workflow: 'quick' })).toEqual([await engine.get('b')]);
      expect(idsOf(await engine.runs({ limit: 2 }))).toEqual(['c', 'b']);
      expect(idsOf(await engine.runs({ limit: 2, after: 'b' }))).toEqual(['a']);
    });
    for (const filter of [{ limit: 0 }, { status: 'done' }, { state: 'paused' }])
      await refusal(engine.runs(filter), 'option-invalid');
  });

  test('runs are found by their starter, however the name is spelt, and requests are counted', async ({ open }) => {
    const workflow = reviewed({ approvers: ['dana'] });
    const engine = await open([workflow]);
    for (const [id, by] of [
      ['a', 'Zoë'],
      ['b', 'sam'],
      ['c', undefined],
      ['d', 'ZOË'],
    ])
      await engine.start(workflow, {}, { id, by });
    const found = async (filter) => (await engine.runs(filter)).map(({ id }) => id);
    expect(await found({ startedBy: 'zoë' })).toEqual(['d', 'a']);
    expect(await found({ startedBy: 'zoë', after: 'd', status: 'paused' })).toEqual(['a']);
    expect(await found({ startedBy: 'nobody' })).toEqual([]);
    const counts = [{ for: 'dana' }, { for: 'sam' }, { limit: 3 }, { workflow: 'other' }];
    expect(await Promise.all(counts.map((filter) => engine.countRequests(filter)))).toEqual([4, 0, 3, 0]);
  });

  test('open requests are listed oldest first, filtered and paged, even past one that has closed', async ({ open }) => {
    const [review, other] = [reviewed(), flow([ask('sign')], {}, { name: 'other' })];
    const engine = await open([review, other]);
    const all = [];
    for (const workflow of [review, other, review]) all.push(...(await engine.start(workflow)).requests);
    await eventually(async () => {
      expect(await engine.requests()).toEqual(all);
      expect(await engine.requests({ workflow: 'other' })).toEqual([all[1]]);
      expect(await engine.requests({ runId: all[2].runId })).toEqual([all[2]]);
      expect(await engine.requests({ limit: 2 })).toEqual(all.slice(0, 2));
    });
    await engine.answer(all[1].id, yes());
    await eventually(async () => {
      expect(await engine.requests()).toEqual([all[0], all[2]]);
      expect(await engine.requests({ after: all[1].id })).toEqual([all[2]]);
    });
  });

  test("a person's list has only what still waits for that person", async ({ start }) => {
    const gates = {
      anyone: {},
      named: { approvers: ['Dana', 'lee'], quorum: 2 },
      group: { approvers: ['@finance'] },
      others: { excludeStarter: true },
      later: { approvers: ['lee'], escalate: { after: '1d', to: ['dana'] } },
    };
    const { engine, run } = await start(
      flow(Object.entries(gates).map(([label, options]) => ask(label, { needs: [], ...options }))),
      undefined,
      { by: 'sam' },
    );
    const lists = (filter, labels) =>
      eventually(async () => expect(labelsOf(await engine.requests(filter))).toEqual(labels));
    await lists({ for: ' dana' }, ['anyone', 'named', 'others']);
    await lists({ for: 'Sam', groups: ['finance'] }, ['anyone', 'group']);
    await engine.answer(requestAt(run, 'named').id, yes('dana'));
    await lists({ for: 'dana' }, ['anyone', 'others']);
    await lists({ for: 'lee' }, ['anyone', 'later', 'named', 'others']);
  });

  test('a request is found by the start of its id, but answered only by all of it', async ({ start }) => {
    const { engine, run } = await start(reviewed());
    const [request] = run.requests;
    await eventually(async () => expect(await engine.request(request.id.slice(0, -1))).toEqual(request));
    await refusal(engine.request(request.id.slice(0, 3)), 'request-unknown');
    await refusal(engine.answer(request.id.slice(0, -1), yes()), 'request-unknown');
  });

  test('changes tells of each run that changed after a cursor', async ({ open }) => {
    const review = reviewed();
    const [engine, watcher] = [await open(review), await open([])];
    let { runIds, cursor } = await watcher.changes();
    expect(runIds).toEqual([]);
    const hears = (runId) =>
      eventually(async () => {
        ({ runIds, cursor } = await watcher.changes(cursor));
        expect(runIds).toContain(runId);
      });
    const run = await engine.start(review);
    await hears(run.id);
    await engine.answer(run.requests[0].id, yes());
    await hears(run.id);
  });
}
