import { expect, test } from 'vitest';
import { z } from 'zod';
import { step, wait } from '../../../compiler/dsl/index.js';
import { eventually } from '../../support/cli.js';
import { expectNoLeak, pageOf, started } from '../../support/doors.js';
import { ask, flow, inTurn, text, throwing } from '../../support/flows.js';
import { mount } from '../../support/inbox.js';
import { rowsOf } from '../conformance/audit.js';
import { decide, no } from '../conformance/play.js';

const input = z.object({ text: z.string() });
const selling = (middle, handlers) =>
  flow(
    { input, steps: [step('reserve', { ...text, undo: true }), middle, step('ship')], finally: [step('apologise')] },
    handlers,
  );

async function standings(engine) {
  const { text: page } = await mount(engine, { drive: false }).as('outsider').get('/runs/r');
  return /role="img" aria-label="(.*?)"/.exec(page)[1];
}

/** Waits until these are all the messages about the run itself. */
function announced(receiver, expected) {
  const told = () =>
    receiver.accepted.flatMap(({ message: { type, data } }) => (type.startsWith('run.') ? [{ type, ...data }] : []));
  return eventually(() => expect(told()).toMatchObject(expected));
}

const acts = async (engine) =>
  (await rowsOf(engine)).filter(({ runId, requestId }) => runId && !requestId).slice(1, -1);

test('a decline is announced once it has ended, and each failure that holds it up before that', async () => {
  const once = () => inTurn(throwing('SECRET-down'), () => {});
  const handlers = { reserve: { undo: once() }, apologise: once() };
  const { engine, run, receiver } = await started(selling(ask('manager', { final: 'decline' }), handlers));
  expect(await pageOf(engine, `/requests/${run.requests[0].id}`)).toContain('A no declines the run.');
  await decide(engine, run, 'manager', no('too cheap'));
  expect(await pageOf(engine, '/runs/r')).toMatch(
    /Declined at manager by dana.*too cheap.*will end as declined once it has been retried.*Still to undo: reserve.*it could not be undone.*remand retry r/s,
  );
  expect(await pageOf(engine, '/runs', 'outsider')).toMatch(/declined at manager by dana.*An undo failed/s);
  expect(await standings(engine)).toBe('reserve: undo failed, manager: declined, ship: not run, apologise: pending');
  await engine.retry('r');
  await engine.retry('r');
  expect(await standings(engine)).toBe('reserve: undone, manager: declined, ship: not run, apologise: passed');
  await announced(receiver, [
    { type: 'run.warning', code: 'undo-failed', label: 'reserve', ending: 'declined' },
    { type: 'run.ended', status: 'failed', ending: 'declined' },
    { type: 'run.warning', code: 'finally-failed', label: 'apologise', ending: 'declined' },
    { type: 'run.ended', status: 'failed', ending: 'declined' },
    { type: 'run.ended', status: 'declined', declined: { label: 'manager', by: 'dana' } },
  ]);
  expect(receiver.accepted.map(({ body }) => body).join()).not.toMatch(/SECRET|too cheap/);
  const rows = await acts(engine);
  expect(rows.map(({ type }) => type).join()).toBe('ending,undo-failed,ended,retried,undone,ended,retried,ended');
  expect(rows.at(-1)).toMatchObject({ status: 'declined', label: 'manager', by: 'dana', note: 'too cheap' });
});

test('a step in doubt that holds an ending up is announced, and abandoning says what was left', async () => {
  const { engine, receiver } = await started(
    selling(step('pay', { irreversible: true }), { pay: throwing('SECRET-pay') }),
  );
  await engine.cancel('r', { by: 'lee', note: 'SECRET-note' });
  expect(await pageOf(engine, '/runs/r')).toMatch(/Ending as cancelled.*once someone has resolved what is in doubt/s);
  expect(await standings(engine)).toBe('reserve: to be undone, pay: in doubt, ship: not run, apologise: pending');
  await expectNoLeak(engine);
  await engine.cancel('r', { by: 'kim', abandon: true });
  expect(await standings(engine)).toBe('reserve: not undone, pay: in doubt, ship: not run, apologise: skipped');
  expect(await pageOf(engine, '/runs/r', 'outsider')).toContain('Not undone: reserve');
  await announced(receiver, [
    { type: 'run.ended', status: 'failed', inDoubt: ['pay'] },
    { type: 'run.warning', code: 'in-doubt', label: 'pay', ending: 'cancelled' },
    { type: 'run.ended', status: 'cancelled', abandoned: true, inDoubt: ['pay'] },
  ]);
  expect((await acts(engine)).slice(-2)).toMatchObject([
    { type: 'ending', status: 'cancelled', by: 'lee', note: 'SECRET-note' },
    { type: 'abandoned', by: 'kim', detail: 'not undone: "reserve"\nnot run: "apologise"\nin doubt: "pay"' },
  ]);
});

test('waits and queues are shown, and their keys and messages only to those who may read the run', async () => {
  const steps = [wait('paid', { message: z.string(), key: 'input.text' }), wait('cool', { for: '1d' })];
  const waiting = flow({ input, exclusive: 'input.text', steps });
  const { engine } = await started(waiting);
  await engine.start(waiting, { text: 'SECRET-input' }, { id: 'later', by: 'sam' });
  expect(await pageOf(engine, '/runs/r')).toContain('paid waits for a message with the key "SECRET-input"');
  expect(await pageOf(engine, '/runs/later')).toContain('waits for its turn at "SECRET-input", behind r');
  expect(await pageOf(engine, '/runs', 'outsider')).toMatch(/its turn, behind r.*Queued.*a message at paid/s);
  await expectNoLeak(engine);
  await engine.send('r', 'paid', 'SECRET-value', { key: 'SECRET-input', id: 'SECRET-id', by: 'bank' });
  await engine.resume('r');
  expect(await pageOf(engine, '/runs/r', 'outsider')).toMatch(
    /cool waits until .*\(in 1d\)|cool waits until .*\(in 24h\)/,
  );
  await engine.cancel('r', { by: 'lee' });
  expect(await standings(engine)).toBe('paid: passed, cool: stopped');
  await expectNoLeak(engine);
  expect((await acts(engine)).find(({ type }) => type === 'message')).toMatchObject({
    label: 'paid',
    by: 'bank',
    value: 'SECRET-value',
    detail: 'key SECRET-input, id SECRET-id',
  });
});

test('a gate that nobody can answer has failed, and only what follows it was not run', async () => {
  const gate = ask('manager', { approvers: { from: 'input.text', within: ['ana'] } });
  const { engine } = await started(selling(gate, {}), ':memory:', { text: 'nobody' });
  expect(await standings(engine)).toBe('reserve: undone, manager: failed, ship: not run, apologise: passed');
});
