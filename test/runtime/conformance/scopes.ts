import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { z } from 'zod';
import { artifact, atMost, check, each, requireBefore, requireHumanBefore, step } from '../../../compiler/dsl/index.js';
import { ask, flow, listInput, overList, text, throwing } from '../../support/flows.js';
import { decide, eventually, no, placesOf, refusal, requestAt, yes } from './play.js';

const abc = { list: ['a', 'b', 'c'] };
const keysOf = (contexts) => contexts.map(({ key }) => key);

function scoped(steps, handlers = {}, { options = {}, after = [step('after')], rules, ...more } = {}) {
  const declared = { input: listInput, steps: [each('all', { ...overList, steps, ...options }), ...after], rules };
  return flow(declared, handlers, more);
}

export function scopes(test) {
  test('each item runs its own nodes, sees its own outputs, and is in the output in order', async ({ start }) => {
    const files = z.object({ files: z.array(z.object({ path: z.string(), lines: z.int() })) });
    const planned = [
      { path: 'b.ts', lines: 2 },
      { path: 'a.ts', lines: 1 },
    ];
    const inside = [step('fix', text), step('count', { output: z.int(), when: { 'item.lines': { gt: 1 } } })];
    const fixing = flow(
      [
        step('plan', { output: files }),
        each('files', { over: 'plan.files', key: 'path', maxItems: 5, steps: inside }),
        step('merge'),
      ],
      { plan: () => ({ files: planned }), count: ({ item }) => item.lines },
    );
    const { run } = await start(fixing);
    const output = [
      { key: 'b.ts', item: planned[0], status: 'passed', outputs: { fix: 'fix b.ts 1', count: 2 } },
      { key: 'a.ts', item: planned[1], status: 'passed', outputs: { fix: 'fix a.ts 1' } },
    ];
    expect(run.status).toBe('passed');
    expect(run.outputs).toEqual({ plan: { files: planned }, files: output });
    expect(fixing.calls('count').map(({ outputs }) => structuredClone(outputs))).toEqual([
      { plan: { files: planned }, fix: 'fix b.ts 1' },
    ]);
    expect({ ...fixing.calls('merge')[0].outputs }).toEqual(run.outputs);
    expect(new Set(fixing.calls('fix').map(({ idempotencyKey }) => idempotencyKey)).size).toBe(2);
  });

  test('a list written in place, and a scope over the output of another', async ({ start }) => {
    const matrix = flow([
      each('builds', { over: [20, 22], steps: [step('build', text)] }),
      each('uploads', { over: 'builds', key: 'key', maxItems: 2, steps: [step('upload')] }),
    ]);
    expect((await start(matrix)).run.status).toBe('passed');
    expect(matrix.calls('build').map(({ item, key }) => [item, key])).toEqual([
      [20, '20'],
      [22, '22'],
    ]);
    expect(matrix.calls('upload').map(({ item }) => item.outputs.build)).toEqual(['build 20 1', 'build 22 1']);
  });

  test('a gate that is distinct from one in an earlier scope bars whoever approved any item', async ({ start }) => {
    const after = [ask('last', { final: true, distinctFrom: 'first' })];
    const { engine, run } = await start(scoped([ask('first', { final: true })], {}, { after }), { list: ['a', 'b'] });
    for (const { id, item } of run.requests) await engine.answer(id, { approved: true, by: `reader-${item}` });
    expect((await engine.resume(run.id)).requests).toMatchObject([{ label: 'last', barred: ['reader-a', 'reader-b'] }]);
  });

  test('an empty list skips the scope', async ({ start }) => {
    const { run } = await start(scoped([step('work')]), { list: [] });
    expect(run.status).toBe('passed');
    expect(run.nodes.map(({ status }) => status)).toEqual(['skipped', 'skipped', 'passed']);
  });

  test('a scope over the output of a skipped one is skipped', async ({ start }) => {
    const after = [each('uploads', { over: 'builds', key: 'key', maxItems: 10, steps: [step('upload')] })];
    const steps = [each('builds', { ...overList, steps: [step('build')] }), ...after];
    const { run } = await start(flow({ input: listInput, steps }), { list: [] });
    expect([run.status, ...new Set(run.nodes.map(({ status }) => status))]).toEqual(['passed', 'skipped']);
  });

  for (const [fault, list, message] of [
    ['too many items', [...'abcdefghijk'], 'input.list has 11 items, and its maxItems is 10'],
    ['a key used twice', ['a', 'b', 'a'], 'item 3 has the key "a", as an earlier one does'],
    ['an empty key', ['a', ''], 'the key of item 2 is empty'],
    ['a missing list', undefined, 'input.list is missing'],
  ]) {
    test(`${fault} fails the scope before any item starts`, async ({ start }) => {
      const steps = [each('all', { ...overList, steps: [step('work')] })];
      const working = flow({ input: listInput.partial(), steps });
      const { run } = await start(working, { list });
      expect(run.failures).toEqual([{ code: 'list-invalid', label: 'all', message: expect.stringContaining(message) }]);
      expect(working.calls('work')).toEqual([]);
    });
  }

  test('concurrency limits its handlers, and an item that has begun goes first', async ({ start }) => {
    const order = [];
    let [running, most] = [0, 0];
    const work = async ({ label, key }) => {
      order.push(`${label} ${key}`);
      most = Math.max(most, ++running);
      await new Promise(setImmediate);
      running--;
    };
    await start(scoped([step('one'), step('two')], { one: work, two: work }, { options: { concurrency: 1 } }), abc);
    expect(most).toBe(1);
    expect(order).toEqual(['one a', 'two a', 'one b', 'two b', 'one c', 'two c']);
  });

  test('an answer is for one item, whose subject has the item', async ({ start, restart }) => {
    const asking = scoped([step('draft', text), ask('ok'), step('send')]);
    let { engine, run } = await start(asking, abc);
    expect(requestAt(run, 'ok:b').subject).toEqual({ item: 'b', draft: 'draft b 1' });
    engine = await restart(engine, asking);
    run = await decide(engine, run, 'ok:b', yes());
    expect(placesOf(run.requests)).toEqual(['ok:a', 'ok:c']);
    expect(keysOf(asking.calls('send'))).toEqual(['b']);
    expect(run.nodes[0]).toMatchObject({
      status: 'waiting',
      items: [{ key: 'a', status: 'waiting' }, { key: 'b', status: 'passed' }, { key: 'c' }],
    });
  });

  test('a no inside redoes that item alone, from a budget that is its own', async ({ start }) => {
    const lint = ({ key, round }) =>
      key === 'c' || round > 2 ? { approved: true } : { approved: false, note: `mend ${key}` };
    const linting = scoped([step('fix', text), check('lint', { target: 'fix', maxKickbacks: 2 })], { lint });
    const { run } = await start(linting, abc);
    expect(run.outputs.all.map(({ outputs }) => outputs.fix)).toEqual(['fix a 3', 'fix b 3', 'fix c 1']);
    const again = linting.calls('fix').find(({ key, round }) => key === 'b' && round === 2);
    expect(again).toMatchObject({ previous: 'fix b 1', findings: [{ from: 'lint', note: 'mend b', item: 'b' }] });
    expect(run.budgets.map(({ item, left }) => [item, left])).toEqual([
      [undefined, 2],
      ['a', 0],
      ['b', 0],
    ]);
  });

  test('a declined item ends alone, and what else it was asked is closed', async ({ start }) => {
    const gates = [ask('ok', { final: 'decline' }), ask('also', { needs: [] })];
    const asking = scoped([...gates, step('send')]);
    let { engine, run } = await start(asking, { list: ['a', 'b'] });
    const closed = requestAt(run, 'also:a');
    run = await decide(engine, run, 'ok:a', no('not this one'));
    expect((await refusal(engine.answer(closed.id, yes()), 'request-closed')).message).toContain('item was declined');
    run = await decide(engine, await decide(engine, run, 'ok:b', yes()), 'also:b', yes());
    expect(run).toMatchObject({ status: 'passed', outputs: { all: [{ status: 'declined' }, { status: 'passed' }] } });
    expect(run.outputs.all[0]).toEqual({ key: 'a', item: 'a', status: 'declined', by: 'dana', note: 'not this one' });
    expect(keysOf(asking.calls('send'))).toEqual(['b']);
  });

  test('a failed node stops its item and what follows the scope, and retry repeats only that', async ({ start }) => {
    const push = ({ key, attempt }) => (key === 'b' && attempt === 1 ? throwing('no network')() : undefined);
    const pushing = scoped([step('build'), step('push')], { push });
    const { engine, run } = await start(pushing, abc);
    expect(run).toMatchObject({ status: 'failed', ended: false, failures: [{ label: 'push', item: 'b' }] });
    expect(pushing.calls('after')).toEqual([]);
    expect((await engine.retry(run.id)).status).toBe('passed');
    expect([keysOf(pushing.calls('build')), keysOf(pushing.calls('push'))]).toEqual([abc.list, [...abc.list, 'b']]);
  });

  test('a step in doubt is resolved for its item', async ({ start }) => {
    const pay = ({ key }) => (key === 'b' ? throwing('timeout')() : `paid ${key}`);
    const paying = scoped([step('pay', { ...text, irreversible: true })], { pay });
    const { engine, run } = await start(paying, abc);
    expect((await refusal(engine.retry(run.id), 'in-doubt')).message).toContain('"pay" for "b"');
    const wrong = await refusal(engine.resolve(run.id, 'pay', { by: 'ops', done: true }), 'nothing-to-resolve');
    expect(wrong.message).toContain('"pay" for "b" is');
    await engine.resolve(run.id, 'pay', { by: 'ops', done: true, item: 'b', output: 'by hand' });
    const { outputs } = await engine.resume(run.id);
    expect(outputs.all.map((item) => item.outputs.pay)).toEqual(['paid a', 'by hand', 'paid c']);
    expect(paying.calls('pay')).toHaveLength(3);
  });

  test('a scope waits for the irreversible step of a declined item', async ({ open, latch }) => {
    const { released, release } = latch();
    const inside = [step('pay', { irreversible: true }), ask('ok', { needs: [], final: 'decline' })];
    const paying = scoped(inside, { pay: () => released });
    const engine = await open(paying);
    const driving = engine.start(paying, { list: ['a'] }, { id: 'r' });
    const request = await eventually(async () => requestAt(await engine.get('r'), 'ok:a'));
    expect((await engine.answer(request.id, no('stop'))).nodes.at(-1).status).toBe('pending');
    expect(paying.calls('pay')[0].signal.aborted).toBe(false);
    release();
    expect((await driving).status).toBe('passed');
  });

  test('a rule is judged for each item, and a yes in one item is none in another', async ({ start }) => {
    const inside = [ask('ok', { waiveWhen: { item: 'b' } }), step('pay')];
    const paying = scoped(inside, {}, { rules: [requireHumanBefore('pay', { mode: 'suspend' })] });
    let { engine, run } = await start(paying, { list: ['a', 'b'] });
    run = await decide(engine, run, 'ok:a', yes());
    expect(run.requests).toMatchObject([{ kind: 'hold', label: 'pay', item: 'b', subject: { item: 'b' } }]);
    expect(keysOf(paying.calls('pay'))).toEqual(['a']);
  });

  test('a node inside counts for a node outside only with every, and if every item passed it', async ({ start }) => {
    const inside = [step('scan', { tags: ['scan'], when: { item: { not: 'b' } } })];
    const statusWith = async (rule, list) => (await start(scoped(inside, {}, { rules: [rule] }), { list })).run.status;
    const every = requireBefore({ tag: 'scan', every: true }, 'after', { mode: 'block' });
    expect(await statusWith(every, ['a', 'c'])).toBe('passed');
    expect(await statusWith(every, ['a', 'b'])).toBe('failed');
    expect(await statusWith(every, [])).toBe('failed');
    expect(await statusWith(requireBefore('scan', 'after', { mode: 'block' }), ['a'])).toBe('failed');
    expect(await statusWith(requireBefore('all', 'after', { mode: 'block' }), ['b'])).toBe('passed');
  });

  test('atMost counts over all items', async ({ start }) => {
    const working = scoped([step('work')], {}, { rules: [atMost('work', 2, { mode: 'suspend' })] });
    const { run } = await start(working, abc);
    expect(placesOf(run.requests)).toEqual(['work:c']);
  });

  for (const where of ['inside', 'after']) {
    test(`a file that was approved ${where} a scope is checked before the step after it`, async ({ start, folder }) => {
      const pack = ({ key, artifact: describe }) => {
        writeFileSync(join(folder, key), key);
        return describe(join(folder, key));
      };
      const gate = (place) => (where === place ? [ask('sign')] : []);
      const inside = [step('pack', { output: artifact() }), ...gate('inside')];
      const packing = scoped(inside, { pack }, { after: [...gate('after'), step('after')] });
      const { engine, run } = await start(packing, { list: ['a', 'b'] });
      for (const { id } of run.requests) await engine.answer(id, yes());
      writeFileSync(join(folder, 'b'), 'changed');
      expect((await engine.resume(run.id)).failures).toMatchObject([{ code: 'artifact-changed', label: 'after' }]);
    });
  }
}
