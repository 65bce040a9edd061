import { randomUUID } from 'node:crypto';
import { expect } from 'vitest';
import { z } from 'zod';
import { check, step } from '../../../compiler/dsl/index.js';
import { ask, flow } from '../../support/flows.js';
import { decide, logged, no, refusal, requestAt, yes } from './play.js';

const paying = (shape, between = []) =>
  flow({
    input: z.object({ ref: z.string(), ...shape }),
    steps: [ask('first'), ask('second'), ...between, step('pay'), step('notify')],
  });

/** With `retries`, the fingerprint changes too. */
const discounting = (shape, retries = undefined) =>
  flow([ask('sales', { form: z.object(shape) }), step('bill', { retries })]);
const cents = z.number().transform((euros) => euros * 100);

export function changedSchemas(test) {
  test('a run that a tighter schema stops is marked wherever it is shown', async ({ start, restart }) => {
    let { engine, run } = await start(paying({}), { ref: 'x' });
    engine = await restart(engine, paying({ ref: z.string().min(3) }));
    const marked = { incompatible: expect.stringMatching(/input\.ref: Too small.*make the schema accept it/) };
    expect(await engine.requests()).toMatchObject([marked]);
    expect(await engine.answer(run.requests[0].id, yes())).toMatchObject(marked);
    expect([await engine.get(run.id), ...(await engine.runs())]).toMatchObject([marked, marked]);
    await refusal(engine.resume(run.id), 'value-incompatible');
    engine = await restart(engine, paying({ ref: z.string().min(1) }));
    run = await engine.resume(run.id);
    expect([run.incompatible, run.requests[0].label]).toEqual([undefined, 'second']);
  });

  test('a condition and a handler read the same new default after a migration', async ({ start, restart }) => {
    let { engine, run } = await start(paying({}), { ref: 'x' });
    const screen = check('screen', { when: { 'input.screen': true }, final: true });
    const screening = paying({ screen: z.boolean().default(true) }, [screen]);
    engine = await restart(engine, screening);
    await engine.migrate(run.id);
    run = await decide(engine, await engine.resume(run.id), 'first', yes());
    expect((await decide(engine, run, 'second', yes())).input).toEqual({ ref: 'x', screen: true });
    expect([...screening.calls('screen'), ...screening.calls('pay')].map(({ input }) => input.screen)).toEqual([
      true,
      true,
    ]);
  });

  test('a random default is filled in once, and only the open request is asked again', async ({ start, restart }) => {
    let { engine, run } = await start(paying({}), { ref: 'x' });
    run = await decide(engine, run, 'first', yes());
    const [old] = run.requests;
    const keyed = paying({ key: z.string().default(randomUUID) });
    engine = await restart(engine, keyed);
    await refusal(engine.answer(old.id, yes()), 'request-closed');
    run = await engine.resume(run.id);
    const { input } = run;
    expect(input).toEqual({ ref: 'x', key: expect.any(String) });
    expect(run.requests).toMatchObject([{ label: 'second', subject: { input } }]);
    expect((await engine.request(old.id)).state).toBe('superseded');
    engine = await restart(engine, keyed);
    expect((await decide(engine, run, 'second', yes())).status).toBe('passed');
    expect([...keyed.calls('pay'), ...keyed.calls('notify')].map((context) => context.input)).toEqual([input, input]);
    expect(await logged(engine, run.id, 'run-updated')).toMatchObject([{ filled: [{ label: 'input', value: input }] }]);
  });

  test('a request is asked again only if the part that it shows gains a default', async ({ start, restart }) => {
    const refunding = (shape) =>
      flow({
        input: z.object({ amount: z.number(), tier: z.string().optional(), ...shape }),
        steps: [
          step('draft', { output: z.string() }),
          ask('amount', { waiveWhen: { 'input.amount': { lte: 10 } } }),
          ask('tier', { needs: ['draft'], waiveWhen: { 'input.tier': 'gold' } }),
        ],
      });
    const { engine, run } = await start(refunding({}), { amount: 50 });
    const after = await (await restart(engine, refunding({ tier: z.string().default('new') }))).resume(run.id);
    expect(requestAt(after, 'amount')).toEqual(requestAt(run, 'amount'));
    expect(requestAt(after, 'tier').id).not.toBe(requestAt(run, 'tier').id);
    expect(requestAt(after, 'tier').subject).toEqual({ draft: 'draft 1', input: { tier: 'new' } });
  });

  test('a yes is kept over a kickback only for the subject that it was given to', async ({ start, restart }) => {
    const contract = (shape) =>
      flow(
        [
          step('terms', { output: z.object({ days: z.number(), ...shape }) }),
          ask('legal', { about: 'terms', keepIfUnchanged: true }),
          ask('editor', { target: 'terms', maxKickbacks: 1 }),
        ],
        { terms: () => ({ days: 30 }) },
      );
    let { engine, run } = await start(contract({}));
    await decide(engine, run, 'legal', yes());
    engine = await restart(engine, contract({ fee: z.number().default(5) }));
    run = await decide(engine, await engine.resume(run.id), 'editor', no('typo'));
    expect(run.requests).toMatchObject([{ label: 'legal', subject: { terms: { days: 30, fee: 5 } } }]);
  });

  test('a run that needs migration has its forms parsed by real schemas', async ({ start, restart }) => {
    const shape = { discount: cents.refine((amount) => amount < 5000, 'is too much') };
    let { engine, run } = await start(discounting(shape));
    const next = discounting({ ...shape, reason: z.string().default('none') }, 1);
    engine = await restart(engine, next);
    const [{ id }] = run.requests;
    await refusal(engine.answer(id, yes('dana', { form: { discount: 90 } })), 'answer-invalid');
    await engine.answer(id, yes('dana', { form: { discount: 5 } }));
    await engine.migrate(run.id);
    await engine.resume(run.id);
    expect(next.calls('bill')[0].outputs.sales.form).toEqual({ discount: 500, reason: 'none' });
  });

  for (const [change, shape] of Object.entries({
    'needs another field': { discount: z.number(), memo: z.string().optional(), reason: z.string() },
    'would drop a field': { discount: z.number() },
    'gives another type': { discount: z.number().pipe(z.coerce.string()), memo: z.string().optional() },
  })) {
    test(`before a migration, a yes waits if the new form ${change}, and a no does not`, async ({ start, restart }) => {
      let { engine, run } = await start(discounting({ discount: z.number(), memo: z.string().optional() }));
      engine = await restart(engine, discounting(shape, 1));
      const [{ id }] = run.requests;
      await refusal(engine.answer(id, yes('dana', { form: { discount: 5, memo: 'loyal' } })), 'migration-needed');
      expect((await engine.answer(id, no('too much'))).status).toBe('failed');
    });
  }
}
