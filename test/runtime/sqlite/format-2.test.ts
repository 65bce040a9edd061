import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openTokens } from '../../../runtime/inbox/index.js';
import { eventually, logged } from '../conformance/play.js';
import {
  expectAsRecorded,
  expectIdToStayPruned,
  expectRunsToFinish,
  expectTokensToWork,
  expectWebhookToBeDelivered,
  RECORD_AGAIN,
} from '../format-2/checks.js';
import { pathOf, recordingOf } from '../format-2/recording.js';
import { FAR_OFF, order } from '../format-2/workflow.js';
import { Stage } from './stage.js';

const recording = recordingOf('sqlite');
const FILES = ['runs.db', 'runs.inbox.db'];

function openCopy() {
  const [stage, workflow] = [new Stage(), order()];
  for (const name of FILES) stage.write(`data/${name}`, readFileSync(pathOf(`sqlite/${name}`)));
  return { stage, workflow, engine: stage.open(workflow), inbox: stage.path('data/runs.inbox.db') };
}

function setDate(now) {
  vi.useFakeTimers({ toFake: ['Date'], now: new Date(now), shouldAdvanceTime: true });
  onTestFinished(() => vi.useRealTimers());
}

test.each(['2020-01-01', '2090-01-01'])('on %s, the files of format 2 read as recorded, and go on', async (today) => {
  setDate(today);
  const { engine, workflow, inbox } = openCopy();
  await expectAsRecorded(engine, recording);
  await expectIdToStayPruned(engine, workflow);
  await expectTokensToWork(engine, inbox, recording);
  await expectRunsToFinish(engine, workflow, recording);
  await expectWebhookToBeDelivered(engine, inbox, recording);
});

test('a worker finds the undo that is owed, and the wait whose time has come', async () => {
  setDate(FAR_OFF);
  const { stage, engine, workflow } = openCopy();
  void engine.work();
  await eventually(() => expect(workflow.undone()).toMatchObject([{ runId: 'undo-owed' }]));
  // Only the file is asked, since reading the run would end its wait.
  await eventually(() => expect(stage.sql('SELECT id FROM runs WHERE due IS NOT NULL')).toEqual([]));
  expect((await logged(engine, 'on-time', 'node-passed')).at(-1)).toMatchObject({ label: 'launch' });
});

test('once opened, they have the tables of new files', async () => {
  const [stored, fresh] = [openCopy().stage, new Stage()];
  const tablesOf = async (stage) => {
    await stage.open().runs();
    await (await openTokens(stage.path('data/runs.inbox.db'))).close();
    const query = `SELECT t.name AS owner, c.name FROM file.sqlite_schema t LEFT JOIN pragma_table_info(t.name, 'file') c
                   ORDER BY 1, 2`;
    return FILES.map((name) => stage.sqlOn(stage.path(`data/${name}`), query));
  };
  expect(await tablesOf(stored), RECORD_AGAIN).toEqual(await tablesOf(fresh));
});
