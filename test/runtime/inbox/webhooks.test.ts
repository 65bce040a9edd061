import { copyFileSync, readFileSync } from 'node:fs';
import { Webhook } from 'standardwebhooks';
import { expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { approval, workflow } from '../../../compiler/dsl/index.js';
import { openTokens, sendWebhooks } from '../../../runtime/inbox/index.js';
import { Tokens } from '../../../runtime/inbox/tokens.js';
import { sql } from '../../../runtime/stores/inbox/database.js';
import { openInboxDatabase } from '../../../runtime/stores/inbox/open.js';
import { Database } from '../../../runtime/stores/sqlite/database.js';
import { RUNS_FORMAT } from '../../../runtime/stores/sqlite/format.js';
import { INBOX_FORMAT } from '../../../runtime/stores/sqlite/inbox-database.js';
import { deliver } from '../../../runtime/webhooks/deliver.js';
import { endingProgress } from '../../../runtime/webhooks/obstacles.js';
import { Outbox } from '../../../runtime/webhooks/outbox.js';
import { PollInterval } from '../../../runtime/webhooks/poll-interval.js';
import { digest } from '../../../schemas/values/digest.js';
import { agentFlow, refundTool } from '../../support/agents.js';
import { build } from '../../support/build.js';
import { CHECKOUT, createProject, eventually, Folder, launch } from '../../support/cli.js';
import { reviewed, throwing } from '../../support/flows.js';
import { openEngine, startReceiver } from '../../support/inbox.js';
import { rowsOf } from '../conformance/audit.js';
import { logged } from '../conformance/play.js';

const secret = `whsec_${Buffer.from('a secret made up for these tests').toString('base64')}`;
const WHOLE = ['request.opened', 'request.closed', 'run.ended'];
const flowWith = (options) =>
  build(
    workflow('flow', {
      input: z.object({ text: z.string() }),
      steps: [approval('gate', { question: 'Go?', final: true, ...options })],
    }),
    {},
  );
const flow = flowWith({});

async function setUp(workflows = [flow]) {
  const folder = new Folder();
  const receiver = await startReceiver();
  const connect = () => openEngine(workflows, folder.path('runs.db'));
  const engine = connect();
  const errors = [];
  const send = async (options = {}) => {
    const onError = ({ message }) => errors.push(message);
    const fixed = { url: receiver.url, secret, inboxUrl: 'http://localhost/in/', db: folder.path('inbox.db'), onError };
    const sender = await sendWebhooks({ engine: connect(), ...fixed, ...options });
    onTestFinished(sender.stop);
    return sender;
  };
  const start = (id) => engine.start(workflows[0], { text: 'SECRET' }, { id });
  const finish = async (id) => {
    await engine.answer((await start(id)).requests[0].id, { by: 'dana', approved: true });
    expect((await engine.resume(id)).status).toBe('passed');
  };
  const heard = (runId, types = WHOLE) => eventually(() => expect(receiver.told(runId)).toEqual(types));
  return { folder, receiver, engine, errors, send, start, finish, heard };
}

test('each message is signed, links to its page, and holds no subject or note', async () => {
  const { receiver, engine, send, start, heard } = await setUp([
    flowWith({ approvers: ['dana'], escalate: { after: '1ms', to: ['boss'] } }),
  ]);
  await send();
  const [{ id }] = (await start('a/b')).requests;
  await eventually(async () => expect((await engine.request(id)).escalation.done).toBe(true));
  await engine.answer(id, { by: 'boss', approved: false, note: 'SECRET' });
  await heard('a/b', ['request.opened', 'request.escalated', 'request.closed', 'run.ended']);
  const [ended] = await logged(engine, 'a/b', 'run-failed');

  const about = {
    requestId: id,
    runId: 'a/b',
    workflow: 'flow',
    kind: 'approval',
    label: 'gate',
    round: 1,
    question: 'Go?',
    url: `http://localhost/in/requests/${id}`,
  };
  expect(receiver.accepted.map(({ body, headers }) => new Webhook(secret).verify(body, headers).data)).toEqual([
    { ...about, approvers: ['dana'], quorum: 1 },
    { ...about, approvers: ['dana', 'boss'], quorum: 1, to: ['boss'] },
    { ...about, state: 'answered', answers: [{ by: 'boss', approved: false }] },
    {
      runId: 'a/b',
      workflow: 'flow',
      status: 'failed',
      failure: { code: 'refused', label: 'gate' },
      seq: ended.seq,
      digest: (await rowsOf(engine)).find(({ type }) => type === 'ended').digest,
      url: 'http://localhost/in/runs/a%2Fb',
    },
  ]);
});

test('a delegation and a reminder say whom to tell, and reminders that waited merge or are dropped', async () => {
  const people = { approvers: ['ana', 'ben'], quorum: 'all', delegable: ['@legal'], remind: '1h' };
  vi.useFakeTimers({ toFake: ['Date'], shouldAdvanceTime: true });
  onTestFinished(() => vi.useRealTimers());
  const { folder, receiver, engine, send, start, heard } = await setUp([flowWith(people)]);
  receiver.mood = () => 500;
  const first = await send();
  const [open, closed] = [(await start('open')).requests[0].id, (await start('closed')).requests[0].id];
  await engine.answer(open, { by: 'ana', approved: true });
  await engine.delegate(open, { by: 'ben', to: 'lee' });
  const outbox = await openInboxDatabase(folder.path('inbox.db'));
  onTestFinished(() => outbox.close());
  for (const count of [2, 4]) {
    vi.setSystemTime(Date.now() + 3_600_000);
    await Promise.all([engine.get('open'), engine.get('closed')]);
    await eventually(async () =>
      expect(await outbox.query(sql`SELECT 1 FROM store.outbox WHERE body LIKE ${'%request.reminded%'}`)).toHaveLength(
        count,
      ),
    );
  }
  await engine.answer(closed, { by: 'ana', approved: false, note: 'SECRET' });
  await first.stop();
  receiver.mood = () => 204;
  await send();
  await heard('open', ['request.opened', 'request.delegated', 'request.reminded']);
  await heard('closed');
  const data = (type) => receiver.accepted.find(({ message }) => message.type === type).message.data;
  expect(data('request.delegated')).toMatchObject({ from: 'ben', by: 'ben', to: ['lee'], delegable: ['@legal'] });
  expect(data('request.reminded')).toMatchObject({ requestId: open, to: ['lee'] });
});

test('a request and a failure in a tool name it, and not its arguments', async () => {
  const tools = [refundTool({ allow: { final: true } })];
  const agent = agentFlow({ agent: ({ tools }) => tools.refund('a', { amount: 31337.5 }) }, { tools });
  const { receiver, engine, send, heard } = await setUp([agent]);
  await send();
  const [{ id }] = (await engine.start(agent, {}, { id: 'A' })).requests;
  await engine.answer(id, { by: 'dana', approved: false, note: 'no' });
  await heard('A');
  const call = { label: 'allow', item: 'a', tool: 'refund' };
  expect(receiver.accepted.map(({ message }) => message.data)).toMatchObject([call, call, { failure: call }]);
  expect(receiver.accepted.map(({ body }) => body).join()).not.toContain('31337.5');
});

test.each([
  ['down', undefined, 'cannot be reached'],
  ['slow', 'hang', 'did not answer in time'],
  ['failing', 500, 'answered 500'],
  ['redirecting', 307, 'answered 307'],
])(
  'a receiver that is %s holds up no run, and hears everything in order once it is back',
  async (_name, status, complaint) => {
    const { receiver, errors, send, finish, heard } = await setUp();
    if (status) receiver.mood = () => status;
    else receiver.down();
    const sender = await send(status === 'hang' ? { timeout: '200ms' } : {});
    for (const id of ['a', 'b']) await finish(id);
    await eventually(() => expect(errors.join()).toContain(complaint));
    expect(errors.join()).not.toContain('password');
    if (status === 'hang') await sender.stop();
    receiver.mood = () => 200;
    if (status === 'hang') await send();
    if (!status) await receiver.up();
    for (const id of ['a', 'b']) await heard(id);
    expect(new Set(receiver.attempts.map(({ headers }) => headers['webhook-id'])).size).toBe(6);
  },
);

/** An outbox with one message for each run, under a clock that only `pass` moves. `posts` sends all that is due. */
async function queued(runIds) {
  vi.useFakeTimers({ toFake: ['Date'], now: new Date('2030-01-01T00:00:00Z') });
  onTestFinished(() => vi.useRealTimers());
  const receiver = await startReceiver();
  const database = await openInboxDatabase(':memory:');
  onTestFinished(() => database.close());
  const outbox = new Outbox(database, 'receiver');
  await outbox.begin('0', 0, runIds);
  for (const progress of await outbox.unread(100)) {
    const body = JSON.stringify({ run: progress.run });
    await outbox.enqueue(progress, { seq: 1, at: new Date().toISOString() }, [{ id: `msg_${progress.run}`, body }]);
  }
  const { signal } = new AbortController();
  const destination = { url: new URL(receiver.url), signer: new Webhook(secret), timeoutMs: 60_000, outbox, signal };
  const sender = async () => {
    while (await deliver(destination).catch(() => true));
  };
  const posts = async () => {
    const before = receiver.attempts.length;
    await Promise.all([sender(), sender(), sender(), sender()]);
    return receiver.attempts.length - before;
  };
  return { receiver, outbox, posts, pass: (seconds) => vi.setSystemTime(Date.now() + seconds * 1000) };
}

const TEN_RUNS = [...'abcdefghij'];

test('the wait after each failure doubles, up to five minutes', async () => {
  const { receiver, posts, pass } = await queued(['r']);
  receiver.mood = () => 500;
  for (const seconds of [1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300]) {
    expect(await posts()).toBe(1);
    pass(seconds * 0.7);
    expect(await posts()).toBe(0);
    pass(seconds * 0.3);
  }
});

test.each([429, 502, 503, 504])('after a %i every run waits, and one message at a time tries again', async (status) => {
  const { receiver, posts, pass } = await queued(TEN_RUNS);
  receiver.mood = () => status;
  expect(await posts()).toBe(4);
  for (const seconds of [1, 2, 4, 8]) {
    pass(seconds * 0.7);
    expect(await posts()).toBe(0);
    pass(seconds * 0.3);
    expect(await posts()).toBe(1);
  }
  receiver.mood = () => 204;
  pass(16);
  expect(await posts()).toBe(10);
});

test.each([
  [429, '120', 120],
  [503, 'Tue, 01 Jan 2030 01:00:00 GMT', 3600],
  [500, '60', 60],
  [429, '9'.repeat(400), 86_400],
])('a %i with Retry-After holds every run until then, through a restart', async (status, header, seconds) => {
  const { receiver, outbox, posts, pass } = await queued(TEN_RUNS);
  receiver.mood = () => [status, { 'retry-after': header }];
  expect(await posts()).toBe(4);
  receiver.mood = () => 204;
  pass(seconds - 1);
  await outbox.retryNow();
  expect(await posts()).toBe(0);
  pass(1);
  expect(await posts()).toBe(10);
});

test('a message that always gets a 502 does not keep the others from a receiver', async () => {
  const { receiver, posts, pass } = await queued(TEN_RUNS);
  receiver.mood = ({ run }) => (run === 'a' ? 502 : 204);
  await posts();
  pass(1);
  await posts();
  expect(receiver.accepted).toHaveLength(9);
});

test('after a 410 nothing more is sent, whatever was in flight, and a restart tries one message', async () => {
  const { receiver, outbox, posts, pass } = await queued(TEN_RUNS);
  receiver.mood = ({ run }) =>
    run === 'a'
      ? 410
      : eventually(async () => expect((await outbox.position()).isGone).toBe(true)).then(() =>
          run === 'b' ? 429 : 204,
        );
  expect(await posts()).toBe(4);
  pass(30 * 86_400);
  expect(await posts()).toBe(0);
  receiver.mood = () => 410;
  await outbox.retryNow();
  expect(await posts()).toBe(1);
});

test('a receiver that was gone is reported, and misses nothing once it is back', async () => {
  const { receiver, errors, send, finish, heard } = await setUp();
  receiver.mood = () => 410;
  const sender = await send();
  await finish('before');
  await eventually(() => expect(errors.join()).toContain('answered 410, so nothing more is sent'));
  await finish('meanwhile');
  await sender.stop();
  expect(receiver.attempts).toHaveLength(1);
  receiver.mood = () => 204;
  await send();
  for (const id of ['before', 'meanwhile']) await heard(id);
});

test('a first start announces only what is still open, and a later one all that happened in between', async () => {
  const { receiver, engine, send, start, finish, heard } = await setUp();
  await finish('history');
  await start('open');
  const first = await send();
  await heard('open', ['request.opened']);
  await first.stop();
  await finish('meanwhile');
  await engine.cancel('open');
  await send();
  await heard('meanwhile');
  await heard('open');
  expect(receiver.told('history')).toEqual([]);
});

test('two senders on one file deliver each message once, past a page of changes', async () => {
  const { receiver, send, finish, heard } = await setUp();
  await (await send()).stop();
  const ids = Array.from({ length: 110 }, (_, index) => `run ${index}`);
  await Promise.all(ids.slice(0, 105).map(finish));
  await Promise.all([send(), send()]);
  for (const id of ids.slice(105)) await finish(id);
  for (const id of ids) await heard(id);
  expect(receiver.attempts).toHaveLength(330);
});

test('a damaged log, or a message that is always rejected, holds back only its own run', async () => {
  const { folder, receiver, errors, send, finish, heard } = await setUp();
  await (await send()).stop();
  await finish('damaged');
  const database = new Database(folder.path('runs.db'), RUNS_FORMAT);
  onTestFinished(() => database.close());
  const { key, body } = database.get('SELECT * FROM events ORDER BY key DESC');
  database.run("UPDATE events SET body = '?' WHERE key = ?", key);
  receiver.mood = ({ data }) => (data.runId === 'rejected' ? 400 : 200);
  await finish('rejected');
  await finish('sound');
  const sender = await send();
  await heard('sound');
  expect(errors.join()).toContain('run damaged cannot be announced');

  await sender.stop();
  database.run('UPDATE events SET body = ? WHERE key = ?', body, key);
  await send();
  await heard('damaged');
});

test.each([0, 5])('after a restore of the runs alone, and %i runs unseen, nothing is skipped', async (unseen) => {
  const { folder, receiver, engine, errors, send, start, finish, heard } = await setUp();
  const sender = await send();
  await finish('old');
  for (const id of ['reopened', 'diverged']) await start(id);
  const database = new Database(folder.path('runs.db'), RUNS_FORMAT);
  database.copyTo(folder.path('backup.db'));
  database.close();
  for (const id of ['reopened', 'diverged', 'reused']) await finish(id);
  for (const id of ['old', 'reopened', 'diverged', 'reused']) await heard(id);
  await sender.stop();
  await engine.close();

  const restored = openEngine([flow], folder.path('backup.db'));
  await restored.cancel('diverged');
  const fresh = ['reused', ...Array.from({ length: unseen }, (_, index) => `new ${index}`)];
  for (const id of fresh) await restored.cancel((await restored.start(flow, { text: '' }, { id })).id);
  await send({ engine: restored });
  await heard('reopened', [...WHOLE, 'request.opened']);
  for (const id of ['diverged', 'reused']) await heard(id, [...WHOLE, ...WHOLE]);
  for (const id of fresh.slice(1)) await heard(id);
  expect(receiver.told('old')).toEqual(WHOLE);
  expect(errors.join()).toContain('the log of run reopened was restored or replaced');
});

test('a quiet engine is asked less and less often, and at once after news', () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => vi.useRealTimers());
  const interval = new PollInterval(3000);
  const looksIn = (milliseconds) =>
    Array.from({ length: milliseconds / interval.shortestMs }).filter(() => {
      vi.advanceTimersByTime(interval.shortestMs);
      return interval.claimPoll();
    }).length;
  expect(looksIn(3000)).toBe(10);
  looksIn(57_000);
  expect(looksIn(60_000)).toBe(20);
  interval.reset();
  expect(looksIn(300)).toBe(1);
});

