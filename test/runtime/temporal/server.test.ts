import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { z } from 'zod';
import { step } from '../../../compiler/dsl/index.js';
import { createTemporalEngine } from '../../../runtime/stores/temporal/index.js';
import { keyOfRun } from '../../../runtime/stores/temporal/keys.js';
import { firstSegmentId } from '../../../runtime/stores/temporal/protocol.js';
import { plain } from '../../../runtime/stores/temporal/sealer.js';
import { ask, flow, inTurn, reviewed, throwing } from '../../support/flows.js';
import { aborted, eventually, inTime, no, reaches, refusal, yes } from '../conformance/play.js';
import { startMeter } from './gateway.js';
import { connect, freePort, freshQueue, inspect, openEngine, serverForThisFile, startServer } from './server.js';

const taken = ['A', 'B', 'C'].flatMap((name) => ['--search-attribute', `Taken${name}=KeywordList`]);
const address = await serverForThisFile({ flags: ['--namespace', 'other'] });

const freshPlace = () => ({ address, taskQueue: freshQueue() });
const idsOf = (items) => items.map(({ id }) => id);

test('task queues and namespaces keep their runs, requests and workers apart', async () => {
  const home = freshPlace();
  const places = [home, freshPlace(), { ...home, namespace: 'other' }];
  const flows = places.map(() => reviewed());
  const engines = await Promise.all(places.map((place, index) => openEngine({ ...place, workflows: [flows[index]] })));
  const working = engines.map((engine) => engine.work());
  await engines[0].start(flows[0], undefined, { id: 'same', drive: false });
  const [request] = (await reaches(engines[0], 'same', 'paused')).requests;
  expect(flows.map((each) => each.calls('write').length)).toEqual([1, 0, 0]);
  const reader = await openEngine({ ...home, workflows: [] });
  await eventually(async () => expect(idsOf(await reader.requests())).toEqual([request.id]));
  for (const [index, stranger] of [...engines.entries()].slice(1)) {
    expect([await stranger.runs(), await stranger.requests()]).toEqual([[], []]);
    await refusal(stranger.get('same'), 'run-unknown');
    await refusal(stranger.answer(request.id, yes()), 'request-unknown');
    expect((await stranger.start(flows[index], undefined, { id: 'same' })).requests[0].id).not.toBe(request.id);
  }
  await Promise.all([...engines.map((engine) => engine.close()), ...working]);
});

test('prune says that retention does its work', async () => {
  const engine = await openEngine({ ...freshPlace(), workflows: [] });
  expect((await refusal(engine.prune({ endedBefore: new Date() }), 'prune-unsupported')).message).toContain(
    'retention',
  );
});

test("an engine that drives its own run takes no handler of anyone else's", async () => {
  const review = reviewed();
  const engine = await openEngine({ ...freshPlace(), workflows: [review] });
  await engine.start(review, undefined, { id: 'theirs', drive: false });
  const [request] = (await engine.start(review, undefined, { id: 'mine' })).requests;
  await engine.answer(request.id, yes());
  await engine.resume('mine');
  expect(review.calls('write').map(({ runId }) => runId)).toEqual(['mine']);
  expect((await engine.events('theirs')).map(({ type }) => type)).toEqual(['run-started']);
});

test('a failed run stays open for its retry, and once closed it never runs again', async () => {
  const place = freshPlace();
  const flaky = flow([ask('sign'), step('send')], { send: inTurn(throwing('down'), () => {}) });
  const engine = await openEngine({ ...place, workflows: [flaky] });
  const [request] = (await engine.start(flaky, undefined, { id: 'one' })).requests;
  await engine.answer(request.id, yes('dana'));
  expect((await engine.resume('one')).status).toBe('failed');
  const isOpen = async () => (await inspect(place, 'one'))[0].isOpen;
  expect(await isOpen()).toBe(true);
  await engine.retry('one');
  await eventually(async () => expect(await isOpen()).toBe(false));

  const later = await openEngine({ ...place, workflows: [flaky] });
  expect((await later.start(flaky, undefined, { id: 'one' })).status).toBe('passed');
  expect((await later.answer(request.id, yes('dana'))).status).toBe('passed');
  expect((await refusal(later.answer(request.id, no('wait', 'lee')), 'request-closed')).message).toMatch(
    /approved by dana/,
  );
  expect(flaky.calls('send')).toHaveLength(2);
});

test('a deadline 60 days away is one Temporal timer of that length', async () => {
  const place = freshPlace();
  const patient = flow([ask('sign', { timeout: '60d' })]);
  const engine = await openEngine({ ...place, workflows: [patient] });
  const { id } = await engine.start(patient);
  void engine.work();
  await eventually(async () => {
    const [{ events }] = await inspect(place, id);
    const days = events.flatMap(
      (event) => event.timerStartedEventAttributes?.startToFireTimeout.seconds / 86_400 || [],
    );
    expect(days.filter((length) => length > 1).map(Math.round)).toEqual([60]);
  });
  expect((await engine.get(id)).status).toBe('paused');
});

