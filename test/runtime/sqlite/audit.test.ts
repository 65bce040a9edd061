import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { Writable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { parse } from 'csv-parse/sync';
import { stringify } from 'csv-stringify/sync';
import { expect, test, vi } from 'vitest';
import { readCheckpoints } from '../../../cli/audit/read.js';
import { writeRows } from '../../../cli/audit/write.js';
import { verify } from '../../../runtime/audit/verify.js';
import { EVENTS_PER_RUN } from '../../../runtime/stores/sqlite/format.js';
import { reviewed } from '../../support/flows.js';
import { rowsOf } from '../conformance/audit.js';
import { decide, no, yes } from '../conformance/play.js';
import { Stage } from './stage.js';

const fixture = (name) => readFileSync(new URL(`fixtures/format-1/${name}`, import.meta.url));

async function exported(rows, format) {
  const chunks = [];
  await writeRows(rows, format, new Writable({ write: (chunk, _encoding, done) => chunks.push(chunk) && done() }));
  return Buffer.concat(chunks).toString();
}

const check = (engine, content) => verify(engine, readCheckpoints('file', [Buffer.from(content)]));
const statesOf = ({ discrepancies }) => Object.fromEntries(discrepancies.map(({ runId, state }) => [runId, state]));
const eventsOf = (id) => `key / ${EVENTS_PER_RUN} = (SELECT key FROM runs WHERE id = '${id}')`;

async function withRuns(ids, answer = yes()) {
  const stage = new Stage();
  const review = reviewed();
  const engine = stage.open(review);
  for (const id of ids) await decide(engine, await engine.start(review, undefined, { id }), 'review', answer);
  return { stage, engine, review };
}

test('the digests of format 1 are those that the docs describe, over the events as stored, for ever', async () => {
  const stage = new Stage();
  stage.write('data/runs.db', fixture('runs.db'));
  const engine = stage.open();
  const sorted = (_key, value) =>
    value?.constructor === Object
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  const byHand = (id) =>
    stage.sql(`SELECT body FROM events WHERE ${eventsOf(id)} ORDER BY key`).reduce(
      (last, { body }) =>
        createHash('sha256')
          .update(JSON.stringify([last, JSON.parse(body)], sorted))
          .digest('hex'),
      '',
    );
  const runs = (await rowsOf(engine)).filter(({ type }) => type === 'run');
  expect(runs.map(({ digest }) => digest)).toEqual(runs.map(({ runId }) => byHand(runId)));
  expect(runs).toHaveLength(8);
  expect(runs.find(({ runId }) => runId === 'passed').digest).toBe(
    'cc65cbf9b1c176e53ac2091fd7184173296d75037ab4a189051b4df671bfa778',
  );

  // Readers are shown this event as a `late-success`.
  const old = {
    seq: (await engine.digests('passed')).length + 1,
    at: runs[0].at,
    type: 'result-dropped',
    label: 'pay',
  };
  const body = JSON.stringify({ ...old, execution: 2, message: 'it passed' });
  stage.sql(`INSERT INTO events SELECT max(key) + 1, '${body}' FROM events WHERE ${eventsOf('passed')}`);
  expect((await engine.digests('passed')).at(-1)).toBe(byHand('passed'));
});

test.each(['jsonl', 'csv'])('verifying %s names each run that is no longer as it was', async (format) => {
  const { stage, engine, review } = await withRuns(['pruned']);
  const ids = ['same', 'gone on', 'altered', 'retold', 'shortened', 'missing', 'broken'];
  for (const id of ids) await decide(engine, await engine.start(review, undefined, { id }), 'review', no('again'));
  const file = await exported(engine.audit(), format);
  expect(await check(engine, file)).toEqual({ runs: 8, intact: 8, discrepancies: [] });

  await engine.prune({ endedBefore: new Date(Date.now() + 1000) });
  await decide(engine, await engine.get('gone on'), 'review', yes());
  stage.sql(
    `UPDATE events SET body = replace(body, '"dana"', '"lee"') WHERE ${eventsOf('altered')}`,
    `UPDATE events SET body = replace(body, 'write 1', 'write 9') WHERE ${eventsOf('retold')}`,
    `UPDATE events SET body = '{' WHERE ${eventsOf('broken')} AND key % ${EVENTS_PER_RUN} = 2`,
    `DELETE FROM events WHERE ${eventsOf('shortened')} AND key % ${EVENTS_PER_RUN} > 4`,
    "UPDATE runs SET seq = 4 WHERE id = 'shortened'",
    "DELETE FROM runs WHERE id = 'missing'",
  );
  expect(statesOf(await check(engine, file))).toEqual({
    ...{ altered: 'altered', retold: 'altered', shortened: 'shortened' },
    ...{ missing: 'missing', broken: 'damaged', pruned: 'pruned' },
  });

  const later = await rowsOf(engine, { by: 'nobody' });
  expect(later).toMatchObject([{ type: 'damaged', runId: 'broken', detail: expect.stringContaining('event 2') }]);
  expect((await rowsOf(engine)).at(-1)).toMatchObject({ type: 'pruned', runId: 'pruned', status: 'passed' });
  stage.sql(`UPDATE events SET body = '{}' WHERE body = '{'`);
  expect(statesOf(await check(engine, await exported(engine.audit(), format)))).toEqual({ broken: 'unverifiable' });
});

test('a manifest that was altered is found, also by an engine that has read it before', async () => {
  const { stage, engine } = await withRuns(['one']);
  const file = await exported(engine.audit(), 'jsonl');
  const weaker = JSON.stringify({ ...(await engine.manifest('one')), nodes: [] });
  stage.sql(`UPDATE manifests SET gzipped = x'${gzipSync(weaker).toString('hex')}'`);
  expect(statesOf(await check(engine, file))).toEqual({ one: 'damaged' });
  expect(await rowsOf(engine)).toMatchObject([{ type: 'damaged' }]);
});

test('a file verifies after a spreadsheet or Windows has saved it, whatever became of its other cells', async () => {
  const { engine } = await withRuns(
    ['007', 'SEP-1', 'Zoë 李:1'],
    yes('dana', { note: 'a;b,"c"\nref,digest\nrun:x:1' }),
  );
  const [csv, jsonl] = [await exported(engine.audit(), 'csv'), await exported(engine.audit(), 'jsonl')];
  const [header, ...rows] = parse(csv, { bom: true });
  const mangled = rows.map((cells) => cells.with(header.indexOf('runId'), '7')).reverse();
  for (const content of [
    stringify([['Audit, first quarter'], [], header, ...mangled, header.map(() => '')], { delimiter: ';' }),
    Buffer.from(`\ufeff${stringify([header, ...rows], { delimiter: '\t' })}`, 'utf16le'),
    Buffer.from(csv.slice(1), 'latin1'),
    stringify([header, ...rows].map((cells) => cells.toReversed())),
    csv + csv,
    Buffer.from(`\ufeff${jsonl.replaceAll('\n', '\r\n')}`, 'utf16le'),
  ])
    expect(await check(engine, content)).toMatchObject({ runs: 3, intact: 3 });
});

test('an empty, foreign or broken file never passes', async () => {
  const { engine } = await withRuns(['one']);
  const [csv, jsonl] = [await exported(engine.audit(), 'csv'), await exported(engine.audit(), 'jsonl')];
  for (const [content, cause] of [
    ['', 'it is empty'],
    ['name,amount\nana,5\n', 'neither JSON lines, nor CSV'],
    ['{"name":"ana"}\n', 'line 1 has no "type"'],
    [csv.split('\n')[0], 'no run with a digest'],
    [jsonl.split('\n')[0], 'no run with a digest'],
    [jsonl.slice(0, -10), 'is not JSON'],
    [csv.slice(0, -10), 'has no "digest"'],
    [csv.slice(0, -100), 'has no "ref"'],
  ])
    await expect(check(engine, content)).rejects.toThrow(cause);
  expect(statesOf(await check(new Stage().open(), csv))).toEqual({ one: 'missing' });
});

test.each([
  ['=1+1', "'=1+1"],
  ['@finance', "'@finance"],
  ['\t-2', "'\t'-2"],
  ['  +2', " ' +2"],
  ['a;"=1;\n@b', `a;'"=1;\n'@b`],
  ['\r=1\u001b[2J', '\\r=1\\u001b[2J'],
  ['007', "'007"],
  ['1e5', "'1e5"],
  ['1234567890123456789', "'1234567890123456789"],
  ['MAR-1', "'MAR-1"],
  ['1042', '1042'],
  ['Zoë, "well-meant"', 'Zoë, "well-meant"'],
  ['x'.repeat(40_000), `${'x'.repeat(32_000)}… (cut)`],
])('a CSV cell stays text: %#', async (note, cell) => {
  const rows = [{ workflow: 'flow', type: 'refused', note, groups: [note] }];
  expect(parse(await exported(rows, 'csv'), { bom: true, columns: true })).toMatchObject([
    { note: cell, groups: cell },
  ]);
  expect(JSON.parse(await exported(rows, 'jsonl'))).toEqual(rows[0]);
});

test.each(['jsonl', 'csv'])('an export as %s has every run once, and waits for a slow reader', async (format) => {
  const review = reviewed();
  const engine = new Stage().open(review);
  const ids = Array.from({ length: 450 }, (_, index) => `r${index}`);
  await Promise.all(ids.map((id) => engine.start(review, undefined, { id })));
  const read = [];
  async function* counting() {
    for await (const row of engine.audit()) {
      if (row.type === 'run') read.push(row.runId);
      yield row;
    }
  }
  const output = new Writable({ write: (_chunk, _encoding, done) => done() });
  output.cork();
  const writing = writeRows(counting(), format, output);
  for (let turn = 0; turn < 200; turn++) await setImmediate();
  expect(read.length).toBeLessThan(250);
  output.uncork();
  await writing;
  expect(read.sort()).toEqual(ids.sort());
});

test('an export whose runs are interleaved has each log read once', async () => {
  const { engine } = await withRuns(['a', 'b', 'c']);
  const seqOf = ({ ref = '' }) => Number(ref.split(':').at(-1));
  const rows = (await rowsOf(engine)).toSorted((one, other) => seqOf(one) - seqOf(other));
  const digests = vi.spyOn(engine, 'digests');
  expect(await check(engine, rows.map((row) => JSON.stringify(row)).join('\n'))).toMatchObject({ runs: 3, intact: 3 });
  expect(digests).toHaveBeenCalledTimes(3);
});
