import { expect } from 'vitest';
import { z } from 'zod';
import { step } from '../../../compiler/dsl/index.js';
import { ask, flow, inTurn, text, throwing } from '../../support/flows.js';
import { aborted, decide, eventually, logged, no, refusal, requestAt, yes } from './play.js';

async function collect(stream) {
  const all = [];
  for await (const entry of stream) all.push(entry);
  return all;
}

export function once(test) {
  test('a result lasts through retries, pauses and restarts, and not through a kickback', async ({
    start,
    restart,
  }) => {
    let made = 0;
    const next = inTurn(
      throwing('flaky'),
      ({ suspend }) => suspend(),
      ({ drawn }) => `drew ${drawn}`,
    );
    const drawing = flow(
      [
        step('draw', { ...text, retries: 1, suspend: { question: 'Go on?', value: z.string() } }),
        ask('review', { target: 'draw', maxKickbacks: 1 }),
      ],
      { draw: async (context) => next({ suspend: context.suspend, drawn: await context.once('n', () => ++made) }) },
    );
    const first = await start(drawing);
    const engine = await restart(first.engine, drawing);
    const asked = await decide(engine, first.run, 'draw', { by: 'dana', value: 'yes' });
    expect([asked.outputs.draw, drawing.calls('draw').length]).toEqual(['drew 1', 3]);
    expect((await decide(engine, asked, 'review', no('again'))).outputs.draw).toBe('drew 2');
  });

  test('a throw stores nothing, one key runs once at a time, and each reader has its own copy', async ({ start }) => {
    let made = 0;
    const working = flow([step('work', { output: z.unknown() })], {
      async work({ once }) {
        const failed = await once('a', throwing('no luck')).catch(({ message }) => message);
        const [one, other] = await Promise.all([1, 2].map(() => once('a', async () => ({ n: ++made }))));
        one.n = 99;
        const refused = await once('b', () => ({ at: new Date(0) })).catch(({ message }) => message);
        const nothing = await once(7, () => {});
        return { failed, other, again: await once('a', throwing('unused')), refused, nothing };
      },
    });
    const { engine, run } = await start(working);
    expect(run.outputs.work).toEqual({
      failed: 'no luck',
      other: { n: 1 },
      again: { n: 1 },
      refused: 'the result of once("b").at: is an instance of Date, which JSON cannot hold',
    });
    expect((await logged(engine, run.id, 'once-stored')).map(({ key }) => key)).toEqual(['a', '7']);
  });

  test('what work returns after it was told to stop is not stored', async ({ start }) => {
    const slow = flow([step('work', { ...text, timeout: '50ms', retries: 1 })], {
      work: ({ once, signal, attempt }) =>
        once('reply', () => (attempt === 1 ? aborted(signal).then(() => 'half') : 'whole')),
    });
    const { engine, run } = await start(slow);
    expect((await logged(engine, run.id, 'once-stored')).map(({ value }) => value)).not.toContain('half');
  });

  test('an undo has results of its own', async ({ start }) => {
    const seen = [];
    const note = (value) => async (context) => void seen.push(await context.once('key', () => value));
    const holding = flow([step('hold', { undo: true }), ask('sell', { final: 'decline' })], {
      hold: { run: note('run'), undo: note('undo') },
    });
    const { engine, run } = await start(holding);
    expect((await decide(engine, run, 'sell', no('no'))).status).toBe('declined');
    expect(seen).toEqual(['run', 'undo']);
  });

  test('a watch gives chunks between the events, and drops those of a handler that has ended', async ({ open }) => {
    const talking = flow([step('talk'), step('next')], {
      talk: ({ emit }) => void ['Hel', { text: 'lo' }].map(emit),
      next: () => talking.calls('talk')[0].emit('too late'),
    });
    const engine = await open(talking);
    const watching = collect(engine.watch('r'));
    await engine.start(talking, undefined, { id: 'r' });
    const seen = await watching;
    expect(seen.filter(({ type }) => type !== 'chunk')).toEqual(await engine.events('r'));
    const from = { type: 'chunk', runId: 'r', label: 'talk', round: 1, attempt: 1 };
    expect(seen.slice(1, 5)).toMatchObject([
      { type: 'node-started' },
      { ...from, chunk: 'Hel' },
      { ...from, chunk: { text: 'lo' } },
      { type: 'node-passed' },
    ]);
    expect(seen.filter(({ type }) => type === 'chunk')).toHaveLength(2);
    expect(() => talking.calls('talk')[0].emit(new Map())).toThrow(/instance of Map/);
  });

  test('a watch follows another engine from a seq, and ends by its signal or by close', async ({ start, open }) => {
    const asking = flow([ask('review')]);
    const { engine, run } = await start(asking);
    const [other, third] = [await open(asking), await open(asking)];
    const controller = new AbortController();
    const seen = [];
    const stopped = (async () => {
      for await (const event of other.watch(run.id, { signal: controller.signal })) seen.push(event);
    })();
    const closed = collect(third.watch(run.id));
    const rest = collect(other.watch(run.id, { after: 2 }));
    await eventually(() => expect(seen).toHaveLength(2));
    controller.abort();
    await Promise.all([stopped, third.close(), closed]);
    await engine.answer(requestAt(run, 'review').id, yes());
    await engine.resume(run.id);
    const events = await engine.events(run.id);
    expect(await rest).toEqual(events.slice(2));
    expect(await collect(other.watch(run.id, { after: events.length }))).toEqual([]);
    await refusal(collect(other.watch('nothing')), 'run-unknown');
  });
}
