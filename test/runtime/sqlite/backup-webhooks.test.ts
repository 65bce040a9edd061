import { rmSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { sendWebhooks } from '../../../runtime/inbox/index.js';
import { writeBackup } from '../../../runtime/stores/sqlite/backup/archive.js';
import { restoreBackup } from '../../../runtime/stores/sqlite/backup/restore.js';
import { eventually } from '../../support/cli.js';
import { ask, flow } from '../../support/flows.js';
import { startReceiver } from '../../support/inbox.js';
import { Stage } from './stage.js';

const secret = `whsec_${Buffer.alloc(24, 1).toString('base64')}`;
const review = flow([ask('review')]);
const WHOLE = ['request.opened', 'request.closed', 'run.ended'];

async function setUp() {
  const stage = new Stage();
  const receiver = await startReceiver();
  const files = { runs: stage.db, inbox: stage.path('data/runs.inbox.db') };
  const serve = async () => {
    const engine = stage.open(review);
    const options = { url: receiver.url, secret, inboxUrl: 'http://localhost/', db: files.inbox, onError: () => {} };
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
