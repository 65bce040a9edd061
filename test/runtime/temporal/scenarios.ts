import { z } from 'zod';
import { check, requireHumanBefore, step } from '../../../compiler/dsl/index.js';
import { ask, flow, inTurn, reviewed, shipIt, text } from '../../support/flows.js';

const say = async (engine, run, answer) => {
  await engine.answer(run.requests[0].id, { by: 'dana', ...answer });
  return engine.resume(run.id);
};
// A stack would put paths of the recording machine into the history.
const down = () => Promise.reject('down');
const sendBack = { approved: false, note: 'again' };

/** Runs that between them use every kind of message. Each takes a function that opens an engine. */
export const SCENARIOS = {
  async 'kickbacks-then-paused'(open) {
    const code = shipIt({
      test: inTurn(
        () => sendBack,
        () => ({ approved: true }),
      ),
    });
    const engine = await open(code);
    return say(engine, await engine.start(code, { ticket: 'T-1' }, { id: 'one', by: 'sam' }), sendBack);
  },

  async 'claimed-refused-passed'(open) {
    const code = reviewed({ approvers: ['dana'], timeout: '3650d' });
    const engine = await open(code);
    const run = await engine.start(code, undefined, { id: 'one' });
    const { token } = await engine.claim(run.requests[0].id, { by: 'router' });
    await engine.answer(run.requests[0].id, { by: 'lee', approved: true }).catch(() => {});
    return say(engine, run, { approved: true, claim: token });
  },

  async 'worker-and-deadline'(open) {
    const code = flow([step('write', text), ask('review', { timeout: '1s' })]);
    const engine = await open(code);
    await engine.start(code, undefined, { id: 'one', drive: false });
    void engine.work();
    while ((await engine.get('one')).status !== 'failed') await new Promise((resolve) => setTimeout(resolve, 200));
  },

  async 'retried-held-migrated'(open) {
    const suspend = { question: 'How much?', value: z.number() };
    const steps = [step('fetch', { retries: 1 }), step('quote', { suspend }), check('lint', { final: true })];
    const handlers = {
      fetch: inTurn(down, down, () => {}),
      quote: (context) => (context.resumed === undefined ? context.suspend() : undefined),
    };
    const before = flow(steps, handlers);
    const rules = [requireHumanBefore('pay', { mode: 'suspend' })];
    const after = flow({ steps: [...steps, step('pay', { irreversible: true })], rules }, handlers);
    const engine = await open(before, after);
    await engine.start(before, undefined, { id: 'one' });
    const asking = await engine.retry('one');
    await engine.migrate('one');
    return say(engine, asking, { value: 7 });
  },

  async 'continued-as-new'(open) {
    const page = 'x'.repeat(1_200_000);
    const code = flow([step('first', text), step('second', text), ask('review')], {
      first: () => page,
      second: () => page,
    });
    return (await open(code)).start(code, undefined, { id: 'one' });
  },
};
