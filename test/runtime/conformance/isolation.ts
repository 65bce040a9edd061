import { AsyncLocalStorage } from 'node:async_hooks';
import { expect } from 'vitest';
import { step } from '../../../compiler/dsl/index.js';
import { flow, reviewed } from '../../support/flows.js';
import { decide, refusal, yes } from './play.js';

export function isolation(test) {
  test("handlers and onEvent see no caller's context, nor each other's", async ({ open }) => {
    const tenant = new AsyncLocalStorage();
    const seen = [];
    const look = () => void seen.push(tenant.getStore());
    const enter = ({ runId }) => {
      look();
      tenant.enterWith(runId);
    };
    const chain = flow([step('first'), step('second')], { first: enter, second: look });
    const engine = await tenant.run('opener', () => open(chain, { onEvent: look }));
    await Promise.all(Array.from({ length: 10 }, (_, index) => tenant.run(index, () => engine.start(chain))));
    expect(seen).toEqual(Array(10 * (2 + 6)).fill(undefined));
  });

  test('a second set of handlers for one version is refused, and a paused run keeps the first', async ({
    start,
    open,
  }) => {
    const [first, second] = [reviewed(), reviewed()];
    const { engine, run } = await start(first);
    expect((await refusal(engine.start(second), 'option-invalid')).message).toContain('other handlers');
    await refusal(open([first, second]), 'option-invalid');
    await decide(engine, run, 'review', yes());
    expect([first.calls('publish').length, second.calls('publish').length]).toEqual([1, 0]);
  });

  test('an id with more after a NUL names nothing', async ({ start }) => {
    const { engine, run } = await start(reviewed(), undefined, { id: 'T-1' });
    for (const call of ['cancel', 'get', 'resume', 'retry', 'events', 'migrate'])
      await refusal(engine[call]('T-1\0junk'), 'run-unknown');
    await refusal(engine.answer(`${run.requests[0].id}\0junk`, yes()), 'request-unknown');
    await refusal(engine.requests({ runId: 'T-1\0junk' }), 'run-unknown');
    expect(await engine.runs({ workflow: 'flow\0junk' })).toEqual([]);
    expect(await engine.get('T-1')).toEqual(run);
  });
}
