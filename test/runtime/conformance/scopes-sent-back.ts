import { expect } from 'vitest';
import { z } from 'zod';
import { check, each, step } from '../../../compiler/dsl/index.js';
import { ask, flow, text } from '../../support/flows.js';
import { decide, no, placesOf, refusal, requestAt, yes } from './play.js';

const roundsOf = (contexts) => contexts.map(({ key, round }) => `${key}${round}`);

/** A plan, whose list is the next of `lists` in each round, its items, and a review of them all. */
function reviewedItems(lists, { inside = [step('fix', text)], review = {}, ...handlers } = {}) {
  const gate = { target: ['fix', 'plan'], maxKickbacks: 3, ...review };
  return flow(
    [
      step('plan', { output: z.array(z.string()).min(1) }),
      each('files', { over: 'plan', maxItems: 10, steps: inside }),
      handlers.judge ? check('judge', gate) : ask('review', gate),
    ],
    { plan: ({ round }) => lists[round - 1], ...handlers },
    { tolerate: ['budget-starved', 'target-skippable'] },
  );
}

export function scopesSentBack(test) {
  test('a later no redoes the items that it picks, and the others stand', async ({ start, restart }) => {
    const fixing = reviewedItems([['a', 'b', 'c']], { inside: [step('read'), step('fix', text), step('lint')] });
    let { engine, run } = await start(fixing);
    expect(run.requests[0].routes[0].items.map(({ key }) => key)).toEqual(['a', 'b', 'c']);
    await engine.answer(run.requests[0].id, no('tone', 'dana', { items: ['c', 'a', 'c'] }));
    engine = await restart(engine, fixing);
    run = await engine.resume(run.id);
    expect(run.requests[0].subject.files.map(({ outputs }) => outputs.fix)).toEqual(['fix a 2', 'fix b 1', 'fix c 2']);
    expect(run.requests[0]).toMatchObject({ kickbacksLeft: 2, notes: [{ note: 'tone', items: ['a', 'c'] }] });
    expect(fixing.calls('fix').at(-1).findings).toEqual([
      { from: 'review', by: 'dana', note: 'tone', round: 1, item: 'c' },
    ]);
    expect(['read', 'fix', 'lint'].map((label) => fixing.calls(label).length)).toEqual([3, 5, 5]);
  });

  test('a check picks items too, and by default all are redone', async ({ start }) => {
    const verdicts = [
      { approved: false, note: 'b', items: ['b'] },
      { approved: false, note: 'all' },
      { approved: true },
    ];
    const fixing = reviewedItems([['a', 'b']], { judge: ({ round }) => verdicts[round - 1] });
    expect((await start(fixing)).run.status).toBe('passed');
    expect(roundsOf(fixing.calls('fix'))).toEqual(['a1', 'b1', 'b2', 'a2', 'b3']);
  });

  test('a no cannot pick an unknown, declined or skipped item, none, or any for a step outside', async ({ start }) => {
    const inside = [
      step('fix', { ...text, when: { item: { not: 'skipped' } } }),
      ask('ok', { final: 'decline', waiveWhen: { item: { not: 'declined' } } }),
    ];
    const fixing = reviewedItems([['a', 'skipped', 'declined']], { inside });
    let { engine, run } = await start(fixing);
    run = await decide(engine, run, 'ok:declined', no('never'));
    const { id } = run.requests[0];
    for (const more of [...['z', 'skipped', 'declined'].map((key) => ({ items: [key] })), { items: [] }])
      await refusal(engine.answer(id, no('again', 'dana', more)), 'answer-invalid');
    await refusal(engine.answer(id, no('again', 'dana', { target: 'plan', items: ['a'] })), 'answer-invalid');
    await refusal(engine.answer(id, yes('dana', { items: ['a'] })), 'answer-invalid');
    run = await decide(engine, run, 'review', no('again'));
    expect(roundsOf(fixing.calls('fix'))).toEqual(['a1', 'declined1', 'a2']);
    expect(run.requests[0].subject.files.map(({ status }) => status)).toEqual(['passed', 'passed', 'declined']);
  });

  test('it spends from the step in each picked item, and one that is empty exhausts it', async ({ start }) => {
    const fixing = reviewedItems([['a', 'b']], { inside: [step('fix', { ...text, maxKickbacks: 1 })] });
    let { engine, run } = await start(fixing);
    run = await decide(engine, run, 'review', no('one', 'dana', { items: ['a'] }));
    expect(run.requests[0].routes[0]).toEqual({
      target: 'fix',
      kickbacksLeft: 0,
      items: [
        { key: 'a', kickbacksLeft: 0 },
        { key: 'b', kickbacksLeft: 1 },
      ],
    });
    run = await decide(engine, run, 'review', no('both'));
    expect(run).toMatchObject({ ended: true, failures: [{ code: 'budget-exhausted', label: 'review' }] });
  });

  test('a person may pay for a no that picked items', async ({ start }) => {
    const fixing = reviewedItems([['a', 'b']], { review: { maxKickbacks: 1, onExhausted: 'ask' } });
    let { engine, run } = await start(fixing);
    run = await decide(engine, run, 'review', no('one', 'dana', { items: ['a'] }));
    run = await decide(engine, run, 'review', no('two', 'dana', { items: ['b'] }));
    expect(run.requests[0].kind).toBe('budget');
    await decide(engine, run, 'review', yes());
    expect(roundsOf(fixing.calls('fix'))).toEqual(['a1', 'b1', 'a2', 'b2']);
  });

  test('a list that is reordered, grows or shrinks moves no yes, budget or key to another item', async ({ start }) => {
    const inside = [
      step('fix', text),
      ask('ok', { target: 'fix', maxKickbacks: 1, about: 'fix', keepIfUnchanged: true }),
    ];
    const lists = [
      ['a', 'b', 'gone'],
      ['new', 'b', 'a'],
    ];
    const fixing = reviewedItems(lists, { inside, fix: () => 'the same for all' });
    let { engine, run } = await start(fixing);
    run = await decide(engine, run, 'ok:a', no('once more'));
    for (const [key, by] of Object.entries({ a: 'ann', b: 'bob', gone: 'gus' }))
      run = await decide(engine, run, `ok:${key}`, yes(by));
    run = await decide(engine, run, 'review', no('another list', 'dana', { target: 'plan' }));
    expect(placesOf(run.requests)).toEqual(['ok:new']);
    expect(requestAt(run, 'ok:new')).toMatchObject({ round: 1, kickbacksLeft: 1, notes: [] });
    expect(run.budgets.filter(({ item }) => item)).toMatchObject([{ label: 'ok', item: 'a', left: 0 }]);
    run = await decide(engine, run, 'ok:new', yes('nia'));
    const yeses = run.requests[0].subject.files.map(({ key, outputs }) => `${key} ${outputs.ok.approvals[0].by}`);
    expect(yeses).toEqual(['new nia', 'b bob', 'a ann']);
    const calls = fixing.calls('fix');
    expect(roundsOf(calls)).toEqual(['a1', 'b1', 'gone1', 'a2', 'new1', 'b2', 'a3']);
    expect(new Set(calls.map(({ idempotencyKey }) => idempotencyKey)).size).toBe(calls.length);
  });

  test('a no to the plan asks a declined item again', async ({ start }) => {
    const fixing = reviewedItems([['a'], ['a']], { inside: [step('fix', text), ask('ok', { final: 'decline' })] });
    let { engine, run } = await start(fixing);
    run = await decide(engine, run, 'ok:a', no('not like this'));
    expect(run.requests[0].targets).toEqual(['plan']);
    run = await decide(engine, run, 'review', no('plan again'));
    expect(run.requests).toMatchObject([{ label: 'ok', item: 'a', round: 2 }]);
  });

  test('a late no reaches the items that it picked', async ({ start }) => {
    const fixing = reviewedItems([['a', 'b']]);
    const { engine, run } = await start(fixing);
    const { id } = run.requests[0];
    await engine.answer(id, no('first'));
    await refusal(engine.answer(id, no('late', 'lee', { items: ['b'] })), 'request-closed');
    await engine.resume(run.id);
    const notes = fixing.calls('fix').map(({ findings }) => findings.map(({ note }) => note));
    expect(notes.slice(2)).toEqual([['first'], ['first', 'late']]);
  });
}
