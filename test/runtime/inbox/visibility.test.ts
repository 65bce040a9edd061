import { expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { approval, check, step, workflow } from '../../../compiler/dsl/index.js';
import { Database } from '../../../runtime/stores/sqlite/database.js';
import { RUNS_FORMAT } from '../../../runtime/stores/sqlite/format.js';
import { build } from '../../support/build.js';
import { Folder } from '../../support/cli.js';
import { mount, openEngine, release } from '../../support/inbox.js';

const text = z.string();
const payroll = build(
  workflow('payroll', {
    input: z.object({ text }),
    steps: [
      step('ask', { output: text, suspend: { question: 'How much?', detail: text, value: text, approvers: ['ann'] } }),
      step('draft', { output: text }),
      check('audit', { final: true }),
      approval('sign', {
        question: 'Sign?',
        target: 'draft',
        maxKickbacks: 1,
        approvers: ['dana'],
        escalate: { after: '1h', to: ['boss'] },
        form: z.object({ text }),
      }),
      step('crash'),
      step('summary', { output: text }),
      approval('confirm', { question: 'Confirm?', about: ['summary'], final: true, approvers: ['@finance'] }),
    ],
  }),
  {
    ask: ({ resumed, suspend }) => (resumed ? 'SECRET-asked' : suspend('SECRET-detail')),
    draft: ({ round }) => `SECRET-draft${round}`,
    audit: () => ({ approved: true, note: 'SECRET-audit' }),
    crash: ({ attempt }) => {
      if (attempt === 1) throw new Error('SECRET-crash');
    },
    summary: () => 'SECRET-summary',
  },
);

const PEOPLE = {
  outsider: {},
  ann: {},
  dana: {},
  boss: {},
  fin: { groups: ['finance'] },
  ' SAM': {},
  root: { admin: true },
};

test('through every door and at every stage, each person reads only what is theirs, and reading changes nothing', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());
  const engine = openEngine([payroll]);
  const { as, errors } = mount(engine, { drive: false });
  const seen = new Map(Object.keys(PEOPLE).map((name) => [name, new Set()]));
  const note = (name, { text: body }) => {
    for (const [, secret] of body.replace(/<\/?mark>/g, '').matchAll(/SECRET-(\w+)/g)) seen.get(name).add(secret);
  };
  const look = async ({ everyEvent = false } = {}) => {
    const events = await engine.events('r');
    const ids = events.filter(({ type }) => type === 'request-opened').map(({ requestId }) => requestId);
    const paths = [
      ...['/', '/?all=true', '/runs', '/runs/r', '/runs/r/json', '/api/requests', '/api/requests?all=true'],
      ...['/api/runs', '/api/runs/r', '/api/runs/r/events'],
      ...ids.flatMap((id) => [
        `/requests/${id}`,
        `/requests/${id}/json`,
        `/api/requests/${id}`,
        `/requests/${id}/answer?decision=approve`,
      ]),
      ...(everyEvent ? events.map(({ seq }) => `/runs/r/events/${seq}`) : []),
      ...(everyEvent ? events.filter((event) => 'output' in event).map(({ seq }) => `/runs/r?at=${seq}`) : []),
    ];
    for (const path of paths) {
      expect((await as(undefined).get(path)).status).toBe(401);
      expect((await as('dana').get(path, { method: 'HEAD' })).status).toBeLessThan(400);
      for (const [name, more] of Object.entries(PEOPLE)) note(name, await as(name, more).get(path));
    }
    expect(await engine.events('r')).toEqual(events);
  };
  const answer = async (name, body) => {
    const [{ id }] = (await engine.get('r')).requests;
    const response = await as(name, PEOPLE[name]).post(`/api/requests/${id}/answer`, body);
    expect(response.status).toBe(200);
    note(name, response);
    for (const [loser, more] of Object.entries(PEOPLE)) {
      note(
        loser,
        await as(loser, more).post(`/api/requests/${id}/answer`, 'value' in body ? { value: 'x' } : { approved: true }),
      );
      note(loser, await as(loser, more).post(`/api/requests/${id}/claim`, {}));
      note(loser, await as(loser, more).submit(`/requests/${id}/answer`, { decision: 'approve', value: 'x' }));
    }
    await engine.resume('r');
  };

  await engine.start(payroll, { text: 'SECRET-input' }, { id: 'r', by: 'sam' });
  await answer('ann', { value: 'SECRET-reply' });
  await answer('dana', { approved: false, note: 'SECRET-no' });
  vi.setSystemTime(Date.now() + 2 * 3600_000);
  await look();
  await answer('dana', { approved: true, note: 'SECRET-yes', form: { text: 'SECRET-form' } });
  expect((await engine.get('r')).failures).toMatchObject([{ label: 'crash' }]);
  await look();
  await engine.retry('r');
  await answer('fin', { approved: false, note: 'SECRET-final' });
  await look({ everyEvent: true });

  const all = 'asked audit crash detail draft1 draft2 final form input no reply summary yes';
  expect(Object.fromEntries([...seen].map(([name, secrets]) => [name, [...secrets].sort().join(' ')]))).toEqual({
    outsider: '',
    ann: 'detail reply',
    dana: 'draft1 draft2 form no yes',
    // Only round 2 was escalated, so the subject of round 1 is not for this person.
    boss: 'draft2 form no yes',
    fin: 'final summary',
    ' SAM': all,
    root: all,
  });
  expect(errors).toEqual([]);
});

test('a damaged log is not quoted, and leaves the lists working', async () => {
  const db = new Folder().path('runs.db');
  const writer = openEngine([release], db);
  await writer.start(release, { version: '1' }, { id: 'broken' });
  await writer.close();
  const database = new Database(db, RUNS_FORMAT);
  database.run("UPDATE events SET body = 'SECRET' WHERE key = (SELECT max(key) FROM events)");
  database.close();
  const { as, errors } = mount(openEngine([release], db));
  for (const [path, status] of [
    ['/runs', 200],
    ['/api/runs', 200],
    ['/runs/broken', 500],
    ['/api/runs/broken/events', 500],
  ]) {
    expect(await as('dana').get(path)).toMatchObject({ status, text: expect.not.stringContaining('SECRET') });
  }
  expect(errors[0].code).toBe('run-damaged');
});
