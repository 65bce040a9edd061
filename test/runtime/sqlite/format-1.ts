import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { decide, refusal, yes } from '../conformance/play.js';

export const fixture = (name) => readFileSync(new URL(`fixtures/format-1/${name}`, import.meta.url));
export const EVENTS = fixture('events.jsonl')
  .toString()
  .trimEnd()
  .split('\n')
  .map((line) => JSON.parse(line));

/** Brings each unfinished run of the fixture to its end. */
export async function finishFormat1(engine) {
  await refusal(engine.retry('failed'), 'in-doubt');
  await engine.resolve('failed', 'pay', { by: 'sam', done: false });
  await engine.resume('failed');
  for (const id of ['on-suspend', 'on-approval', 'on-hold', 'on-budget', 'interrupted', 'failed']) {
    let run = await engine.resume(id);
    while (run.status === 'paused') {
      const [{ kind, label }] = run.requests;
      run = await decide(engine, run, label, kind === 'suspend' ? { by: 'sam', value: 'sales' } : yes());
    }
    expect(run).toMatchObject({ status: 'passed', outputs: { pay: 'pay 1', review: { form: { code: 'travel' } } } });
  }
}
