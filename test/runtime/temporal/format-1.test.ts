import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { check, requireHumanBefore, step } from '../../../compiler/dsl/index.js';
import { ask, flow, reviewed, shipIt, text } from '../../support/flows.js';
import { eventually, logged, no, reaches, refusal, yes } from '../conformance/play.js';
import { startMeter } from './gateway.js';
import { FORMAT_1, load, reenact } from './recordings.js';
import { BRIEF_RETENTION, connect, freshNamespace, inspect, openEngine, serverForThisFile } from './server.js';

const address = await serverForThisFile({ flags: BRIEF_RETENTION });

const suspend = { question: 'How much?', value: z.number() };
/** The declarations under which the open runs were recorded. */
const CODE = {
  'kickbacks-then-paused': () => shipIt(),
  'continued-as-new': () => flow([step('first', text), step('second', text), ask('review')]),
  'retried-held-migrated': () =>
    flow({
      steps: [
        step('fetch', { retries: 1 }),
        step('quote', { suspend }),
        check('lint', { final: true }),
        step('pay', { irreversible: true }),
      ],
      rules: [requireHumanBefore('pay', { mode: 'suspend' })],
    }),
};

/** A recorded run, whose id is `one`, as 0.1.0 left it on the server. */
async function leftBehind(name, { retentionSeconds = 86_400, stopsAt = undefined } = {}) {
  const { namespace, outlast } = await freshNamespace(address, retentionSeconds);
  const place = { address, namespace, taskQueue: name };
  const open = (workflows = [], more = {}) => openEngine({ ...place, workflows, ...more });
  // This adds the search attributes, as 0.1.0 had.
  await (await open()).runs();
  const recording = load(new URL(`${name}.json.gz`, FORMAT_1));
  const client = await connect(address, namespace);
  await reenact(client, recording, stopsAt);
  const old = client.workflow.getHandle(recording.workflowId);
  const oldStatus = async () => (await old.describe()).status.name;
  return { place, open, outlast, old, oldStatus, run: recording.run };
}

test.each(readdirSync(FORMAT_1))(
  '%s is read and listed as the run that it was, and reading moves nothing',
  async (file) => {
    const { place, open, run } = await leftBehind(file.replace('.json.gz', ''));
    const engine = await open();
    expect(await engine.get('one')).toMatchObject(run);
    await eventually(async () => {
      expect(await engine.runs({ status: run.status, workflow: run.workflow })).toMatchObject([run]);
      expect(await engine.requests({ for: 'dana' })).toMatchObject(run.requests);
      for (const request of run.requests) expect(await engine.request(request.id.slice(0, 6))).toMatchObject(request);
    });
    expect(await inspect(place, 'one')).toEqual([]);
  },
);

test.each(Object.keys(CODE))('a worker takes over %s, which outlasts its old workflow and finishes', async (name) => {
  const { place, open, outlast, old, run } = await leftBehind(name, { retentionSeconds: 2 });
  const log = await (await open()).events('one');
  const worker = await open();
  void worker.work();
  await eventually(() => expect(old.describe()).rejects.toThrow(/not found/i));
  await worker.close();
  await outlast();

  const code = CODE[name]();
  const engine = await open([code]);
  expect(await engine.events('one')).toEqual(log);
  expect(await engine.runs()).toMatchObject([run]);
  expect(await engine.requests()).toMatchObject(run.requests);
  expect((await inspect(place, 'one'))[0].isOpen).toBe(true);
  await engine.answer(run.requests[0].id, yes());
  expect((await engine.resume('one')).status).toBe('passed');
  expect(Object.keys(run.outputs).flatMap(code.calls)).toEqual([]);
});

