import { expect, onTestFinished, test } from 'vitest';
import { step } from '../../../compiler/dsl/index.js';
import { openTokens, sendWebhooks } from '../../../runtime/inbox/index.js';
import { createEngine } from '../../../runtime/index.js';
import { copyStore } from '../../../runtime/stores/copy/copy.js';
import { sql } from '../../../runtime/stores/inbox/database.js';
import { openInboxDatabase } from '../../../runtime/stores/inbox/open.js';
import { SqliteSide } from '../../../runtime/stores/sqlite/copy/side.js';
import { ask, flow, text } from '../../support/flows.js';
import { startReceiver } from '../../support/inbox.js';
import { aborted, asked, decide, eventually, reaches, refusal, yes } from '../conformance/play.js';
import { EVERYTHING } from '../conformance/pruning.js';
import { Stage } from '../sqlite/stage.js';

const secret = `whsec_${Buffer.alloc(24, 1).toString('base64')}`;
const ODD = 'a\u0000b\ud800 "store.x" \\ \n';
const order = () =>
  flow([step('write', text), ask('review', { approvers: ['dana', '@ops'] }), step('pay', { irreversible: true })], {
    write: () => ODD,
  });

/** An empty place for runs: `open` gives an engine on it, `side` an end of a copy, and `inbox` is its tokens' `db`. */
export function sqlitePlace() {
  const stage = new Stage();
  const files = { runs: stage.path("it's a store.db"), inbox: stage.path('inbox.db') };
  return {
    inbox: files.inbox,
    open: async (...workflows) => closed(createEngine({ workflows, db: files.runs })),
    side: async (role) => new SqliteSide(files, role),
  };
}

export function closed(resource) {
  onTestFinished(() => resource.close());
  return resource;
}

/** `wrap` may stand between the copy and each side. */
export async function copy(from, to, wrap = (side) => side) {
  const source = await from.side('source');
  return copyStore(wrap(source), async () => wrap(await to.side('target'))).finally(() => source.close());
}

/** As if the process were killed at this moment. There is one just before each commit, and one just after. */
function dyingAt(moment, { recovers = false } = {}) {
  let passed = 0;
  const check = (step) => {
    passed += step;
    if (recovers ? step > 0 && passed === moment : passed >= moment) throw new Error('killed');
  };
  return (side) => {
    const transaction = side.transaction.bind(side);
    return Object.assign(side, {
      async transaction(work) {
        check(0);
        const result = await transaction((contents) => work(contents).finally(() => check(1)));
        check(1);
        return result;
      },
    });
  };
}

