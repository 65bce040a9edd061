import { expect } from 'vitest';
import { z } from 'zod';
import { approval, step, workflow } from '../../compiler/dsl/index.js';
import { build } from './build.js';
import { eventually } from './cli.js';

/** One irreversible step, with this handler. */
export function paying(pay, options = {}) {
  const steps = [step('pay', { irreversible: true, output: z.object({ receipt: z.string() }), ...options })];
  return build(workflow('paying', { input: z.object({ text: z.string() }), steps }), { pay });
}

/** The first attempt times out. `finish` has a person say that it took no effect, and then lets it succeed after all. */
export function runTwice(receipt) {
  const attempts = [];
  const flow = paying(() => (attempts.length > 0 ? { receipt: 'second' } : new Promise((end) => attempts.push(end))), {
    timeout: '50ms',
  });
  const finish = async (engine, runId) => {
    await engine.resolve(runId, 'pay', { by: 'lee', done: false });
    await engine.resume(runId);
    attempts[0]({ receipt });
    await eventually(async () => expect((await engine.get(runId)).warnings).toHaveLength(1));
  };
  return { flow, finish };
}

/** An approval of an input with these fields. Its fingerprint is the same whatever they are. */
export function ticket(fields) {
  const steps = [approval('gate', { question: 'Go?', final: true, approvers: ['dana'] })];
  return build(workflow('ticket', { input: z.object(fields), steps }), {});
}