test('several engines may take a run over at once, and its id stays taken', async () => {
  const { open, oldStatus, run } = await leftBehind('kickbacks-then-paused');
  const code = shipIt();
  const engines = await Promise.all([open([code]), open([code]), open([code])]);
  await refusal(engines[0].start(code, { ticket: 'other' }, { id: 'one' }), 'run-conflict');
  await Promise.all(engines.map((engine) => engine.answer(run.requests[0].id, yes()).then(() => engine.resume('one'))));
  expect(code.calls('deploy')).toHaveLength(1);
  expect(await oldStatus()).toBe('TERMINATED');
  await eventually(async () => {
    expect(await (await open()).runs()).toMatchObject([{ id: 'one', status: 'passed' }]);
  });
});

test.each(['TerminateWorkflowExecution', 'UpdateWorkflowExecution'])(
  'a takeover that is cut off at %s loses nothing to retention',
  async (method) => {
    const { open, outlast, run } = await leftBehind('kickbacks-then-paused', { retentionSeconds: 2 });
    const meter = await startMeter(address, (called) => called !== method);
    const doomed = await open([], { address: meter.address });
    doomed.answer(run.requests[0].id, no('never stored')).catch(() => {});
    await eventually(() => expect(meter.calls.map((call) => call.method)).toContain(method));
    await outlast();
    const engine = await open([shipIt()]);
    expect(await engine.get('one')).toMatchObject(run);
    await engine.answer(run.requests[0].id, yes());
    expect((await engine.resume('one')).status).toBe('passed');
  },
);

test('a run that was cut off while its log was being carried over is read from the execution before', async () => {
  let carried = 0;
  const stopsAt = (event) => event.activityTaskScheduledEventAttributes?.activityType.name === 'carry' && carried++ > 0;
  const { open } = await leftBehind('continued-as-new', { stopsAt });
  const engine = await open([CODE['continued-as-new']()]);
  const { status, outputs } = await engine.resume('one');
  expect([status, outputs.first.length, outputs.second.length]).toEqual(['paused', 1_200_000, 1_200_000]);
});

test('a worker drives a run that was waiting for one, and fires a deadline that has passed', async () => {
  const code = flow([step('write', text), ask('review', { timeout: '1s' })]);
  const hasLogged = (type) => (event) =>
    Buffer.from(event.markerRecordedEventAttributes?.details.result?.payloads[0].data ?? []).includes(type);
  for (const type of ['node-started', 'request-closed']) {
    const { place, open } = await leftBehind('worker-and-deadline', { stopsAt: hasLogged(type) });
    void (await open([code])).work();
    // Only Temporal is asked, since reading the run would fire its timer.
    const memo = async () => (await (await inspect(place, 'one'))[0].handle.describe()).memo;
    await eventually(async () => expect((await memo()).remand.status).toBe('failed'));
    expect((await reaches(await open(), 'one', 'failed')).failures).toMatchObject([{ label: 'review' }]);
    expect(code.calls('write')).toHaveLength(1);
  }
});

test('a closed run keeps its id and takes a late note', async () => {
  const { place, open, run } = await leftBehind('claimed-refused-passed');
  const code = reviewed({ approvers: ['dana', 'lee'], timeout: '3650d' });
  const engine = await open();
  expect((await engine.start(code.withoutHandlers, undefined, { id: 'one' })).status).toBe(run.status);
  const [{ requestId }] = await logged(engine, 'one', 'request-opened');
  await refusal(engine.answer(requestId, no('on second thoughts')), 'request-closed');
  expect(await logged(await open(), 'one', 'late-no')).toMatchObject([{ note: 'on second thoughts' }]);
  expect(await inspect(place, 'one')).toMatchObject([{ isOpen: false }]);
});

test("Temporal's own cancel of an old workflow is carried out, and a terminated one is reported", async () => {
  const cancelled = await leftBehind('kickbacks-then-paused');
  await cancelled.old.cancel();
  expect((await (await cancelled.open()).get('one')).status).toBe('cancelled');
  const terminated = await leftBehind('kickbacks-then-paused');
  await terminated.old.terminate();
  expect((await refusal((await terminated.open()).get('one'), 'run-damaged')).message).toMatch(/was terminated/);
});
