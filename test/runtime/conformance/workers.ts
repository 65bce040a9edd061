import { expect } from 'vitest';
import { z } from 'zod';
import { step } from '../../../compiler/dsl/index.js';
import { StepError } from '../../../runtime/index.js';
import { ask, flow, inTurn, reviewed, text } from '../../support/flows.js';
import { aborted, asked, decide, eventually, logged, no, reaches, refusal, yes } from './play.js';

export function workers(test) {
  test('a worker drives runs that others start and answer, until its signal', async ({ open }) => {
    const review = reviewed();
    const door = await open(review.withoutHandlers);
    const { id, status } = await door.start(review.withoutHandlers);
    expect(status).toBe('running');
    const stop = new AbortController();
    const working = (await open(review)).work({ signal: stop.signal });
    await door.answer((await asked(door, id, 'review')).id, no('again'));
    await door.answer((await asked(door, id, 'review', 2)).id, yes());
    await door.close();
    await reaches(await open([]), id, 'passed');
    stop.abort();
    await working;
  });

  test('drive: false runs nothing, and several workers then run each step once', async ({ open }) => {
    const chain = flow([step('first'), step('second')]);
    const engines = [await open(chain), await open(chain), await open(chain)];
    const ids = ['a', 'b', 'c', 'd', 'e', 'f'];
    for (const id of ids)
      expect((await engines[0].start(chain, undefined, { id, drive: false })).status).toBe('running');
    expect(chain.calls('first')).toEqual([]);
    const working = engines.map((engine) => engine.work());
    for (const id of ids) await reaches(engines[0], id, 'passed');
    for (const label of ['first', 'second'])
      expect(
        chain
          .calls(label)
          .map(({ runId }) => runId)
          .sort(),
      ).toEqual(ids);
    await Promise.all([...engines.map((engine) => engine.close()), ...working]);
  });

  test('resume waits for the engine that is driving', async ({ open, latch }) => {
    const slow = latch();
    const one = flow([step('slow')], { slow: () => slow.released });
    const [engine, other] = [await open(one), await open(one)];
    const driving = engine.start(one, undefined, { id: 'one' });
    await eventually(() => expect(one.calls('slow')).toHaveLength(1));
    const watching = other.resume('one');
    expect((await other.get('one')).status).toBe('running');
    slow.release();
    expect((await Promise.all([driving, watching])).map(({ status }) => status)).toEqual(['passed', 'passed']);
    expect(one.calls('slow')).toHaveLength(1);
  });

  test('concurrency limits the handlers that run at once, across runs', async ({ open, latch }) => {
    const full = latch();
    let running = 0;
    let most = 0;
    const count = async () => {
      most = Math.max(most, ++running);
      await full.released;
      running--;
    };
    const wide = flow(
      ['a', 'b', 'c'].map((label) => step(label, { needs: [] })),
      { a: count, b: count, c: count },
    );
    const engine = await open(wide, { concurrency: 2 });
    const ids = ['one', 'two', 'three'];
    const driving = ids.map((id) => engine.start(wide, undefined, { id }));
    await eventually(() => expect(running).toBe(2));
    for (const id of ids) await reaches(engine, id, 'running');
    full.release();
    expect((await Promise.all(driving)).map(({ status }) => status)).toEqual(['passed', 'passed', 'passed']);
    expect(most).toBe(2);
  });

  test('closing interrupts a step, drops what it then returns, and another engine reruns it with its key', async ({
    open,
    restart,
  }) => {
    const long = flow([step('long', text), step('after')], {
      long: inTurn(
        ({ signal }) => aborted(signal).then(() => 'half'),
        () => 'whole',
      ),
    });
    const engine = await open(long);
    const driving = engine.start(long, undefined, { id: 'one' }).catch(() => {});
    await eventually(() => expect(long.calls('long')).toHaveLength(1));
    const later = await restart(engine, long);
    await driving;
    expect(await later.resume('one')).toMatchObject({ status: 'passed', outputs: { long: 'whole' } });
    const [before, after] = long.calls('long');
    expect(after).toMatchObject({ round: 1, idempotencyKey: before.idempotencyKey });
  });

  test('closing sees an irreversible step out, and starts nothing more', async ({ open, latch }) => {
    const bank = latch();
    const paying = flow([step('pay', { ...text, irreversible: true }), step('after'), step('witness', { needs: [] })], {
      pay: ({ signal }) => bank.released.then(() => (signal.aborted ? 'aborted' : 'paid')),
      witness: ({ signal }) => aborted(signal).then(bank.release),
    });
    const engine = await open(paying);
    const driving = engine.start(paying, undefined, { id: 'one' }).catch(() => {});
    await eventually(() => expect([...paying.calls('pay'), ...paying.calls('witness')]).toHaveLength(2));
    await Promise.all([engine.close(), driving]);
    expect(await (await open([])).get('one')).toMatchObject({ status: 'running', outputs: { pay: 'paid' } });
    expect(paying.calls('after')).toEqual([]);
  });

  test('a run that a worker cannot drive is reported, and holds up no other', async ({ start, open }) => {
    const { engine, run } = await start(reviewed());
    await engine.answer(run.requests[0].id, yes());
    await engine.close();
    const stricter = flow(
      [step('write', { output: z.number() }), ask('review', { target: 'write', maxKickbacks: 2 }), step('publish')],
      { write: () => 1 },
    );
    const worker = await open(stricter);
    const errors = [];
    void worker.work({ onError: (error) => errors.push(error) });
    await reaches(worker, (await worker.start(stricter, undefined, { drive: false })).id, 'paused');
    await eventually(() => expect(errors[0]?.code).toBe('value-incompatible'));
    expect(stricter.calls('publish')).toEqual([]);
  });

  test('onEvent hears each event once and in order, and cannot harm the run', async ({ open }) => {
    const review = reviewed();
    const heard = [];
    const onEvent = (event) => {
      heard.push(structuredClone(event));
      event.output = 'changed';
      if (event.type === 'request-opened') throw new Error('a listener that fails on purpose');
    };
    const engine = await open(review, { onEvent });
    const run = await decide(engine, await engine.start(review), 'review', yes());
    expect(run).toMatchObject({ status: 'passed', outputs: { write: 'write 1' } });
    const events = await engine.events(run.id);
    await eventually(() => expect(heard).toEqual(events));
  });

  test('a call that began before close finishes', async ({ start, open }) => {
    const { engine, run } = await start(reviewed());
    const [answered] = await Promise.all([engine.answer(run.requests[0].id, yes()), engine.close()]);
    expect(answered.status).toBe('running');
    await refusal(engine.get(run.id), 'engine-closed');
    expect((await (await open([])).request(run.requests[0].id)).state).toBe('answered');
  });

  test('a worker drives a workflow that it first sees after it began', async ({ open }) => {
    const engine = await open([]);
    void engine.work();
    const late = flow([step('only')]);
    await reaches(engine, (await engine.start(late, undefined, { drive: false })).id, 'passed');
  });

  test("runs in back-off hold no worker's place, and a worker fires their timers", async ({ open }) => {
    const call = ({ runId, attempt }) => {
      if (runId !== 'healthy' && attempt === 1)
        throw new StepError('busy', { retry: runId === 'soon' ? '50ms' : '1h' });
    };
    const flaky = flow([step('call', { retries: 1 })], { call });
    const engine = await open(flaky, { concurrency: 2 });
    void engine.work();
    for (let index = 0; index < 12; index++)
      await engine.start(flaky, undefined, { id: `waiting-${index}`, drive: false });
    await eventually(() => expect(flaky.calls('call')).toHaveLength(12));
    for (const id of ['healthy', 'soon']) await engine.start(flaky, undefined, { id, drive: false });
    await eventually(() => expect(flaky.calls('call')).toHaveLength(15));
    for (const id of ['healthy', 'soon']) await reaches(engine, id, 'passed');
    expect((await engine.get('waiting-0')).status).toBe('running');
  });

  test('a worker takes as many slow runs as its concurrency allows', async ({ open, latch }) => {
    const slow = latch();
    const one = flow([step('slow')], { slow: ({ runId }) => runId !== 'healthy' && slow.released });
    const engine = await open(one, { concurrency: 1000 });
    await Promise.all(Array.from({ length: 105 }, () => engine.start(one, undefined, { drive: false })));
    void engine.work();
    await eventually(() => expect(one.calls('slow')).toHaveLength(105));
    await reaches(engine, (await engine.start(one, undefined, { id: 'healthy', drive: false })).id, 'passed');
  });

  test('engines with different wording wait for each other without undoing each other', async ({ open, latch }) => {
    const slow = latch();
    const worded = (description) => flow([step('slow', { description }), step('after')], { slow: () => slow.released });
    const [before, after] = [worded('old'), worded('new')];
    const [engine, other] = [await open(before), await open(after)];
    const driving = engine.start(before, undefined, { id: 'one' });
    await eventually(() => expect(before.calls('slow')).toHaveLength(1));
    const watching = other.resume('one');
    await other.get('one');
    slow.release();
    expect((await Promise.all([driving, watching])).map(({ status }) => status)).toEqual(['passed', 'passed']);
    expect(await logged(engine, 'one', 'run-updated')).toEqual([]);
  });
}
