import { rmSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { sendWebhooks } from '../../../runtime/inbox/index.js';
import { writeBackup } from '../../../runtime/stores/sqlite/backup/archive.js';
import { restoreBackup } from '../../../runtime/stores/sqlite/backup/restore.js';
import { eventually } from '../../support/cli.js';
import { ask, flow } from '../../support/flows.js';
import { startReceiver } from '../../support/inbox.js';
import { past } from '../conformance/play.js';
import { EVERYTHING } from '../conformance/pruning.js';
import { Stage } from './stage.js';

const secret = `whsec_${Buffer.alloc(24, 1).toString('base64')}`;
const review = flow([ask('review')]);
const WHOLE = ['request.opened', 'request.closed', 'run.ended'];

async function setUp() {
  const stage = new Stage();
  const receiver = await startReceiver();
  const files = { runs: stage.db, inbox: stage.path('data/runs.inbox.db') };
  const errors = [];
  const serve = async () => {
    const engine = stage.open(review);
    const options = {
      url: receiver.url,
      secret,
      inboxUrl: 'http://localhost/',
      db: files.inbox,
      onError: (error) => errors.push(error.message),
    };
    const sender = await sendWebhooks({ engine, ...options });
    onTestFinished(sender.stop);
    return {
      start: (id) => engine.start(review, undefined, { id }),
      cancel: (id) => engine.cancel(id),
      stop: () => sender.stop().then(() => engine.close()),
    };
  };
  return {
    receiver,
    serve,
    errors,
    open: () => stage.open(review),
    tracked: () => stage.sqlOn(files.inbox, 'SELECT run FROM progress ORDER BY run').map(({ run }) => run),
    backup: () => writeBackup(files, stage.path('backup.db'), true),
    restore: () => restoreBackup(stage.path('backup.db'), files),
    lose: () => rmSync(stage.path('data'), { recursive: true }),
    heard: (id, types = WHOLE) => eventually(() => expect(receiver.told(id)).toEqual(types)),
  };
}

test('a restore under a sender announces what it reopened, and repeats nothing else', async () => {
  const { receiver, serve, backup, restore, heard } = await setUp();
  const server = await serve();
  for (const id of ['reopened', 'untouched']) await server.start(id);
  backup();
  await server.cancel('reopened');
  await heard('reopened');
  restore();
  await heard('reopened', [...WHOLE, 'request.opened']);
  await server.cancel((await server.start('fresh')).id);
  await heard('fresh');
  expect(receiver.told('untouched')).toEqual(['request.opened']);
});

test.each([false, true])('undelivered messages outlive a loss (with a sender started anew: %s)', async (isEarly) => {
  const { receiver, serve, backup, restore, lose, heard } = await setUp();
  receiver.mood = () => 500;
  const first = await serve();
  await first.cancel((await first.start('queued')).id);
  await eventually(() => expect(backup().webhooks).toBe(3));
  await first.stop();
  lose();
  receiver.mood = () => 200;
  if (isEarly) await serve();
  restore();
  if (!isEarly) await serve();
  await heard('queued');
});

test('pruning repeats no message and leaves no row, and neither does a restore of what was pruned', async () => {
  const { receiver, serve, open, errors, tracked, backup, restore, heard } = await setUp();
  const server = await serve();
  await server.start('open');
  await server.cancel((await server.start('pruned')).id);
  await heard('pruned');
  await eventually(() => expect(backup().webhooks).toBe(0));
  await open().prune(EVERYTHING);
  await eventually(() => expect(tracked()).toEqual(['open']));
  // The restore takes this run away, and with it the event that the cursor names.
  await server.start('undone');
  await heard('undone', ['request.opened']);
  expect(restore().runs.revived).toEqual(['pruned']);
  await server.cancel((await server.start('fresh')).id);
  await heard('fresh');
  expect([receiver.accepted.length, errors]).toEqual([8, []]);
});

test('a run that is pruned while the receiver or the sender is down is still announced as ended', async () => {
  const { receiver, serve, open, tracked, backup, heard } = await setUp();
  const engine = open();
  await engine.cancel((await engine.start(review, undefined, { id: 'earlier' })).id);
  await past((await engine.get('earlier')).updatedAt);
  receiver.mood = () => 500;
  const first = await serve();
  await first.cancel((await first.start('queued')).id);
  await first.start('half-read');
  await eventually(() => expect(backup().webhooks).toBe(4));
  await first.stop();
  for (const id of ['half-read', (await engine.start(review, undefined, { id: 'unread' })).id]) await engine.cancel(id);
  expect((await engine.prune(EVERYTHING)).pruned).toBe(4);
  receiver.mood = () => 200;
  await serve();
  await heard('queued');
  await heard('half-read', ['request.opened', 'run.ended']);
  await heard('unread', ['run.ended']);
  expect([receiver.accepted.length, tracked()]).toEqual([6, []]);
});
