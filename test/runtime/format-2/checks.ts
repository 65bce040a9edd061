import { Webhook } from 'standardwebhooks';
import { expect, onTestFinished } from 'vitest';
import { openTokens, sendWebhooks } from '../../../runtime/inbox/index.js';
import { sql } from '../../../runtime/stores/inbox/database.js';
import { openInboxDatabase } from '../../../runtime/stores/inbox/open.js';
import { digest } from '../../../schemas/values/digest.js';
import { mount, startReceiver } from '../../support/inbox.js';
import { eventually, logged, refusal } from '../conformance/play.js';
import { SECRET, summaryOf } from './recording.js';
import { advance } from './workflow.js';

// What must hold of every store's fixture. Each check takes an engine on a fresh copy of it.

export const RECORD_AGAIN = 'write an upgrade, or, if no release has this format, run: npm run record:format-2';

const idsOf = (items) => items.map(({ id }) => id).sort();

export async function expectAsRecorded(engine, { runs, events, manifest }) {
  for (const run of runs) {
    expect(await engine.events(run.id)).toEqual(events.filter(({ runId }) => runId === run.id));
    expect(await summaryOf(engine, run.id)).toEqual(run);
    expect(await engine.manifest(run.id)).toEqual(manifest);
  }
  // A store's listings may trail its logs.
  await eventually(async () => {
    expect(idsOf(await engine.runs({ startedBy: 'sam' }))).toEqual(idsOf(runs));
    expect(idsOf(await engine.requests())).toEqual(idsOf(runs.flatMap(({ requests }) => requests)));
    expect(await engine.requests({ for: 'lee' })).toContainEqual(expect.objectContaining({ runId: 'delegated' }));
  });
}

/** `workflow` is the engine's, and has not been called yet. */
export async function expectRunsToFinish(engine, workflow, { runs }) {
  const called = (label, id) => workflow.calls(label).filter(({ runId }) => runId === id);
  const finish = async (id) => {
    const run = await advance(engine, id);
    expect(run, id).toMatchObject({ status: 'passed', outputs: { ship: 'ship 1' } });
    return run.outputs;
  };

  await engine.send('on-items', 'paid', { receipt: 'R-repeated' }, { key: 'on-items', id: 'delivery-1' });
  const { parcels, paid } = await finish('on-items');
  expect(parcels.map(({ status }) => status)).toEqual(['passed', 'passed', 'declined', 'passed']);
  expect([parcels[1].outputs.pack, called('pack', 'on-items'), paid.receipt]).toEqual(['pack redone 2', [], 'R-early']);
  expect(await logged(engine, 'on-items', 'message-received')).toHaveLength(1);

  expect((await finish('on-call')).agent).toEqual(['recorded', 'passed', 'passed']);
  expect(called('pay', 'on-call').map(({ key }) => key)).toEqual(['large']);

  await finish('on-time');
  expect(called('plan', 'on-time')).toMatchObject([{ round: 2 }]);

  expect((await engine.resume('queued')).queued).toEqual({ key: 'on-message', behind: 'on-message' });
  expect((await finish('on-message')).paid.receipt).toBe('R-new');
  await eventually(async () => expect((await engine.resume('queued')).queued).toBeUndefined());
  await finish('queued');

  await finish('delegated');
  const { answers } = await engine.request(runs.find(({ id }) => id === 'delegated').requests[0].id);
  expect(answers).toMatchObject([{ by: 'ben' }, { by: 'lee', onBehalfOf: 'ana' }]);

  expect((await engine.resume('undo-owed')).status).toBe('cancelled');
  expect((await engine.retry('undo-failed')).status).toBe('cancelled');
  // `hold` gave its idempotency key. One that changed between releases would have an undo miss what it is to undo.
  const keyOf = (runId) => ({ runId, runKey: runs.find(({ id }) => id === runId).outputs.hold });
  expect(workflow.undone()).toMatchObject([keyOf('undo-owed'), keyOf('undo-failed')]);
  expect(workflow.calls('hold').map(({ runId }) => runId)).toEqual(['queued']);
}

export async function expectIdToStayPruned(engine, workflow) {
  await refusal(engine.start(workflow, { seat: 'pruned', list: ['a'] }, { id: 'pruned' }), 'run-pruned');
  expect((await refusal(engine.get('pruned'), 'run-pruned')).message).toContain('passed');
}

export async function expectTokensToWork(engine, db, { inbox }) {
  const tokens = await openTokens(db);
  onTestFinished(() => tokens.close());
  const { token, ...dana } = inbox.dana;
  expect(await tokens.list()).toEqual([dana]);
  const visitor = mount(engine, { authenticate: tokens }).as(undefined);
  const status = async (bearer) =>
    (await visitor.get('/api/me', { headers: { authorization: `Bearer ${bearer}` } })).status;
  expect([await status(token), await status(inbox.revoked)]).toEqual([200, 401]);
}

export async function expectWebhookToBeDelivered(engine, db, { inbox }) {
  const receiver = await startReceiver();
  // The receiver is at another port each time. It hears nothing from before `since`, which may be later than today.
  const [before, after] = [digest(inbox.url), digest(receiver.url)];
  const database = await openInboxDatabase(db);
  await database.transaction(before, function* () {
    yield sql`UPDATE store.receivers SET digest = ${after}, since = 0 WHERE digest = ${before}`;
    for (const table of [sql`store.progress`, sql`store.outbox`])
      yield sql`UPDATE ${table} SET receiver = ${after} WHERE receiver = ${before}`;
  });
  await database.close();
  const sender = await sendWebhooks({ engine, db, url: receiver.url, secret: SECRET, inboxUrl: 'http://localhost/' });
  onTestFinished(sender.stop);
  await engine.cancel('unannounced', { abandon: true });
  await eventually(() =>
    expect(receiver.told('unannounced')).toEqual(['request.opened', 'request.closed', 'run.ended']),
  );
  const { headers, body } = receiver.accepted.find(({ message }) => message.data.runId === 'unannounced');
  expect({ id: headers['webhook-id'], body }).toEqual(inbox.message);
  new Webhook(SECRET).verify(body, headers);
}
