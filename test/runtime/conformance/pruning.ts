import { expect } from 'vitest';
import { step } from '../../../compiler/dsl/index.js';
import { ask, flow, text, throwing } from '../../support/flows.js';
import { decide, eventually, no, past, refusal, yes } from './play.js';

export const EVERYTHING = { endedBefore: '2999-01-01' };
const idsOf = (items) => items.map(({ id }) => id);
const paying = (pay = () => 'paid') => flow([step('pay', { ...text, irreversible: true })], { pay });

/** For the stores that prune. */
export function pruning(test) {
  test('a pruned id stays taken, also for an engine that had the run in memory', async ({ open }) => {
    const order = paying();
    const [maker, pruner, fresh] = [await open(order), await open([]), await open(order)];
    await maker.start(order, undefined, { id: 'one' });
    expect(await pruner.prune({ ...EVERYTHING, dryRun: true })).toEqual({ pruned: 1, kept: [] });
    expect((await fresh.runs()).length).toBe(1);
    expect(await pruner.prune(EVERYTHING)).toEqual({ pruned: 1, kept: [] });
    for (const engine of [maker, pruner, fresh, await open(order)]) {
      for (const drive of [true, false])
        await refusal(engine.start(order, undefined, { id: 'one', drive }), 'run-pruned');
      for (const call of ['get', 'events', 'resume', 'retry', 'cancel', 'manifest'])
        expect((await refusal(engine[call]('one'), 'run-pruned')).message).toContain('passed');
      expect(await engine.runs()).toEqual([]);
    }
    expect(order.calls('pay')).toHaveLength(1);
    // The manifest went with the last run that named it.
    await maker.start(order, undefined, { id: 'two' });
    expect((await (await open([])).get('two')).status).toBe('passed');
  });

  test('a declined run is pruned, and one that is ending or queued stays with its key', async ({ open }) => {
    const sale = flow({ exclusive: true, steps: [ask('review', { final: 'decline' })], finally: [step('archive')] });
    const engine = await open(sale);
    for (const id of ['declined', 'ending', 'queued']) await engine.start(sale, undefined, { id });
    await decide(engine, await engine.get('declined'), 'review', no('too cheap'));
    await engine.resume('ending');
    await engine.cancel('ending');
    expect(await engine.prune(EVERYTHING)).toEqual({ pruned: 1, kept: [] });
    expect((await refusal(engine.get('declined'), 'run-pruned')).message).toContain('declined');
    expect((await engine.resume('queued')).queued).toEqual({ behind: 'ending' });
    await engine.resume('ending');
    expect((await engine.resume('queued')).requests).toHaveLength(1);
  });

  test('only a run that has ended for good, with nothing running or in doubt, is pruned', async ({ open, latch }) => {
    const [entered, finish] = [latch(), latch()];
    const flows = {
      paused: flow([ask('review')]),
      refused: flow([ask('review')]),
      retryable: flow([step('work')], { work: throwing('no luck') }),
      doubted: paying(throwing('the line dropped')),
    };
    const slow = paying(() => {
      entered.release();
      return finish.released.then(() => 'paid');
    });
    const [engine, driver] = [await open([]), await open(slow)];
    for (const [id, workflow] of Object.entries(flows)) {
      const own = await open(workflow);
      const run = await own.start(workflow, undefined, { id });
      if (id === 'refused') await decide(own, run, 'review', no('never'));
    }
    const paid = driver.start(slow, undefined, { id: 'paying' });
    await entered.released;
    for (const id of ['doubted', 'paying']) await engine.cancel(id);
    expect(await engine.prune(EVERYTHING)).toEqual({
      pruned: 1,
      kept: [
        { id: 'retryable', reason: 'retryable' },
        { id: 'doubted', reason: 'in-doubt' },
        { id: 'paying', reason: 'running' },
      ],
    });
    finish.release();
    await paid;
    await engine.cancel('retryable');
    await (await open(flows.doubted)).resolve('doubted', 'pay', { by: 'sam', done: false });
    await eventually(async () => expect((await engine.prune(EVERYTHING)).kept).toEqual([]));
    expect(idsOf(await (await open([])).runs())).toEqual(['paused']);
  });

  test('the time is that of the end, not of the start, and must be given', async ({ open }) => {
    const review = flow([ask('review')]);
    const engine = await open(review);
    for (const id of ['late', 'early']) await engine.start(review, undefined, { id });
    await past((await engine.cancel('early')).updatedAt);
    const { updatedAt } = await engine.cancel('late');
    for (const wrong of [
      undefined,
      {},
      { endedBefore: '90d' },
      { endedBefore: new Date(Number.NaN) },
      { ...EVERYTHING, dryrun: true },
    ])
      await refusal(engine.prune(wrong), 'option-invalid');
    const progress = [];
    await engine.prune({ endedBefore: new Date(updatedAt), onProgress: (soFar) => progress.push(soFar) });
    expect([progress, idsOf(await engine.runs())]).toEqual([[{ pruned: 1 }], ['late']]);
  });

  test('a page may follow a run or a request that has been pruned', async ({ open }) => {
    const review = flow([ask('review')]);
    const engine = await open(review);
    for (const id of ['a', 'b', 'c', 'd']) await past((await engine.start(review, undefined, { id })).updatedAt);
    const [, b, , d] = idsOf(await engine.requests());
    for (const id of ['b', 'd']) await engine.cancel(id);
    await engine.prune(EVERYTHING);
    await engine.start(review, undefined, { id: 'e' });
    const runsAfter = async (after) => idsOf(await engine.runs({ after }));
    const requestsAfter = async (after) => (await engine.requests({ after })).map(({ runId }) => runId);
    expect([await runsAfter('b'), await runsAfter('d')]).toEqual([['a'], ['c', 'a']]);
    expect([await requestsAfter(b), await requestsAfter(d)]).toEqual([['c', 'e'], ['e']]);
    await refusal(engine.answer(b, yes()), 'run-pruned');
  });

  test('changes tell of a pruned run once, repeat nothing and miss nothing', async ({ open }) => {
    const review = flow([ask('review')]);
    const engine = await open(review);
    let { cursor } = await engine.changes();
    const told = { runIds: [], pruned: [] };
    const hears = (runIds, pruned) =>
      eventually(async () => {
        const page = await engine.changes(cursor);
        ({ cursor } = page);
        told.runIds.push(...page.runIds);
        told.pruned.push(...(page.pruned ?? []));
        expect(told).toEqual({ runIds, pruned });
      });
    for (const id of ['stays', 'goes']) await engine.start(review, undefined, { id });
    await engine.cancel('goes');
    const { at: endedAt, seq } = (await engine.events('goes')).findLast(({ type }) => type === 'run-cancelled');
    await hears(['stays', 'goes'], []);
    await engine.prune(EVERYTHING);
    await engine.start(review, undefined, { id: 'next' });
    const pruned = [{ id: 'goes', workflow: review.manifest.name, status: 'cancelled', endedAt, seq }];
    for (const _again of [1, 2]) await hears(['stays', 'goes', 'next'], pruned);
    expect((await engine.changes((await engine.changes()).cursor)).pruned).toBeUndefined();
  });
}