test('a listing finds a deadline that passed with no worker, and whoever fires it announces it once', async () => {
  const { place, id, requests } = await inTime(async (timeout) => {
    const [place, hasty] = [freshPlace(), flow([ask('sign', { timeout })])];
    const first = await openEngine({ ...place, workflows: [hasty] });
    const run = await first.start(hasty);
    await first.close();
    return { place, ...run };
  });
  await sleep(Date.parse(requests[0].expiresAt) - Date.now() + 1500);
  const heard = [];
  const later = await openEngine({ ...place, workflows: [], onEvent: ({ type }) => heard.push(type) });
  await eventually(async () => expect(idsOf(await later.runs({ status: 'failed' }))).toEqual([id]));
  await later.close();
  expect(heard).toEqual(['request-closed', 'node-failed', 'run-failed']);
});

test('changes falls quiet once it has told of everything, over several pages', async () => {
  const place = freshPlace();
  const idle = flow([step('only')]);
  const engine = await openEngine({ ...place, workflows: [idle] });
  let { cursor } = await engine.changes();
  const ids = Array.from({ length: 120 }, (_, index) => `run-${index}`);
  for (const id of ids) await engine.start(idle, undefined, { id, drive: false });
  const told = [];
  await eventually(async () => {
    const page = await engine.changes(cursor);
    ({ cursor } = page);
    told.push(...page.runIds);
    expect(told.toSorted()).toEqual(ids.toSorted());
  });
  expect((await engine.changes(cursor)).runIds).toEqual([]);
  await refusal(engine.changes("1' OR '1"), 'option-invalid');

  const reader = await openEngine({ ...place, workflows: [] });
  const page = await reader.runs();
  expect(idsOf([...page, ...(await reader.runs({ after: page.at(-1).id }))])).toEqual(ids.toReversed());
});

test("Temporal's own cancel cancels the run, and a terminated run is reported", async () => {
  const place = freshPlace();
  const review = reviewed();
  const engine = await openEngine({ ...place, workflows: [review] });
  const working = engine.work();
  for (const id of ['cancelled', 'terminated']) await engine.start(review, undefined, { id });
  await (await inspect(place, 'cancelled'))[0].handle.cancel();
  await eventually(async () => expect((await inspect(place, 'cancelled'))[0].isOpen).toBe(false));
  await reaches(engine, 'cancelled', 'cancelled');
  await (await inspect(place, 'terminated'))[0].handle.terminate();
  expect((await refusal(engine.resume('terminated'), 'run-damaged')).message).toMatch(/was terminated in Temporal/);
  await eventually(async () => {
    expect((await engine.runs()).map(({ damaged }) => damaged !== undefined)).toEqual([true, false]);
    expect(await engine.requests()).toEqual([]);
  });
  await Promise.all([engine.close(), working]);
});

test("Temporal's own cancel runs the finally steps, and calls no more workers if one of them fails", async () => {
  const place = freshPlace();
  const sale = flow({ steps: [ask('review')], finally: [step('archive')] }, { archive: throwing('no disk') });
  const engine = await openEngine({ ...place, workflows: [sale] });
  await engine.start(sale, undefined, { id: 'one' });
  const working = engine.work();
  const [{ handle }] = await inspect(place, 'one');
  await handle.cancel();
  expect((await reaches(engine, 'one', 'failed')).ending).toBe('cancelled');
  await eventually(async () => expect((await handle.describe()).raw.pendingActivities).toEqual([]));
  await Promise.all([engine.close(), working]);
});

test("with no worker, Temporal's own cancel still wins over a later yes", async () => {
  const place = freshPlace();
  const review = reviewed();
  const first = await openEngine({ ...place, workflows: [review] });
  const { id, requests } = await first.start(review);
  await first.close();
  await (await inspect(place, id))[0].handle.cancel();
  const later = await openEngine({ ...place, workflows: [review] });
  await refusal(later.answer(requests[0].id, yes()), 'request-closed');
  expect((await later.resume(id)).status).toBe('cancelled');
  expect(review.calls('publish')).toEqual([]);
});

test("Temporal's own cancel aborts a handler that is running", async () => {
  const place = freshPlace();
  const slow = flow([step('slow')], { slow: ({ signal }) => aborted(signal) });
  const driving = (await openEngine({ ...place, workflows: [slow] })).start(slow, undefined, { id: 'one' });
  await eventually(() => expect(slow.calls('slow')).toHaveLength(1));
  await (await inspect(place, 'one'))[0].handle.cancel();
  expect((await driving).status).toBe('cancelled');
});

