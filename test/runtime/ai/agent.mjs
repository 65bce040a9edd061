import { appendFileSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { generateText, stepCountIs, streamText } from 'ai';
import { durableModel, toolsOf } from 'remand/ai';
import { createEngine } from 'remand/runtime';
import { z } from 'zod';
import { call, resultsIn, say, scripted } from './model.mjs';

// A process that runs an agent on the built package, and makes the engine calls that its parent sends. The id of a run
// starts with the SDK function that it uses.

const manifest = JSON.parse(readFileSync('manifest.json', 'utf8'));
let fuse = { moves: Infinity };

/** A fuse that counts events and effects falls in the midst of the work, however busy the machine is. */
function burn() {
  if (--fuse.moves !== 0) return;
  const die = () => process.kill(process.pid, 'SIGKILL');
  if (fuse.delayMs === 0) die();
  else setTimeout(die, fuse.delayMs);
}

function record(effect) {
  appendFileSync('effects.jsonl', `${JSON.stringify(effect)}\n`);
  burn();
}

async function agent(context) {
  const { runId } = context;
  const model = scripted(async (turn, { prompt }) => {
    record({ runId, label: 'model', turn });
    await sleep(2);
    // Asked twice, it would name other amounts.
    const cents = Math.random();
    if (turn === 0) return [call('refund', { amount: 500 + cents }), call('refund', { amount: 5 + cents })];
    return turn === 1
      ? [call('lookup')]
      : [
          say(
            resultsIn(prompt)
              .map(({ status }) => status)
              .join(' '),
          ),
        ];
  });
  const options = { tools: toolsOf(context), stopWhen: stepCountIs(5), prompt: `It is ${Date.now()}` };
  const sdk = runId.startsWith('streamText') ? streamText : generateText;
  return (await sdk({ model: durableModel(model, context), ...options })).text;
}

async function act({ runId, label, key, item }) {
  record({ runId, label, key, item });
  await sleep(2);
  return 'done';
}

const schemas = { output: z.unknown(), call: z.unknown() };
const workflow = {
  name: manifest.name,
  manifest,
  schemas: { input: z.unknown(), nodes: new Map(manifest.nodes.map(({ label }) => [label, schemas])) },
  handlers: new Map(Object.entries({ agent, pay: act, look: act })),
};

let engine;
const special = {
  open() {
    engine = createEngine({ workflows: [workflow], db: 'data/runs.db', onEvent: burn });
  },
  dieAfter(moves, delayMs) {
    fuse = { moves, delayMs };
  },
  start: (id) => engine.start(workflow, {}, { id }),
  work: () => void engine.work(),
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