test('a file of format 1 keeps its tokens and delivers its outbox', async () => {
  const { folder, receiver, send, heard } = await setUp();
  copyFileSync(new URL('fixtures/format-1.inbox.db', import.meta.url), folder.path('inbox.db'));
  const tokens = await openTokens(folder.path('inbox.db'));
  expect(await Tokens.storeOf(tokens).identify('rmd_71pb3fts72909cqk6j3qq7ey6xx9r8bs4ssj9wv7')).toMatchObject({
    name: 'dana',
    groups: ['finance'],
    admin: false,
    operator: false,
  });
  expect(await tokens.list()).toHaveLength(1);
  await tokens.close();
  // The receiver is at another port each time.
  const database = new Database(folder.path('inbox.db'), INBOX_FORMAT);
  for (const column of ['receivers SET digest', 'progress SET receiver', 'outbox SET receiver'])
    database.run(`UPDATE ${column} = ?`, digest(receiver.url));
  database.close();
  await send();
  await heard('stored');
});

test('an upgraded file has the tables of a new one, and none of the sessions that were a cookie alone', async () => {
  const file = new Folder().path('inbox.db');
  copyFileSync(new URL('fixtures/format-1.inbox.db', import.meta.url), file);
  const old = new Database(file, { ...INBOX_FORMAT, version: 1 });
  old.run("INSERT INTO sessions SELECT 'digest of ' || id, id, ? FROM tokens", Number.MAX_SAFE_INTEGER);
  old.close();
  const [upgraded, fresh] = [file, ':memory:'].map((path) => new Database(path, INBOX_FORMAT));
  const columns = `SELECT t.name AS owner, c.* FROM store.sqlite_schema t, pragma_table_info(t.name, 'store') c
                   WHERE t.name <> 'stamp' ORDER BY 1, 2`;
  expect(upgraded.all(columns)).toEqual(fresh.all(columns));
  expect(upgraded.all('SELECT * FROM sessions')).toEqual([]);
  expect(upgraded.get('PRAGMA store.user_version')).toEqual({ user_version: 2 });
  for (const database of [upgraded, fresh]) database.close();
});

