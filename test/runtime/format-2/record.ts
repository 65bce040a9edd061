import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { Client, Connection } from '@temporalio/client';
import { historyToJSON } from '@temporalio/common/lib/proto-utils';
import { openTokens, sendWebhooks } from '../../../runtime/inbox/index.js';
import { createEngine } from '../../../runtime/index.js';
import { sql } from '../../../runtime/stores/inbox/database.js';
import { openInboxDatabase } from '../../../runtime/stores/inbox/open.js';
import { createPostgresEngine } from '../../../runtime/stores/postgres/index.js';
import { createTemporalEngine } from '../../../runtime/stores/temporal/index.js';
import { keyOfRun } from '../../../runtime/stores/temporal/keys.js';
import { firstSegmentId } from '../../../runtime/stores/temporal/protocol.js';
import { decide, no, requestAt, yes } from '../conformance/play.js';
import { program, startServer as startPostgres } from '../postgres/cluster.mjs';
import { startServer as startTemporal } from '../temporal/server.js';
import { pathOf, SECRET, summaryOf, TASK_QUEUE } from './recording.js';
import { advance, agentThatDraws, order } from './workflow.js';

// `npm run record:format-2 [-- STORE...]` makes `fixtures/` again. Once a release has this format they stand for its
// users' data, and are never recorded again.

const workflow = order({
  agent: agentThatDraws('recorded'),
  // An `Error` would bring the paths of this machine into the log.
  hold: {
    run: ({ idempotencyKey }) => idempotencyKey,
    undo: ({ runId }) => (runId === 'undo-failed' ? Promise.reject('the warehouse is closed') : undefined),
  },
});
const workflows = [workflow];

function start(engine, id, { seat = id, list = ['a'] } = {}) {
  return engine.start(workflow, { seat, list }, { id, by: 'sam' });
}

/** Leaves a run in the middle of each feature, and gives their ids in order. */
async function stopRuns(engine) {
  const ids = [];
  const stopAt = async (id, label, input = undefined) => {
    ids.push(id);
    await start(engine, id, input);
    return advance(engine, id, label);
  };
  let items = await stopAt('on-items', 'inspect', { list: ['passed', 'redone', 'declined', 'asked'] });
  items = await decide(engine, items, 'inspect:passed', yes());
  for (const key of ['redone', 'declined', 'declined'])
    items = await decide(engine, items, `inspect:${key}`, no('dented'));
  await engine.send('on-items', 'paid', { receipt: 'R-early' }, { key: 'on-items', id: 'delivery-1' });
  await stopAt('on-call', 'allow');
  await stopAt('on-time', 'confirm');
  await stopAt('on-message', 'paid');
  await stopAt('queued', undefined, { seat: 'on-message' });
  const signing = requestAt(await stopAt('delegated', 'sign'), 'sign');
  await engine.answer(signing.id, yes('ben'));
  await engine.delegate(signing.id, { by: 'ana', to: 'lee' });
  for (const id of ['undo-owed', 'undo-failed']) {
    await stopAt(id, 'inspect');
    await engine.cancel(id, { by: 'sam', note: 'ordered twice' });
  }
  await engine.resume('undo-failed');
  await decide(engine, await stopAt('declined', 'sign'), 'sign', no('too dear', 'ana'));
  await stopAt('passed');
  return ids;
}

async function prune(engine) {
  await advance(engine, (await start(engine, 'pruned')).id);
  await engine.prune({ endedBefore: '2999-01-01' });
}

/** Makes tokens, and starts a run whose request a receiver refuses to hear of. */
async function fillInbox(engine, db) {
  const tokens = await openTokens(db);
  const dana = await tokens.create({ name: 'dana', groups: ['finance'], operator: true });
  const revoked = await tokens.create({ name: 'max', admin: true });
  await tokens.revoke('max');
  await tokens.close();

  const receiver = createServer((_request, response) => response.writeHead(500).end());
  await once(receiver.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${receiver.address().port}/hook`;
  const sender = await sendWebhooks({ engine, db, url, secret: SECRET, inboxUrl: 'http://localhost/', onError() {} });
  await start(engine, 'unannounced');
  const database = await openInboxDatabase(db);
  const refused = () =>
    database.query(sql`SELECT id, body FROM store.outbox WHERE run = 'unannounced' AND attempts > 0`);
  while ((await refused()).length === 0) await sleep(25);
  await sender.stop();
  const [message] = await refused();
  await database.close();
  receiver.close();
  return { dana, revoked: revoked.token, url, message };
}

/** `inbox` is for the stores that keep tokens and webhooks, which are also those that prune. */
async function play(store, engine, inbox = undefined) {
  try {
    if (inbox) await prune(engine);
    const ids = await stopRuns(engine);
    const recorded = { inbox: inbox && (await fillInbox(engine, inbox)), runs: [] };
    if (inbox) ids.push('unannounced');
    const events = [];
    for (const id of ids) {
      recorded.runs.push(await summaryOf(engine, id));
      events.push(...(await engine.events(id)));
    }
    writeFileSync(pathOf(`${store}/recorded.json`), `${JSON.stringify(recorded, null, 2)}\n`);
    writeFileSync(pathOf(`${store}/events.jsonl`), events.map((event) => `${JSON.stringify(event)}\n`).join(''));
    return ids;
  } finally {
    await engine.close();
  }
}

const RECORDERS = {
  async sqlite() {
    const [db, inbox] = ['runs.db', 'runs.inbox.db'].map((name) => fileURLToPath(pathOf(`sqlite/${name}`)));
    await play('sqlite', createEngine({ workflows, db }), inbox);
  },

  async postgres() {
    const { url, stop } = await startPostgres();
    try {
      await play('postgres', await createPostgresEngine({ workflows, connectionString: url }), url);
      const flags = ['--schema=remand', '--column-inserts', '--no-owner', '--no-privileges'];
      const dump = execFileSync(program('pg_dump'), [...flags, url], { encoding: 'utf8' });
      // Comments name the server's version, and only psql knows the lines that begin with a backslash.
      writeFileSync(pathOf('postgres/dump.sql'), dump.replace(/^(?:--.*|\\.*|)\n/gm, ''));
    } finally {
      await stop();
    }
  },

  async temporal() {
    const { address, stop } = await startTemporal();
    try {
      const ids = await play('temporal', await createTemporalEngine({ workflows, address, taskQueue: TASK_QUEUE }));
      const connection = await Connection.connect({ address });
      const client = new Client({ connection });
      const histories = [];
      for (const id of ids) {
        const history = await client.workflow.getHandle(firstSegmentId(TASK_QUEUE, keyOfRun(id))).fetchHistory();
        histories.push(JSON.parse(historyToJSON(history)));
      }
      await connection.close();
      writeFileSync(pathOf('temporal/histories.json.gz'), gzipSync(JSON.stringify({ histories })));
    } finally {
      await stop();
    }
  },
};

const stores = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(RECORDERS);
if (!stores.every((store) => Object.hasOwn(RECORDERS, store)))
  throw new Error(`the stores are ${Object.keys(RECORDERS).join(', ')}`);
for (const store of stores) {
  rmSync(pathOf(store), { recursive: true, force: true });
  mkdirSync(pathOf(store), { recursive: true });
  await RECORDERS[store]();
  console.log(`Recorded ${store}.`);
}
writeFileSync(pathOf('order.manifest.json'), `${JSON.stringify(workflow.manifest, null, 2)}\n`);
