import { expect } from 'vitest';
import { z } from 'zod';
import { step } from '../../../compiler/dsl/index.js';
import { LIMITS } from '../../../schemas/values/limits.js';
import { ask, flow, reviewed, text } from '../../support/flows.js';
import { decide, no, notesOf, refusal, yes } from './play.js';

const anything = { output: z.unknown() };
const nested = (depth) => Array.from({ length: depth }).reduce((inner) => [inner], 0);

function cyclic() {
  const value = {};
  value.self = value;
  return value;
}

/** A value passes through the input and an output, and is read before and after a pause. */
const carrying = (make = ({ input }) => input.value) =>
  flow(
    {
      input: z.object({ value: z.unknown().optional() }),
      steps: [step('make', anything), step('before'), ask('pause'), step('after')],
    },
    { make },
  );

export function values(test) {
  test('a value is the same before and after a restart', async ({ open, restart }) => {
    const kept = [
      false,
      0,
      '',
      null,
      undefined,
      {},
      [],
      1e308,
      'nul \0 lone \ud800 emoji 🫖\r\n',
      { constructor: 1, toJSON: 2 },
      nested(150),
      'x'.repeat(400_000),
    ];
    const carrier = carrying();
    let engine = await open(carrier);
    const paused = [];
    for (const value of kept) paused.push(await engine.start(carrier, { value }));
    engine = await restart(engine, carrier);
    for (const run of paused) await decide(engine, run, 'pause', yes());
    for (const label of ['before', 'after']) {
      expect(carrier.calls(label).map(({ input }) => input.value)).toStrictEqual(kept);
      expect(carrier.calls(label).map(({ outputs }) => outputs.make)).toStrictEqual(kept);
    }
  });

  test('what storage would change is refused before anything is stored', async ({ open }) => {
    const lost = [
      Number.NaN,
      Number.POSITIVE_INFINITY,
      new Date(),
      new Map(),
      1n,
      () => {},
      [undefined],
      JSON.parse('{"__proto__":{"admin":true}}'),
      cyclic(),
      nested(LIMITS.valueDepth + 1),
      nested(100_000),
    ];
    const carrier = carrying(({ input }) => lost[input.value]);
    const engine = await open(carrier);
    for (const [index, value] of lost.entries()) {
      expect((await refusal(engine.start(carrier, { value }, { id: 'one' }), 'input-invalid')).message).toMatch(
        /^input/,
      );
      expect((await engine.start(carrier, { value: index })).failures).toMatchObject([
        { code: 'output-invalid', label: 'make' },
      ]);
    }
    await refusal(engine.get('one'), 'run-unknown');
  });

  test('a value over the limit is refused, and one just under it is kept', async ({ open, valueBytes }) => {
    const carrier = carrying(({ input }) => 'é'.repeat(input.value));
    const engine = await open(carrier);
    expect(
      (await refusal(engine.start(carrier, { value: 'x'.repeat(valueBytes) }), 'input-invalid')).message,
    ).toContain('limit');
    expect((await engine.start(carrier, { value: Math.ceil(valueBytes / 2) })).failures).toMatchObject([
      { code: 'output-invalid', message: expect.stringContaining('limit') },
    ]);
    const length = Math.floor(valueBytes / 2) - 1;
    expect((await engine.start(carrier, { value: length })).outputs.make).toHaveLength(length);
  });

  test('a note as long as the limit reaches its target whole', async ({ start }) => {
    const review = reviewed();
    const { engine, run } = await start(review);
    const note = 'x'.repeat(LIMITS.noteCharacters);
    await decide(engine, run, 'review', no(note));
    expect(notesOf(review.calls('write')[1].findings)).toEqual([note]);
  });

  test('no handler or caller can change what another sees', async ({ start }) => {
    const made = { list: [1] };
    const vandal = ({ input, outputs }) => {
      for (const { list } of [made, input.value, outputs.make]) list.push(2);
    };
    const shared = flow(
      {
        input: z.object({ value: z.unknown() }),
        steps: [step('make', anything), step('vandal'), ask('pause'), step('after')],
      },
      { make: () => made, vandal },
    );
    const { engine, run } = await start(shared, { value: { list: [1] } });
    for (const { list } of [run.outputs.make, run.input.value, run.requests[0].subject.make]) list.push(3);
    await decide(engine, run, 'pause', yes());
    const [{ input, outputs }] = shared.calls('after');
    expect([input.value, outputs.make]).toEqual([{ list: [1] }, { list: [1] }]);
  });

  test('labels such as constructor are labels like any other', async ({ start }) => {
    const odd = flow([
      step('constructor', text),
      step('valueOf'),
      ask('toString', { target: 'constructor', maxKickbacks: 1 }),
      step('last'),
    ]);
    let { engine, run } = await start(odd);
    run = await decide(engine, run, 'toString', no('again'));
    expect((await decide(engine, run, 'toString', yes())).status).toBe('passed');
    const [{ outputs }] = odd.calls('last');
    expect([outputs.constructor, outputs.valueOf]).toEqual(['constructor 2', undefined]);
  });
}
