import { copyFileSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { step } from '../../../compiler/dsl/index.js';
import { openTokens, Tokens } from '../../../runtime/inbox/tokens.js';
import { writeBackup } from '../../../runtime/stores/sqlite/backup/archive.js';
import { restoreBackup } from '../../../runtime/stores/sqlite/backup/restore.js';
import { EVENTS_PER_RUN } from '../../../runtime/stores/sqlite/format.js';
import { eventually } from '../../support/cli.js';
import { ask } from '../../support/flows.js';
import { yes } from '../conformance/play.js';
import { Stage } from './stage.js';

const PAYMENT = [ask('review'), step('pay', { irreversible: true })];

class BackedUp extends Stage {
  files = { runs: this.db, inbox: this.path('data/runs.inbox.db') };
  file = this.path('saved/backup.db');

  backup = () => writeBackup(this.files, this.file);
  restore = (options = {}, file = this.file) => restoreBackup(file, this.files, options);
  lose = () => rmSync(this.path('data'), { recursive: true });
  paid = () => this.effects('pay').map(({ runId }) => runId);

  async tokens() {
    const tokens = Tokens.storeOf(await openTokens(this.files.inbox));
    onTestFinished(() => tokens.close());
    return tokens;
  }
}

async function approve(actor, id) {
  await actor.call('answer', (await actor.call('get', id)).requests[0].id, yes());
}

async function pay(actor, id) {
  await actor.call('start', id);
  await approve(actor, id);
  await actor.call('resume', id);
}

const listing = async (actor) => (await actor.call('runs')).map(({ id, status }) => `${id} ${status}`);
const passes = (actor, id) => eventually(async () => expect((await actor.call('get', id)).status).toBe('passed'));

test('a restore under a worker takes runs back, and the worker goes on from there', async () => {
  const stage = new BackedUp([ask('review'), step('file')]);
  const worker = await stage.actor();
  await worker.call('work');
  for (const id of ['answered', 'cancelled', 'untouched']) await worker.call('start', id);
  const before = { runs: await worker.call('runs'), requests: await worker.call('requests') };
  expect(stage.backup()).toEqual({ runs: 3, tokens: 0, webhooks: 0 });
  await approve(worker, 'answered');
  await passes(worker, 'answered');
  await worker.call('cancel', 'cancelled');
  await worker.call('start', 'later');
  const { cursor } = await worker.call('changes');
  const after = await worker.call('runs');

  const { runs, replaced } = stage.restore();
  expect(runs).toEqual({ restored: 3, removed: 1, revived: [], kept: [], uncertain: [] });
  expect({ runs: await worker.call('runs'), requests: await worker.call('requests') }).toEqual(before);
  expect((await worker.call('changes', cursor)).runIds).toEqual(expect.arrayContaining(['answered', 'cancelled']));
  stage.restore({}, replaced);
  expect(await worker.call('runs')).toEqual(after);

  stage.restore();
  await approve(worker, 'cancelled');
  await passes(worker, 'cancelled');
  expect(await worker.call('errors')).toEqual([]);
});

test('a backup beside a busy worker has every run that had been acknowledged, each of them whole', async () => {
  const stage = new BackedUp([step('one'), step('two'), step('three')]);
  const worker = await stage.actor();
  await worker.call('start', 'first');
  const busy = (async () => {
    for (let index = 0; index < 60; index++) await worker.call('start', `run-${index}`);
  })();
  await eventually(() => expect(stage.effects('two').length).toBeGreaterThan(5));
  const { runs } = stage.backup();
  await busy;
  await worker.kill();
  stage.lose();
  stage.restore();
  const successor = await stage.actor();
  await successor.call('work');
  expect(runs).toBeGreaterThan(5);
  await eventually(async () => expect(await successor.call('runs', { status: 'passed' })).toHaveLength(runs));
  expect(readdirSync(stage.path('saved'))).toEqual(['backup.db']);
  if (process.platform !== 'win32') expect(statSync(stage.file).mode & 0o777).toBe(0o600);
});

describe('what has taken effect since the backup', () => {
  async function paidSince() {
    const stage = new BackedUp(PAYMENT);
    const actor = await stage.actor();
    for (const id of ['paused', 'approved', 'stopped']) await actor.call('start', id);
    for (const id of ['approved', 'stopped']) await approve(actor, id);
    stage.backup();
    await actor.call('cancel', 'stopped');
    await actor.call('resume', 'approved');
    for (const id of ['paused', 'later']) await pay(actor, id);
    return { stage, actor };
  }

  test('is kept, and so is a cancel that came just in time', async () => {
    const { stage, actor } = await paidSince();
    const before = await actor.call('runs');
    expect(stage.restore().runs.kept).toEqual([
      { id: 'paused', reason: 'effect' },
      { id: 'approved', reason: 'effect' },
      { id: 'stopped', reason: 'stop' },
      { id: 'later', reason: 'effect' },
    ]);
    expect(await actor.call('runs')).toEqual(before);
    await actor.call('start', 'later');
    expect(stage.paid()).toEqual(['approved', 'paused', 'later']);
  });

  test('is taken back when a person says so', async () => {
    const { stage, actor } = await paidSince();
    stage.restore({ rewindAll: true });
    expect(await listing(actor)).toEqual(['stopped running', 'approved running', 'paused paused']);
  });

  test('is not repeated by a worker when the database has been lost', async () => {
    const { stage, actor } = await paidSince();
    await actor.kill();
    stage.lose();
    expect(stage.restore().runs.uncertain).toEqual([
      { id: 'paused', isHeld: false },
      { id: 'approved', isHeld: true },
      { id: 'stopped', isHeld: true },
    ]);
    stage.restore();
    const worker = await stage.actor();
    await worker.call('work');
    // A write that is not a resume does not release it.
    const { requestId } = (await worker.call('events', 'approved')).find(({ type }) => type === 'request-opened');
    const late = worker.call('answer', requestId, { by: 'lee', approved: false, note: 'wait' });
    await expect(late).rejects.toMatchObject({ code: 'request-closed' });
    await worker.call('start', 'fresh');
    await approve(worker, 'fresh');
    await passes(worker, 'fresh');
    expect(stage.paid().slice(3)).toEqual(['fresh']);
    expect((await worker.call('resume', 'stopped')).status).toBe('passed');
  });

  test('is kept from a damaged database that can still show it', async () => {
    const { stage, actor } = await paidSince();
    await actor.call('close');
    const [{ rootpage }] = stage.sql("SELECT rootpage FROM file.sqlite_schema WHERE name = 'runs_changed'");
    stage.write('data/runs.db', readFileSync(stage.db).fill(0x55, (rootpage - 1) * 1024, rootpage * 1024));
    const { runs, damaged } = stage.restore();
    expect(damaged).toHaveLength(1);
    expect(runs.uncertain).toEqual([{ id: 'stopped', isHeld: true }]);
    await actor.call('open');
    expect(await listing(actor)).toEqual(['later passed', 'stopped running', 'approved passed', 'paused passed']);
  });

  test('includes an irreversible step that is running, whose outcome is stored', async () => {
    const stage = new BackedUp([step('pay', { irreversible: true, description: 'waits' })]);
    const worker = await stage.actor();
    await worker.call('start', 'one', { drive: false });
    stage.backup();
    await worker.call('work');
    await worker.enters('pay');
    expect(stage.restore().runs.kept).toEqual([{ id: 'one', reason: 'effect' }]);
    worker.letGo();
    await passes(worker, 'one');
    expect(stage.paid()).toEqual(['one']);
  });
});

test('runs that are taken back or removed while their handlers run end as their logs now say', async () => {
  const stage = new BackedUp([
    step('first'),
    step('slow', { description: 'waits' }),
    step('pay', { irreversible: true }),
  ]);
  const worker = await stage.actor();
  await worker.call('start', 'rewound', { drive: false });
  stage.backup();
  await worker.call('start', 'removed', { drive: false });
  await worker.call('work');
  await eventually(() => expect(stage.effects('slow')).toHaveLength(2));
  stage.restore();
  worker.letGo();
  await passes(worker, 'rewound');
  expect(await listing(worker)).toEqual(['rewound passed']);
  expect(stage.paid()).toEqual(['rewound']);
  expect(stage.effects('first').filter(({ runId }) => runId === 'rewound')).toHaveLength(2);
});

test('a damaged log is mended, and a run of another database keeps its place beside the restored ones', async () => {
  const stage = new BackedUp(PAYMENT);
  const actor = await stage.actor();
  const run = await actor.call('start', 'saved');
  await actor.call('close');
  stage.backup();
  stage.sql(`UPDATE events SET body = '{' WHERE key = ${EVENTS_PER_RUN + 2}`);
  stage.restore();
  expect(
    await stage
      .open()
      .get('saved')
      .finally(() => stage.lose()),
  ).toEqual(run);

  await actor.call('open');
  await pay(actor, 'native');
  stage.restore();
  expect(await listing(actor)).toEqual(['saved paused', 'native passed']);
  expect(await actor.call('requests')).toEqual(run.requests);
});

test.each([
  ['garbage', (bytes) => bytes.fill(7)],
  ['cut short', (bytes) => bytes.subarray(0, 3000)],
])('a database that is %s is set aside', async (_name, damage) => {
  const stage = new BackedUp(PAYMENT);
  const actor = await stage.actor();
  await actor.call('start', 'one');
  await actor.call('close');
  stage.backup();
  const bytes = damage(readFileSync(stage.db));
  stage.write('data/runs.db', bytes);
  expect(stage.restore().damaged.map((path) => readFileSync(path))).toEqual([bytes]);
  await actor.call('open');
  expect(await listing(actor)).toEqual(['one paused']);
});

test('a backup that is copied over a killed database is all that is there', async () => {
  const stage = new BackedUp(PAYMENT);
  const killed = await stage.actor();
  await killed.call('start', 'saved');
  stage.backup();
  await killed.call('start', 'later');
  await killed.kill();
  copyFileSync(stage.file, stage.db);
  const successor = await stage.actor();
  await pay(successor, 'fresh');
  expect(await listing(successor)).toEqual(['fresh passed', 'saved paused']);
});

describe('tokens', () => {
  test('that were revoked stay so, and no ended session or used link comes back', async () => {
    const stage = new BackedUp();
    const tokens = await stage.tokens();
    const [ana, ben] = await Promise.all(['ana', 'ben'].map((name) => tokens.create({ name }, 'token')));
    const [stays, ends] = [await tokens.signIn(ana.token), await tokens.signIn(ana.token)];
    const { token: link } = await tokens.create({ name: 'root' }, 'link');
    expect(stage.backup()).toEqual({ runs: 0, tokens: 2, webhooks: 0 });
    await tokens.revoke('ben');
    await tokens.signOut(ends);
    await tokens.signIn(link);
    const later = await tokens.create({ name: 'cy' }, 'token');

    expect(stage.restore({ rewindAll: true }).tokens).toEqual({ stillRevoked: 1, uncertain: [] });
    const names = async (checks) => (await Promise.all(checks)).map((token) => token?.name);
    expect(await names([ana, ben, later].map(({ token }) => tokens.identify(token)))).toEqual([
      'ana',
      undefined,
      undefined,
    ]);
    expect(await names([stays, ends].map((session) => tokens.identifySession(session)))).toEqual(['ana', undefined]);
    expect(await tokens.signIn(link)).toBeUndefined();
  });

  test('come back after a loss, and are named', async () => {
    const stage = new BackedUp();
    const before = await stage.tokens();
    const { id, token } = await before.create({ name: 'ana', operator: true }, 'token');
    const session = await before.signIn(token);
    stage.backup();
    await before.close();
    stage.lose();
    expect(stage.restore()).toMatchObject({ replaced: undefined, tokens: { uncertain: [{ id, name: 'ana' }] } });
    const after = await stage.tokens();
    expect(await after.identify(token)).toMatchObject({ name: 'ana', operator: true });
    expect(await after.identifySession(session)).toBeUndefined();
  });
});

test('format 1 is backed up without being upgraded, and restores as a backup and as a plain file', async () => {
  const fixture = new URL('fixtures/format-1/runs.db', import.meta.url);
  const stage = new BackedUp();
  stage.write('data/runs.db', readFileSync(fixture));
  stage.write('data/runs.inbox.db', readFileSync(new URL('../inbox/fixtures/format-1.inbox.db', import.meta.url)));
  stage.write('plain.db', readFileSync(fixture));
  const summary = stage.backup();
  expect(readFileSync(stage.db).equals(readFileSync(fixture))).toBe(true);
  const contents = async () => {
    const engine = stage.open();
    const found = await Promise.all((await engine.runs()).map(({ id }) => engine.events(id)));
    return Promise.all([found, engine.requests()]).finally(() => engine.close());
  };
  const expected = await contents();
  expect(expected[0]).toHaveLength(summary.runs);
  for (const file of [stage.path('plain.db'), stage.file]) {
    stage.lose();
    stage.restore({}, file);
    expect(await contents()).toEqual(expected);
  }
  expect(summary.tokens).toBeGreaterThan(0);
  expect(await (await stage.tokens()).list()).toHaveLength(summary.tokens);
  expect(readFileSync(stage.path('plain.db')).equals(readFileSync(fixture))).toBe(true);
});

const withHeader = (offset, value) => (bytes) => bytes.fill(value, offset, offset + 1);
const BAD_BACKUPS = {
  empty: [/not a backup/, () => ''],
  text: [/not a backup/, () => 'name,amount\n'.repeat(100)],
  "another program's": [/not a backup/, withHeader(68, 1)],
  newer: [/has format 99.*upgrade Remand/, withHeader(63, 99)],
  'cut in half': [/damaged/, (bytes) => bytes.subarray(0, bytes.length / 2)],
  'short of one byte': [/damaged/, (bytes) => bytes.subarray(0, -1)],
  'changed in one letter': [/damaged/, (bytes) => withHeader(bytes.indexOf('Good?'), 0x46)(bytes)],
};

test.each(Object.entries(BAD_BACKUPS))('a backup that is %s is refused by name', async (_name, [reason, spoil]) => {
  const stage = new BackedUp(PAYMENT);
  const actor = await stage.actor();
  await actor.call('start', 'saved');
  stage.backup();
  await actor.call('start', 'later');
  await actor.call('close');
  stage.write('saved/backup.db', spoil(readFileSync(stage.file)));
  const before = readFileSync(stage.db);
  for (const expected of [reason, stage.file]) expect(() => stage.restore()).toThrow(expected);
  expect(readdirSync(stage.path('data'))).toEqual(['runs.db']);
  expect(readFileSync(stage.db).equals(before)).toBe(true);
});

test("another program's database is not restored over", () => {
  const stage = new BackedUp();
  stage.backup();
  stage.write('data/runs.db', '');
  stage.sql('CREATE TABLE file.accounts (id)');
  expect(() => stage.restore()).toThrow(expect.objectContaining({ code: 'store-foreign' }));
  expect(readdirSync(stage.path('data'))).toEqual(['runs.db']);
});
