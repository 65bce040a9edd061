import { expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { createProject, eventually, Folder } from '../../support/cli.js';
import { reviewed } from '../../support/flows.js';
import { logged, refusal, yes } from '../conformance/play.js';
import { freshQueue, inspect, openEngine, serverForThisFile, startServer } from './server.js';

const address = await serverForThisFile();

const PATIENT = { timeout: 600_000, interval: 250 };

async function fleet() {
  const project = createProject('test/runtime/temporal/fixtures/fleet');
  const taskQueue = freshQueue();
  const flags = ['--temporal', address, '--task-queue', taskQueue];
  const engine = await openEngine({ address, taskQueue, workflows: [] });
  const calls = (label) =>
    project
      .lines('calls.log')
      .map((line) => line.split(' '))
      .filter((words) => words[1] === label)
      .map(([runId, , round, pid]) => ({ runId, round: Number(round), pid: Number(pid) }));
  const run = (id, input) => project.start(['run', 'fleet', '--id', id, '--input', JSON.stringify(input), ...flags]);
  return { project, flags, engine, calls, run, place: { address, taskQueue } };
}

test('two workers share 200 runs with kickbacks, one is killed midway, and every run ends right', async () => {
  const { project, flags, engine, calls } = await fleet();
  await project.remand('compile');
  const [doomed, survivor] = [1, 2].map(() => project.start(['worker', '--concurrency', '16', ...flags]));
  const { workflow } = await import(project.path('fleet.gen.ts'));
  const ids = Array.from({ length: 200 }, (_, index) => `run-${index}`);
  const callsBy = ({ child }) => calls('write').filter(({ pid }) => pid === child.pid).length;
  const isMidway = () => calls('write').length > 150 && Math.min(callsBy(doomed), callsBy(survivor)) > 10;
  const killing = vi.waitUntil(isMidway, PATIENT).then(() => {
    doomed.child.kill('SIGKILL');
    return calls('pay').length;
  });
  for (const id of ids) await engine.start(workflow, {}, { id, drive: false });
  expect(await killing).toBeLessThan(200);

  const runs = [];
  for (const id of ids) {
    await expect.poll(async () => (await engine.get(id)).status, PATIENT).not.toBe('running');
    runs.push(await engine.get(id));
  }
  let redone = 0;
  for (const { id, status, outputs, failures, budgets } of runs) {
    const events = await engine.events(id);
    const count = (type, label) => events.filter((event) => event.type === type && event.label === label).length;
    const payments = calls('pay').filter(({ runId }) => runId === id);
    expect([
      count('kickback', 'test'),
      budgets[0].left,
      count('node-passed', 'write'),
      count('node-started', 'pay'),
    ]).toEqual([1, 0, 2, 1]);
    redone += events.filter(({ type }) => type === 'node-interrupted').length;
    if (status === 'passed') expect([outputs.pay, payments.length]).toEqual([2, 1]);
    else {
      // Only a payment that the killed worker had may be in doubt, and nobody else has made it.
      expect(failures).toMatchObject([{ code: 'interrupted', label: 'pay' }]);
      expect([[], [doomed.child.pid]]).toContainEqual(payments.map(({ pid }) => pid));
    }
  }
  const inDoubt = runs.filter(({ status }) => status !== 'passed').length;
  console.info(`200 runs: ${redone} interrupted steps ran again, ${inDoubt} payments were left in doubt`);
  expect(inDoubt).toBeLessThanOrEqual(16);
  survivor.child.kill('SIGTERM');
  expect((await survivor.ended).code).toBe(0);
}, 900_000);

test('an irreversible step outlives a blocked loop, is never rerun after a kill, and is heard after a stall', async () => {
  const { project, flags, engine, calls, run, place } = await fleet();
  await project.remand('compile');
  const [blocked, killed, stalled] = [
    run('blocked', { pay: 'blocking' }),
    run('killed', { pay: 'held' }),
    run('stalled', { pay: 'held' }),
  ];
  await eventually(() => expect(calls('pay')).toHaveLength(3));
  killed.child.kill('SIGKILL');
  stalled.child.kill('SIGSTOP');
  const rival = project.json('resume', 'blocked', ...flags);
  const resumed = await Promise.all(['killed', 'stalled'].map((id) => project.json('resume', id, ...flags)));
  for (const { value } of resumed) expect(value.failures).toMatchObject([{ code: 'interrupted', label: 'pay' }]);
  stalled.child.kill('SIGCONT');
  project.write('release', '');
  await stalled.ended;
  expect((await engine.get('stalled')).outputs.pay).toBe(2);
  expect((await rival).value).toMatchObject({ status: 'passed', failures: [] });
  expect(await blocked.ended).toMatchObject({ code: 0, stderr: expect.not.stringMatching(/warn|error/i) });
  expect(calls('pay')).toHaveLength(3);

  // The payment that never reported back does not keep its workflow open.
  await project.remand('resolve', 'killed', 'pay', '--done', '--output', '2', ...flags);
  expect((await project.json('resume', 'killed', ...flags)).value.status).toBe('passed');
  await eventually(async () => expect(await inspect(place, 'killed')).toMatchObject([{ isOpen: false }]));
});

test('a paused run survives a restart of the server', async () => {
  const flags = ['--db-filename', new Folder().path('temporal.db')];
  let server = await startServer({ flags });
  onTestFinished(() => server.stop());
  const review = reviewed();
  const place = { address: server.address, workflows: [review] };
  const engine = await openEngine(place);
  const { id, requests } = await engine.start(review);
  await engine.close();
  await server.stop();

  server = await startServer({ flags, port: server.port });
  const later = await openEngine(place);
  await eventually(async () => expect(await later.requests()).toEqual(requests));
  await later.answer(requests[0].id, yes());
  expect((await later.resume(id)).status).toBe('passed');
  expect([review.calls('write').length, review.calls('publish').length]).toEqual([1, 1]);
});

test('an answer that the server does not acknowledge is outcome-unknown, and safe to repeat', async () => {
  const server = await startServer();
  onTestFinished(() => server.stop());
  // A form is parsed between the reading of the run and the sending of the answer.
  let freezes = 1;
  const review = reviewed({ form: z.object({}).refine(() => freezes-- < 1 || server.signal('SIGSTOP')) });
  const engine = await openEngine({ address: server.address, workflows: [review] });
  const working = engine.work({ onError: () => {} });
  const { id, requests } = await engine.start(review);
  const error = await refusal(engine.answer(requests[0].id, yes()), 'outcome-unknown');
  expect(error.message).toMatch(/safe to repeat/);
  server.signal('SIGCONT');
  await engine.answer(requests[0].id, yes());
  expect((await engine.resume(id)).status).toBe('passed');
  expect(await logged(engine, id, 'request-answered')).toHaveLength(1);
  await Promise.all([engine.close(), working]);
});
