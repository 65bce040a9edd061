import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { step } from '../../../compiler/dsl/index.js';
import { ask, flow, text } from '../../support/flows.js';
import { eventually, logged, no, refusal, yes } from '../conformance/play.js';
import { BRIEF_RETENTION, freshNamespace, freshQueue, inspect, openEngine, serverForThisFile } from './server.js';

const address = await serverForThisFile({ flags: BRIEF_RETENTION });

const freshPlace = () => ({ address, taskQueue: freshQueue() });
const labels = (count) => Array.from({ length: count }, (_, index) => `s${index}`);
const noise = (bytes) => randomBytes(bytes / 2).toString('hex');
const producing = (names, make) => Object.fromEntries(names.map((label) => [label, make]));
const bytesOf = (segments) => segments.reduce((sum, { bytes }) => sum + bytes, 0);
const openness = async (place, runId) => (await inspect(place, runId)).map(({ isOpen }) => isOpen);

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
    sizes.push(bytesOf(await inspect(place, run.id)));
  }
  console.info(`history of 20 and of 40 steps of 10 kB: ${sizes.join(' and ')} bytes`);
  expect(sizes[1] / sizes[0]).toBeLessThan(2.1);
  expect(sizes[1]).toBeLessThan(1.5 * 40 * 10_000);
});

test('a log in several segments outlasts retention with nobody polling, and expires once its run is over', async () => {
  const { namespace, outlast } = await freshNamespace(address, 2);
  const place = { ...freshPlace(), namespace };
  const parts = labels(8);
  const values = parts.map(() => noise(1_500_000));
  const large = flow(
    [...parts.map((label) => step(label, text)), ask('review'), step('join', { output: z.number() })],
    {
      ...producing(parts, ({ label }) => values[parts.indexOf(label)]),
      join: ({ outputs }) => parts.filter((label, index) => outputs[label] === values[index]).length,
    },
  );
  const first = await openEngine({ ...place, workflows: [large] });
  const { id, requests } = await first.start(large);
  const log = await first.events(id);
  await first.close();
  await outlast();
  const segments = await openness(place, id);
  expect([segments.length > 1, segments.includes(false)]).toEqual([true, false]);

  const later = await openEngine({ ...place, workflows: [large] });
  expect(await later.events(id)).toEqual(log);
  await eventually(async () => expect((await later.requests()).map((each) => each.id)).toEqual([requests[0].id]));
  await later.answer(requests[0].id, yes());
  expect((await later.resume(id)).outputs.join).toBe(8);
  await eventually(async () => expect(await openness(place, id)).toEqual([]));
  await refusal(later.get(id), 'run-unknown');
  const again = await later.start(large, undefined, { id, drive: false });
  expect([again.outputs, (await later.events(id)).length]).toEqual([{}, 1]);
});

test('a run that has closed takes late notes, and closes again each time', async () => {
  const place = freshPlace();
  const review = flow([step('write', text), ask('review', { target: 'write', maxKickbacks: 1 })]);
  const engine = await openEngine({ ...place, workflows: [review] });
  const { id, requests } = await engine.start(review);
  await engine.answer(requests[0].id, no('first', 'dana'));
  await engine.cancel(id);
  await eventually(async () => expect(await openness(place, id)).toEqual([false]));
  for (const [index, by] of ['lee', 'kim'].entries()) {
    const late = await openEngine({ ...place, workflows: [] });
    await refusal(late.answer(requests[0].id, no('too late', by)), 'request-closed');
    await late.close();
    expect(await openness(place, id)).toEqual(Array(index + 2).fill(false));
  }
  expect((await logged(engine, id, 'late-no')).map(({ by }) => by)).toEqual(['lee', 'kim']);
  await eventually(async () => expect(await engine.runs()).toMatchObject([{ id, status: 'cancelled' }]));
});

test.each([
  ['four answers of 1.4 MB', 4, 4, 1_400_000],
  ['60 answers, from 15 engines,', 60, 15, 10],
])('%s to one run at once are all taken', async (_, count, engineCount, bytes) => {
  const place = freshPlace();
  const form = z.object({ essay: z.string() });
  const wide = flow(labels(count).map((label) => ask(label, { form, needs: [] })));
  const opening = Array.from({ length: engineCount }, () => openEngine({ ...place, workflows: [wide] }));
  const engines = await Promise.all(opening);
  const { id, requests } = await engines[0].start(wide);
  const essays = requests.map(() => noise(bytes));
  await Promise.all(
    requests.map((request, index) =>
      engines[index % engineCount].answer(request.id, { ...yes(), form: { essay: essays[index] } }),
    ),
  );
  const { status, outputs } = await engines[0].resume(id);
  expect(status).toBe('passed');
  expect(requests.filter(({ label }, index) => outputs[label].form.essay !== essays[index])).toEqual([]);
});

test('an input of 1.5 MiB is stored with its manifest and read by another engine', async () => {
  const place = freshPlace();
  const echo = flow(
    { input: z.string(), steps: [step('size', { output: z.number() })] },
    { size: ({ input }) => input.length },
  );
  const [door, other] = [
    await openEngine({ ...place, workflows: [] }),
    await openEngine({ ...place, workflows: [echo] }),
  ];
  const input = 'é'.repeat(786_431);
  await Promise.all([door, other].map((engine) => engine.start(echo, input, { id: 'one', drive: false })));
  expect((await other.resume('one')).outputs.size).toBe(input.length);
});

test('1,000 steps fill several segments under a running irreversible step, and the closed run keeps its whole log', async () => {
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
  await eventually(async () => expect(await openness(place, id)).not.toContain(true));
  const segments = await inspect(place, id);
  console.info(`history of 1,000 steps: ${segments.length} segments, ${bytesOf(segments)} bytes`);
  expect(segments.length).toBeGreaterThan(1);
  expect(Math.max(...segments.map(({ events }) => events.length))).toBeLessThan(2600);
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