/** Registers the tests that a copy from one kind of database to another must pass. */
export function copies(sourcePlace, targetPlace) {
  async function withPausedRun() {
    const [from, to, workflow] = [sourcePlace(), targetPlace(), order()];
    const engine = await from.open(workflow);
    // A run that the engine only starts leaves no sign of life to wait out.
    await engine.start(workflow, undefined, { id: 'one', drive: false });
    return { from, to, workflow, engine };
  }

  test('everything arrives as it was and in its order, and the source says where it went', async () => {
    const [from, to, workflow] = [sourcePlace(), targetPlace(), order()];
    const old = await from.open(workflow);
    const ids = Array.from({ length: 120 }, (_, index) => `run-${index}`);
    const runs = await Promise.all(ids.map((id) => old.start(workflow, undefined, { id })));
    await old.cancel('run-1');
    await old.prune(EVERYTHING);
    await decide(old, runs[2], 'review', yes());
    await old.start(workflow, undefined, { id: 'waiting', drive: false });
    const tokens = closed(await openTokens(from.inbox));
    for (const name of ['zoe', 'gone', 'ana']) await tokens.create({ name, operator: name === 'zoe' });
    await tokens.revoke('gone');
    const seen = async (engine, keys) => ({
      runs: await engine.runs({ limit: 1000 }),
      logs: await Promise.all(['run-0', 'run-2', 'run-119'].map((id) => engine.events(id))),
      requests: await engine.requests({ for: 'lee', groups: ['ops'], limit: 1000 }),
      pages: [await engine.runs({ after: 'run-1' }), await engine.requests({ after: runs[1].requests[0].id })],
      tokens: await keys.list(),
    });
    const before = await seen(old, tokens);
    expect(before.requests).toHaveLength(118);

    const { target, copied } = await copy(from, to);
    expect(copied).toMatchObject({ runs: 120, pruned: 1, tokens: 2, webhooks: 0 });
    const engine = await to.open(workflow);
    expect(await seen(engine, closed(await openTokens(to.inbox)))).toEqual(before);
    await refusal(engine.start(workflow, undefined, { id: 'run-1' }), 'run-pruned');
    for (const call of [
      () => old.answer(runs[119].requests[0].id, yes()),
      () => old.resume('waiting'),
      () => old.start(workflow),
      () => old.get('run-0'),
      () => old.prune(EVERYTHING),
      () => tokens.revoke('ana'),
      () => from.open(workflow),
      () => copy(from, targetPlace()),
    ])
      expect((await refusal(call(), 'store-moved')).message).toContain(target);
    expect((await refusal(copy(to, from), 'store-moved')).message).toContain('name a new file or schema');
    expect(await copy(from, to)).toEqual({ target });

    void engine.work();
    await engine.answer(runs[119].requests[0].id, yes());
    await reaches(engine, 'run-119', 'passed');
    await reaches(engine, 'waiting', 'paused');
    expect([workflow.calls('write').length, workflow.calls('pay').length]).toEqual([121, 2]);
  });

  test('exclusive runs keep their key and their order, and two queues are not merged', async () => {
    const [from, busy, to] = [sourcePlace(), targetPlace(), targetPlace()];
    const release = flow({ exclusive: true, steps: [ask('review')], finally: [step('unlock')] });
    const old = await from.open(release);
    for (const id of ['ending', 'z', 'y']) await old.start(release, undefined, { id });
    await old.cancel('ending');
    await (await busy.open(release)).start(release, undefined, { drive: false });
    expect((await refusal(copy(from, busy), 'run-conflict')).message).toContain('exclusive key as run ending');

    await copy(from, to);
    const engine = await to.open(release);
    expect((await engine.start(release, undefined, { id: 'x' })).queued).toEqual({ behind: 'ending' });
    void engine.work();
    for (const id of ['z', 'y', 'x']) await engine.answer((await asked(engine, id, 'review')).id, yes());
    await reaches(engine, 'x', 'passed');
    expect(release.calls('unlock').map(({ runId }) => runId)).toEqual(['ending', 'z', 'y', 'x']);
  });

  test('a receiver gets each message once, whether it was sent, queued, unread or pruned', async () => {
    const [from, to, workflow, receiver] = [sourcePlace(), targetPlace(), order(), await startReceiver()];
    const old = await from.open(workflow);
    const start = (id) => old.start(workflow, undefined, { id });
    const send = (engine, db) =>
      sendWebhooks({ engine, db, url: receiver.url, secret, inboxUrl: 'http://localhost/', onError() {} });
    const inbox = closed(await openInboxDatabase(from.inbox));
    const queued = (count) =>
      eventually(async () => expect(await inbox.query(sql`SELECT 1 FROM store.outbox`)).toHaveLength(count));
    const first = await send(old, from.inbox);
    await start('sent');
    await eventually(() => expect(receiver.accepted).toHaveLength(1));
    await queued(0);
    receiver.mood = () => 500;
    await old.cancel((await start('queued')).id);
    await queued(3);
    await first.stop();
    await old.cancel((await start('pruned')).id);
    await old.prune(EVERYTHING);
    await start('unread');

    expect((await copy(from, to)).copied.webhooks).toBe(3);
    receiver.mood = () => 204;
    const engine = await to.open(workflow);
    onTestFinished((await send(engine, to.inbox)).stop);
    await engine.cancel('sent');
    const whole = ['request.opened', 'request.closed', 'run.ended'];
    await eventually(() =>
      expect(['sent', 'queued', 'pruned', 'unread'].map(receiver.told)).toEqual([
        whole,
        whole,
        ['run.ended'],
        ['request.opened'],
      ]),
    );
    expect(receiver.accepted).toHaveLength(8);
  });

  test('a worker, even an idle one, is in the way', async () => {
    const [from, to] = [sourcePlace(), targetPlace()];
    const engine = await from.open();
    const stop = new AbortController();
    const working = engine.work({ signal: stop.signal });
    await eventually(async () => expect(await closed(await from.side('source')).isInUse([])).toBe(true));
    await refusal(copy(from, to), 'store-in-use');
    stop.abort();
    await working;
    expect((await copy(from, to)).copied.runs).toBe(0);
  });

  test('a handler that is running is in the way', async () => {
    const [from, to, finish] = [sourcePlace(), targetPlace(), new AbortController()];
    const slow = flow([step('pay')], { pay: () => aborted(finish.signal) });
    const running = (await from.open(slow)).start(slow);
    await eventually(() => expect(slow.calls('pay')).toHaveLength(1));
    await refusal(copy(from, to), 'store-in-use').finally(() => finish.abort());
    expect((await running).status).toBe('passed');
  });

  test('a target may have other runs, but no id of the source, and is not the source', async () => {
    const { from, to, workflow, engine } = await withPausedRun();
    await closed(await openTokens(from.inbox)).create({ name: 'ana' });
    const other = await to.open(workflow);
    await other.cancel((await other.start(workflow, undefined, { id: 'one', drive: false })).id);
    expect((await refusal(copy(from, to), 'run-conflict')).message).toContain('one');
    await other.prune(EVERYTHING);
    await refusal(copy(from, to), 'run-conflict');
    await refusal(copy(from, from), 'option-invalid');
    expect(await closed(await openTokens(to.inbox)).list()).toEqual([]);
    await engine.cancel('one');

    const shared = targetPlace();
    const tenant = await shared.open(workflow);
    await tenant.start(workflow, undefined, { id: 'theirs', drive: false });
    await copy(from, shared);
    expect((await tenant.runs()).map(({ id }) => id)).toEqual(['one', 'theirs']);
  });

  test.each([1, 2, 3, 4, 5, 6, 7, 8])(
    'cut off at moment %i, it leaves the run in one place, and can be repeated',
    async (moment) => {
      for (const recovers of [false, true]) {
        const { from, to, workflow, engine } = await withPausedRun();
        await copy(from, to, dyingAt(moment, { recovers })).catch(({ message }) => expect(message).toBe('killed'));
        const other = await to.open(workflow);
        const [source, target] = await Promise.all(
          [engine, other].map((one) =>
            one.get('one').then(
              () => 'has it',
              ({ code }) => code,
            ),
          ),
        );
        const isBetween = !recovers && (moment === 4 || moment === 5);
        const hasMoved = moment > 5;
        expect([source, target]).toEqual([
          hasMoved || isBetween ? 'store-moved' : 'has it',
          hasMoved ? 'has it' : 'run-unknown',
        ]);
        // Only the target of the first try can say whether the runs arrived.
        if (isBetween) expect((await refusal(copy(from, targetPlace()), 'store-moved')).message).toContain('repeat');
        await copy(from, to);
        expect((await refusal(engine.resume('one'), 'store-moved')).message).toContain('have moved');
        expect((await other.resume('one')).status).toBe('paused');
      }
    },
  );
}
