import { expect } from 'vitest';
import { z } from 'zod';
import { check, step } from '../../../compiler/dsl/index.js';
import { ask, flow, text } from '../../support/flows.js';
import { decide, no, yes } from './play.js';

/** Legal approves the terms; the editor, after legal, can send the writing back. */
const contract = (terms, legal = {}) =>
  flow(
    [
      step('write', text),
      step('terms', text),
      ask('legal', { about: 'terms', keepIfUnchanged: true, target: 'write', maxKickbacks: 2, ...legal }),
      ask('editor', { target: 'write', maxKickbacks: 2 }),
    ],
    { terms: ({ round }) => terms[round - 1] },
  );

export function subjects(test) {
  test('the subject is what about names, or the nearest outputs, or the input', async ({ start }) => {
    const { run } = await start(
      flow({
        input: z.object({ topic: z.string() }),
        steps: [
          step('plan', text),
          step('write', text),
          step('silent'),
          check('lint', { final: true }),
          ask('nearest'),
          ask('named', { needs: ['lint'], about: ['input', 'plan'] }),
          ask('first', { needs: [] }),
        ],
      }),
      { topic: 'tea' },
    );
    expect(Object.fromEntries(run.requests.map(({ label, subject }) => [label, subject]))).toEqual({
      nearest: { write: 'write 1' },
      named: { input: { topic: 'tea' }, plan: 'plan 1' },
      first: { input: { topic: 'tea' } },
    });
  });

  test('keepIfUnchanged keeps a yes while the subject stays, and asks when it changes', async ({ start, restart }) => {
    const kept = contract(['net 30', 'net 30', 'net 60'], { form: z.object({ code: z.string() }) });
    let { engine, run } = await start(kept);
    run = await decide(engine, run, 'legal', yes('lee', { form: { code: 'L1' } }));
    const { legal } = run.outputs;
    engine = await restart(engine, kept);
    run = await decide(engine, run, 'editor', no('typo'));
    expect(run).toMatchObject({ requests: [{ label: 'editor' }], outputs: { legal } });
    run = await decide(engine, run, 'editor', no('longer terms'));
    expect(run.requests).toMatchObject([{ label: 'legal', subject: { terms: 'net 60' }, unchanged: false }]);
  });

  test('without keepIfUnchanged the same subject is asked about again', async ({ start }) => {
    let { engine, run } = await start(contract(['net 30', 'net 30'], { keepIfUnchanged: false }));
    run = await decide(engine, run, 'legal', yes());
    expect((await decide(engine, run, 'editor', no('typo'))).requests).toMatchObject([
      { label: 'legal', unchanged: true },
    ]);
  });

  test('only the latest decision is kept', async ({ start }) => {
    let { engine, run } = await start(contract(['net 30', 'net 60', 'net 30']));
    run = await decide(engine, run, 'legal', yes());
    run = await decide(engine, run, 'editor', no('longer terms'));
    run = await decide(engine, run, 'legal', no('too long'));
    expect(run.requests).toMatchObject([{ label: 'legal', round: 3 }]);
  });

  test('a kept yes does not get around distinctFrom', async ({ start }) => {
    const twoPeople = flow(
      [
        step('write', text),
        ask('first'),
        ask('second', { about: 'write', keepIfUnchanged: true, distinctFrom: 'first' }),
        ask('editor', { target: 'write', maxKickbacks: 1 }),
      ],
      { write: () => 'the same' },
    );
    let { engine, run } = await start(twoPeople);
    for (const [label, answer] of [
      ['first', yes('dana')],
      ['second', yes('lee')],
      ['editor', no('again')],
      ['first', yes('lee')],
    ])
      run = await decide(engine, run, label, answer);
    expect(run.requests).toMatchObject([{ label: 'second', barred: ['lee'] }]);
  });
}
