import { mkdirSync, readdirSync, readFileSync, statSync, truncateSync } from 'node:fs';
import { expect, test } from 'vitest';
import { step } from '../../../compiler/dsl/index.js';
import { createEngine } from '../../../runtime/index.js';
import { EVENTS_PER_RUN } from '../../../runtime/stores/sqlite/format.js';
import { flow, reviewed, text } from '../../support/flows.js';
import { decide, eventually, no, reaches, refusal, yes } from '../conformance/play.js';
import { Stage } from './stage.js';

const contents = (stage) =>
  readdirSync(stage.path('data')).map((name) => [name, readFileSync(stage.path(`data/${name}`))]);

const STRANGERS = {
  'a text file': ['store-foreign', (stage) => stage.write('data/runs.db', 'name,amount\n'.repeat(100))],
  'a file of one byte': ['store-foreign', (stage) => stage.write('data/runs.db', 'x')],
  "another program's database": ['store-foreign', (stage) => stage.sql('CREATE TABLE file.runs (id)')],
  "another program's database with a write-ahead log": [
    'store-foreign',
    (stage) => stage.sql('PRAGMA file.journal_mode = WAL', 'CREATE TABLE file.runs (id)'),
  ],
  'a newer format': [
    'store-newer',
    async (stage) => {
      await stage.open().close();
      stage.sql('PRAGMA file.user_version = 3');
    },
  ],
  'a database that was cut short': [
    'store-unavailable',
    async (stage) => {
      await stage.open().close();
      truncateSync(stage.db, 5000);
    },
  ],
};

test.each(Object.entries(STRANGERS))('%s is refused untouched', async (_name, [code, make]) => {
  const stage = new Stage();
  mkdirSync(stage.path('data'));
  await make(stage);
  const before = contents(stage);
  expect(() => stage.open()).toThrow(expect.objectContaining({ code, message: expect.stringContaining(stage.db) }));
  expect(contents(stage)).toEqual(before);
});

test('an empty file becomes a database, and a folder is refused by name', async () => {
  const stage = new Stage();
  stage.write('data/runs.db', '');
  expect(await stage.open().runs()).toEqual([]);
  expect(() => createEngine({ workflows: [], db: stage.root })).toThrow(
    expect.objectContaining({ code: 'store-unavailable', message: expect.stringContaining(stage.root) }),
  );
});

const event = (seq) => `key = ${EVENTS_PER_RUN + seq}`;
const change = (seq, path, value) =>
  `UPDATE events SET body = json_set(body, '$.${path}', ${value}) WHERE ${event(seq)}`;
const DAMAGE = {
  'is not JSON': ['run-damaged', `UPDATE events SET body = '{"seq":' WHERE ${event(3)}`],
  'is no event': ['run-damaged', `UPDATE events SET body = '{}' WHERE ${event(3)}`],
  'names no node of the workflow': ['run-damaged', change(3, 'label', "'other'")],
  'is missing from the middle': ['run-damaged', `DELETE FROM events WHERE ${event(3)}`],
  'is missing from the end': ['run-damaged', `DELETE FROM events WHERE ${event(4)}`],
  'is of an unknown type': ['store-newer', change(3, 'type', "'node-teleported'")],
  'is of a newer format': ['store-newer', change(1, 'formatVersion', 3)],
  'has an unknown field': ['store-newer', change(4, 'witnesses', "'@staff'")],
  'has an unknown field further in': ['store-newer', change(4, 'escalation', `json('{"at":"","to":[],"within":[]}')`)],
  'has an unknown kind': ['store-newer', change(4, 'kind', "'poll'")],
};

test.each(Object.entries(DAMAGE))(
  'a run with an event that %s stops no listing and no worker',
  async (_name, [code, damage]) => {
    const stage = new Stage();
    const review = reviewed();
    const writer = stage.open(review);
    const broken = await writer.start(review, undefined, { id: 'broken' });
    const whole = await writer.start(review, undefined, { id: 'whole' });
    await writer.close();
    stage.sql(damage, "UPDATE runs SET active = 1, due = 1 WHERE id = 'broken'");

    const engine = stage.open(review);
    expect((await refusal(engine.get('broken'), code)).message).toContain('broken');
    await refusal(engine.answer(broken.requests[0].id, yes()), code);
    expect(await engine.runs()).toMatchObject([
      whole,
      { id: 'broken', damaged: expect.stringContaining('cannot be read') },
    ]);
    expect(await engine.requests()).toEqual(whole.requests);
    const errors = [];
    void engine.work({ onError: (error) => errors.push(error.code) });
    await eventually(() => expect(errors).toEqual([code]));
    await engine.answer(whole.requests[0].id, yes());
    await reaches(engine, 'whole', 'passed');
    expect(errors).toEqual([code]);
  },
);

test('a manifest with a field that this release does not know is not read without it', async () => {
  const stage = new Stage();
  const review = reviewed();
  const nodes = review.manifest.nodes.map((node) => ({ ...node, delegable: ['@legal'] }));
  const newer = { ...review, manifest: { ...review.manifest, nodes } };
  await stage.open(newer).start(newer, undefined, { id: 'one' });
  expect((await refusal(stage.open(review).get('one'), 'store-newer')).message).toContain('nodes.0.delegable');
});

async function bytesAfter(workflow, play = async () => {}) {
  const stage = new Stage();
  const engine = stage.open(workflow);
  await play(engine, await engine.start(workflow));
  await engine.close();
  expect(readdirSync(stage.path('data'))).toEqual(['runs.db']);
  return statSync(stage.db).size;
}

test('1,000 steps take under 400 bytes each', async () => {
  const chain = flow(Array.from({ length: 1000 }, (_, index) => step(`step${index}`, text)));
  const bytes = await bytesAfter(chain, async (_engine, run) => expect(run.status).toBe('passed'));
  expect(bytes).toBeLessThan(1000 * 400);
});

test('50 rounds over a 100 kB output store each output once', async () => {
  const review = reviewed({ maxKickbacks: 49 }, { write: ({ round }) => String(round).padEnd(100_000, 'x') });
  const bytes = await bytesAfter(review, async (engine, first) => {
    let run = first;
    for (let round = 1; round < 50; round++) run = await decide(engine, run, 'review', no(`round ${round}`));
    expect((await decide(engine, run, 'review', yes())).status).toBe('passed');
  });
  expect(bytes).toBeLessThan(50 * 100_000 * 1.1);
});