test("Temporal's own tools show what a run did and what it waits for", async () => {
  const place = freshPlace();
  const review = reviewed();
  const { id, requests } = await (await openEngine({ ...place, workflows: [review] })).start(review);
  const [{ handle, events }] = await inspect(place, id);
  const waitsFor = [`approval "review", request ${requests[0].id}`];
  expect((await handle.describe()).memo.remand).toMatchObject({ id, workflow: 'flow', status: 'paused', waitsFor });
  const { input } = events.findLast((event) => event.workflowExecutionUpdateAcceptedEventAttributes)
    .workflowExecutionUpdateAcceptedEventAttributes.acceptedRequest;
  expect(plain(input.args.payloads[1]).events[0]).toMatchObject({ type: 'node-passed', label: 'write' });
});

test("a machine whose clock is wrong judges a deadline by the server's", async ({ onTestFinished }) => {
  const place = freshPlace();
  const patient = flow([ask('sign', { timeout: '1h' })]);
  const { id } = await (await openEngine({ ...place, workflows: [patient] })).start(patient);
  const hasty = await openEngine({ ...place, workflows: [] });
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 2 * 3_600_000, shouldAdvanceTime: true });
  onTestFinished(() => vi.useRealTimers());
  expect((await hasty.get(id)).status).toBe('paused');
});

test('a slow step costs one heartbeat for each `heartbeat`, also under a worker', async () => {
  const meter = await startMeter(address);
  const heartbeats = () => meter.calls.filter(({ method }) => method === 'RecordActivityTaskHeartbeat').length;
  // Heartbeats count from the lease, which may be taken long before the handler starts.
  let began = 0;
  const slow = flow([step('slow', { output: z.number() })], {
    async slow() {
      await eventually(() => expect(heartbeats()).toBeGreaterThanOrEqual(2));
      return Date.now() - began;
    },
  });
  const engine = await openEngine({ ...freshPlace(), address: meter.address, heartbeat: '7s', workflows: [slow] });
  const { id } = await engine.start(slow, undefined, { drive: false });
  began = Date.now();
  void engine.work();
  expect((await reaches(engine, id, 'passed')).outputs.slow).toBeGreaterThanOrEqual(2 * 7000);
  await engine.close();
});

test('a last write is stored though other events reach its workflow as it closes', async () => {
  const place = freshPlace();
  const client = await connect(address);
  const storms = [];
  const storm = async (runId) => {
    const handle = client.workflow.getHandle(firstSegmentId(place.taskQueue, keyOfRun(runId)));
    for (let count = 0; count < 30; count++) await handle.signal('noise');
  };
  const noisy = flow([step('first'), step('last')], {
    last: ({ runId }) => void storms.push(storm(runId).catch(() => {})),
  });
  const engine = await openEngine({ ...place, workflows: [noisy] });
  for (let count = 0; count < 10; count++) expect((await engine.start(noisy)).status).toBe('passed');
  expect(await Promise.all(storms)).toHaveLength(10);
});

test('a wrong address, namespace or option is one sentence', async () => {
  const failure = async (options, code) =>
    (await refusal(createTemporalEngine({ workflows: [], ...options }), code)).message;
  const nowhere = `127.0.0.1:${await freePort()}`;
  const [down, plain] = await Promise.all([
    failure({ address: nowhere }, 'store-unavailable'),
    failure({ address, apiKey: 'made-up-secret', tls: { serverNameOverride: 'temporal.test' } }, 'store-unavailable'),
  ]);
  expect(down).toContain(`Temporal cannot be reached at ${nowhere}`);
  expect(plain).toMatch(/TLS/);
  expect(plain).not.toContain('made-up-secret');
  expect(await failure({ address, namespace: 'absent' }, 'store-unavailable')).toBe(
    `Temporal at ${address} has no namespace "absent"`,
  );
  expect(await failure({ address: `http://${address}` }, 'option-invalid')).toMatch(/^address: expected host:port/);
  expect(await failure({ address, taskQueue: "a' OR 'b" }, 'option-invalid')).toMatch(/^taskQueue: /);
  expect(await failure({ address, heartbeat: '10ms' }, 'option-invalid')).toMatch(/^heartbeat: expected at least/);
  const dataConverter = { payloadCodecs: [{ encode() {} }] };
  expect(await failure({ address, dataConverter }, 'option-invalid')).toMatch(/^dataConverter.*decode: /);
  expect(await failure({ address, db: 'runs.db' }, 'option-invalid')).toMatch(/"db"/);
});

test('a namespace with no room for the search attributes says what to add, also on Cloud', async ({
  onTestFinished,
}) => {
  const full = await startServer({ flags: taken });
  onTestFinished(() => full.stop());
  const engine = await openEngine({ address: full.address, workflows: [] });
  const { message } = await refusal(engine.runs(), 'store-unavailable');
  expect(message).toContain('search-attribute create --namespace default --name RemandTags --type KeywordList');
  expect(message).toContain('tcld namespace search-attributes add --namespace default --search-attribute RemandTags=');
});
