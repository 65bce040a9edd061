import { appendFileSync, cpSync, existsSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { createPostgresEngine } from 'remand/postgres';
import { createEngine } from 'remand/runtime';
import { z } from 'zod';

// A process that makes the engine calls that its parent sends. It is plain JavaScript on the built package, because a
// test starts a hundred of them.

const manifest = JSON.parse(readFileSync('manifest.json', 'utf8'));

function throwStray() {
  throw new Error('stray');
}

/** What the handlers of a run with one of these ids do first. */
const MISCHIEF = {
  rejects: () => void Promise.resolve().then(throwStray),
  'throws-later': () => setTimeout(throwStray, 1),
  kills: () => setTimeout(() => process.kill(process.pid, 'SIGKILL'), 100) && new Promise(() => {}),
};

/** A step's description says how it passes the time until the test lets it go. */
async function handler({ runId, label, round, idempotencyKey }) {
  appendFileSync('effects.jsonl', `${JSON.stringify({ runId, label, round, idempotencyKey, pid: process.pid })}\n`);
  await MISCHIEF[runId]?.();
  const { description } = manifest.nodes.find((node) => node.label === label);
  while (description && !existsSync(`go-${process.pid}`)) {
    if (description === 'blocks') Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
    else await sleep(20);
  }
  await sleep(2);
  return process.pid;
}

const workflow = {
  name: manifest.name,
  manifest,
  schemas: { input: z.unknown(), nodes: new Map(manifest.nodes.map(({ label }) => [label, { output: z.unknown() }])) },
  handlers: new Map(manifest.nodes.map(({ label }) => [label, handler])),
};

let engine;
const errors = [];
const warnings = [];
process.on('warning', ({ name, message }) => name === 'RemandWarning' && warnings.push(message));
const special = {
  async open(connectionString) {
    const workflows = [workflow];
    engine = connectionString
      ? await createPostgresEngine({ workflows, connectionString })
      : createEngine({ workflows, db: 'data/runs.db' });
  },
  start: (id, options) => engine.start(workflow, {}, { id, ...options }),
  work: () => void engine.work({ onError: ({ code }) => errors.push(code) }),
  errors: () => errors,
  copy: (to) => cpSync('data', to, { recursive: true }),
  warnings: () => warnings,
  // As error reporters do: it ends the process, unless something else has a say.
  report: () =>
    void process.on('uncaughtException', () => process.listenerCount('uncaughtException') > 1 || process.exit(7)),
  throwLater: () => void setTimeout(throwStray, 1),
  become: (user) => process.setuid(user),
};

process.on('message', async ({ id, name, parameters }) => {
  try {
    process.send({ id, result: await (special[name] ?? engine[name].bind(engine))(...parameters) });
  } catch ({ code, message }) {
    process.send({ id, error: { code, message } });
  }
});
process.on('disconnect', () => process.exit());
process.send({ id: 0 });
