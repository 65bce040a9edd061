import { expect } from 'vitest';
import { z } from 'zod';
import { step, workflow } from '../../../compiler/dsl/index.js';
import { build } from '../../support/build.js';
import { ask } from '../../support/flows.js';
import { decide, no, refusal, yes } from './play.js';

const input = z.object({ tenant: z.string() });
const served = (steps, handlers) => build(workflow('served', { input, steps }), handlers);

export function services(test) {
  test('handlers and undos get the very services of their engine, and the log holds none', async ({ open }) => {
    const given = { secret: 'hunter2' };
    const seen = [];
    const look = (context) => void seen.push(context.services);
    const flow = served([step('book', { undo: true }), ask('ok', { final: true })], {
      book: { run: look, undo: look },
    });
    const engine = await open(flow, { services: given });
    const run = await decide(engine, await engine.start(flow, { tenant: 'a' }), 'ok', no('no'));
    expect(seen.map((each) => each === given)).toEqual([true, true]);
    expect(JSON.stringify([run, await engine.events(run.id)])).not.toContain('hunter2');
  });

  test('a function gives each run its own, in whichever engine the run goes on', async ({ open }) => {
    const paid = [];
    const flow = served([ask('ok', { final: true }), step('pay')], { pay: ({ services }) => void paid.push(services) });
    const options = { services: async (run) => ({ run }) };
    const first = await open(flow, options);
    const a = await first.start(flow, { tenant: 'a' }, { id: 'A', by: 'sam' });
    await first.start(flow, { tenant: 'b' });
    await decide(await open(flow, options), a, 'ok', yes());
    expect(paid).toEqual([{ run: { id: 'A', workflow: 'served', input: { tenant: 'a' }, startedBy: 'sam' } }]);
  });

  test('a function that fails leaves an irreversible step uncalled, and not in doubt', async ({ open }) => {
    let calls = 0;
    const flow = served([step('pay', { irreversible: true })], { pay: () => void calls++ });
    const tries = [() => Promise.reject(new Error('vault is down')), () => undefined, () => ({})];
    const engine = await open(flow, { services: () => tries.shift()() });
    const run = await engine.start(flow, { tenant: 'a' });
    expect(run.failures[0].message).toContain('the "services" function failed: vault is down');
    expect((await engine.retry(run.id)).failures[0].message).toContain('it returned nothing');
    expect([(await engine.retry(run.id)).status, calls]).toEqual(['passed', 1]);
  });

  test('a handler is not called if its services come after its timeout', async ({ open, latch }) => {
    let calls = 0;
    const { released, release } = latch();
    const flow = served([step('slow', { timeout: '10ms' })], { slow: () => void calls++ });
    const engine = await open(flow, { services: () => released.then(() => ({})) });
    const run = await engine.start(flow, { tenant: 'a' });
    release();
    await new Promise(setImmediate);
    expect([run.failures[0].code, calls]).toEqual(['timed-out', 0]);
  });

  test('without any, only a handler that reads them fails, and is told what to do', async ({ start, open }) => {
    const handlers = { spread: ({ ...all }) => void all, read: ({ services }) => services.db };
    const flow = served([step('spread'), step('read')], handlers);
    const { run } = await start(flow, { tenant: 'a' });
    expect(run.failures).toMatchObject([{ label: 'read', message: expect.stringContaining('--app') }]);
    for (const services of ['db', null, Promise.resolve({})]) await refusal(open(flow, { services }), 'option-invalid');
  });
}
