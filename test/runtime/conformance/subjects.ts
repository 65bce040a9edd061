import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { z } from 'zod';
import { check, requireHumanBefore, step } from '../../../compiler/dsl/index.js';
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

const order = z.object({
  amount: z.number(),
  customer: z.object({ tier: z.string().optional(), address: z.string() }),
  lines: z.array(z.object({ price: z.number() })),
});
const ORDER = { amount: 987_654, customer: { tier: 'new', address: 'private' }, lines: [{ price: 1 }, { price: 2 }] };

const refund = (approve, rules = []) =>
  flow({ input: order, steps: [step('draft', text), ask('approve', approve), step('pay')], rules });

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

  test('a subject shows what made its question necessary, and no more of the input', async ({ open, restart }) => {
    const large = { when: { 'input.amount': { gt: 1000 } } };
    const cases = [
      [refund({ waiveWhen: { 'input.amount': { lte: 1000 } } }), { amount: 987_654 }],
      [refund({}, [requireHumanBefore('pay', large)]), { amount: 987_654 }],
      [
        refund({ waiveWhen: [{ 'input.customer.tier': 'gold' }, { 'input.lines.1.price': 0, draft: 'x' }] }),
        { customer: { tier: 'new' }, lines: { 1: { price: 2 } } },
      ],
    ];
    for (const [refunding, input] of cases) {
      const engine = await open(refunding);
      const { id, requests } = await engine.start(refunding, ORDER);
      expect(requests[0].subject).toEqual({ draft: 'draft 1', input });
      expect((await (await restart(engine, refunding)).get(id)).requests).toEqual(requests);
    }
  });

  test('a value that is missing is left out of a subject', async ({ start }) => {
    const refunding = refund({ waiveWhen: { 'input.customer.tier': 'gold' } });
    const { run } = await start(refunding, { ...ORDER, customer: { address: 'private' } });
    expect(run.requests[0].subject).toEqual({ draft: 'draft 1' });
  });

  test('about names the whole subject', async ({ start }) => {
    const { run } = await start(refund({ about: 'draft', waiveWhen: { 'input.amount': { lte: 1000 } } }), ORDER);
    expect(run.requests[0].subject).toEqual({ draft: 'draft 1' });
  });

  test('a subject has nothing from a branch beside its approval', async ({ start }) => {
    const steps = [
      step('draft', text),
      step('rate', { ...text, needs: [] }),
      ask('approve', { needs: ['draft'] }),
      step('pay'),
    ];
    const rules = [requireHumanBefore('pay', { when: { rate: 'high' } })];
    const { run } = await start(flow({ steps, rules }, { draft: () => sleep(20, 'late') }));
    expect(run.requests[0].subject).toEqual({ draft: 'late' });
  });

  test('the forms on the way are in the subject of an approval, a budget request and a hold', async ({ start }) => {
    const form = z.object({ discount: z.number() });
    const steps = [
      ask('early', { form }),
      step('quote', text),
      ask('sales', { form }),
      ask('finance', { target: 'quote', maxKickbacks: 1, onExhausted: 'ask' }),
      step('send', { needs: ['sales'] }),
    ];
    const rules = [requireHumanBefore('send', { gate: 'finance', mode: 'suspend' })];
    let { engine, run } = await start(flow({ steps, rules }));
    run = await decide(engine, run, 'early', yes('dana', { form: { discount: 1 } }));
    run = await decide(engine, run, 'sales', yes('dana', { form: { discount: 95 } }));
    run = await decide(engine, run, 'finance', no('too much'));
    run = await decide(engine, run, 'sales', yes('dana', { form: { discount: 90 } }));
    const subject = { quote: 'quote 2', sales: { form: { discount: 90 } } };
    const subjects = ({ requests }) => Object.fromEntries(requests.map((request) => [request.kind, request.subject]));
    expect(subjects(run)).toEqual({ approval: subject, hold: subject });
    expect(subjects(await decide(engine, run, 'finance', no('no')))).toEqual({ budget: subject, hold: subject });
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
