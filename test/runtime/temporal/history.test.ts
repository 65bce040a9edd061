import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { step } from '../../../compiler/dsl/index.js';
import { ask, flow, text } from '../../support/flows.js';
import { eventually, refusal, yes } from '../conformance/play.js';
import { freshQueue, inspect, openEngine, serverForThisFile } from './server.js';

const address = await serverForThisFile({
  // A deletion waits for this, and by default for half a minute.
  flags: [
    '--dynamic-config-value',
    'history.transferProcessorUpdateAckInterval="1s"',
    '--dynamic-config-value',
    'history.visibilityProcessorUpdateAckInterval="1s"',
  ],
});

const freshPlace = () => ({ address, taskQueue: freshQueue() });
const labels = (count) => Array.from({ length: count }, (_, index) => `s${index}`);
const noise = (bytes) => randomBytes(bytes / 2).toString('hex');
const producing = (names, make) => Object.fromEntries(names.map((label) => [label, make]));
const bytesOf = (executions) => executions.reduce((sum, { historySize }) => sum + historySize, 0);

test('history grows with the values, not with their square', async () => {
  const sizes = [];
  for (const count of [20, 40]) {
    const place = freshPlace();
    const chain = flow(
      labels(count).map((label) => step(label, text)),
      producing(labels(count), () => noise(10_000)),
    );
    const run = await (await openEngine({ ...place, workflows: [chain] })).start(chain);
    expect(run.status).toBe('passed');
    sizes.push(bytesOf((await inspect(place, run.id)).executions));
  }
  console.info(`history of 20 and of 40 steps of 10 kB: ${sizes.join(' and ')} bytes`);
  expect(sizes[1] / sizes[0]).toBeLessThan(2.1);
  expect(sizes[1]).toBeLessThan(2.5 * 40 * 10_000);
});

test('three outputs of 800 kB reach a person and a step, after the execution that made them is deleted', async () => {
  const place = freshPlace();
  const parts = labels(3);
  const values = parts.map(() => noise(800_000));
  const large = flow(
    [...parts.map((label) => step(label, { ...text, needs: [] })), ask('review'), step('join', { output: z.number() })],
    {
      ...producing(parts, ({ label }) => values[parts.indexOf(label)]),
      join: ({ outputs }) => parts.filter((label, index) => outputs[label] === values[index]).length,
    },
  );
  const first = await openEngine({ ...place, workflows: [large] });
  const { id, requests } = await first.start(large);
  // A workflow learns the size of its history one task late, so it is given more tasks in which to continue as new.
  await first.release(requests[0].id, { claim: (await first.claim(requests[0].id, { by: 'router' })).token });
  const log = await first.events(id);
  await first.close();

  // This is what retention does to an execution that has continued as new.
  const { executions, remove } = await inspect(place, id);
  expect(executions).toHaveLength(2);
  await remove(executions[0]);
  await eventually(() => expect(inspect(place, id)).rejects.toThrow(/not found/i));

  const later = await openEngine({ ...place, workflows: [large] });
  expect(await later.events(id)).toEqual(log);
  expect(Object.values((await later.request(requests[0].id)).subject).sort()).toEqual(values.toSorted());
  await later.answer(requests[0].id, yes());
  expect((await later.resume(id)).outputs.join).toBe(3);
});

test('1,000 steps continue as new under a running irreversible step, and the closed run keeps its whole log', async () => {
  const place = freshPlace();
  const chain = labels(1000);
  let finish = () => {};
  const finished = new Promise((resolve) => {
    finish = () => resolve('paid');
  });
  const long = flow([...chain.map((label) => step(label)), step('pay', { ...text, irreversible: true, needs: [] })], {
    s999: () => finish(),
    pay: () => finished,
  });
  const heard = [];
  const engine = await openEngine({ ...place, workflows: [long], onEvent: (event) => heard.push(event) });
  const { id, status, outputs } = await engine.start(long);
  expect({ status, outputs }).toEqual({ status: 'passed', outputs: { pay: 'paid' } });
  expect([...chain, 'pay'].filter((label) => long.calls(label).length !== 1)).toEqual([]);

  const reader = await openEngine({ ...place, workflows: [] });
  const log = await reader.events(id);
  expect(log).toHaveLength(2 * 1001 + 2);
  expect(heard).toEqual(log);
  await eventually(async () =>
    expect((await reader.runs()).map((run) => [run.id, run.status])).toEqual([[id, 'passed']]),
  );
  const { executions } = await inspect(place, id);
  console.info(`history of 1,000 steps: ${executions.length} executions, ${bytesOf(executions)} bytes`);
  expect(executions.length).toBeGreaterThan(1);
  expect(Math.max(...executions.map(({ historyLength }) => historyLength))).toBeLessThan(3100);
}, 900_000);

test('a run that fills its 20 MiB fails at the step that would not fit, and can still be read', async () => {
  const place = freshPlace();
  const heavy = flow(
    labels(16).map((label) => step(label, { ...text, needs: [] })),
    producing(labels(16), () => noise(1_500_000)),
  );
  const run = await (await openEngine({ ...place, workflows: [heavy] })).start(heavy);
  expect(Object.keys(run.outputs)).toHaveLength(13);
  expect(run.failures.map(({ code }) => code)).toEqual(Array(3).fill('output-invalid'));
  expect(run.failures[0].message).toMatch(/past the limit of 20 MiB in all on Temporal/);
  expect((await (await openEngine({ ...place, workflows: [] })).get(run.id)).status).toBe('failed');
});

test('an input or a form over the limit is refused by name, and changes nothing', async () => {
  const form = z.object({ essay: z.string() });
  const asking = flow({ input: z.string(), steps: [ask('sign', { form })] });
  const engine = await openEngine({ ...freshPlace(), workflows: [asking] });
  const huge = 'é'.repeat(900_000);
  expect((await refusal(engine.start(asking, huge, { id: 'one' }), 'input-invalid')).message).toMatch(
    /^input: .*1.5 MiB/,
  );
  const [request] = (await engine.start(asking, 'small', { id: 'one' })).requests;
  const error = await refusal(engine.answer(request.id, { ...yes(), form: { essay: huge } }), 'answer-invalid');
  expect(error.message).toMatch(/^form: .*1.5 MiB/);
  expect(await engine.request(request.id)).toEqual(request);
});