test('a weak secret, an address with a password, and the database of the runs are each refused', async () => {
  const { folder, send } = await setUp();
  await expect(send({ secret: 'hunter2' })).rejects.toThrow('secret: expected "whsec_"');
  await expect(send({ url: 'http://a:b@127.0.0.1/' })).rejects.toThrow('must not hold a user name');
  await expect(send({ db: folder.path('runs.db') })).rejects.toMatchObject({ code: 'store-foreign' });
});

test('the relay in the docs turns a request into a Slack message, and refuses what is not signed', async () => {
  const { receiver: slack, send, start } = await setUp();
  const project = createProject();
  project.link('hono', '@hono', 'standardwebhooks');
  project.write('relay.mjs', /```js\n(.*?)```/s.exec(readFileSync(`${CHECKOUT}/docs/webhooks.md`, 'utf8'))[1]);
  const environment = { PORT: '0', SLACK_WEBHOOK_URL: slack.url, REMAND_WEBHOOK_SECRET: secret };
  const { output } = launch(process.execPath, ['relay.mjs'], project.root, environment);
  await eventually(() => expect(output.stdout).toMatch(/^\d+\n/));
  const url = `http://127.0.0.1:${output.stdout.trim()}/`;
  expect((await fetch(url, { method: 'POST', body: '{}' })).status).toBe(401);
  await send({ url });
  const [{ id }] = (await start('<!channel>')).requests;
  const text = `<http://localhost/in/requests/${id}|Go?>\nflow · &lt;!channel&gt; · for anyone`;
  await eventually(() => expect(slack.accepted.map(({ message }) => message)).toEqual([{ text }]));
});

test('a failure in a run that is not ending does not have the whole log read', async () => {
  const failing = reviewed({}, { write: throwing('down') });
  const engine = openEngine([failing]);
  await engine.start(failing, {}, { id: 'r' });
  const failures = await logged(engine, 'r', 'node-failed');
  const events = vi.spyOn(engine, 'events');
  expect([failures.length, (await endingProgress(engine, 'r', failures)).size]).toEqual([1, 0]);
  expect(events).not.toHaveBeenCalled();
});
