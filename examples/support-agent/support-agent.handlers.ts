import { appendFile, mkdir, readFile } from 'node:fs/promises';
import { stepCountIs, streamText } from 'ai';
import { durableModel, toolsOf } from 'remand/ai';
import { standIn } from './stand-in.js';
import { implement } from './support-agent.gen.js';
import { Order } from './support-agent.workflow.js';

// For a real model, change this line, as in `const model = gateway('vendor/model')` with `gateway` from 'ai'.
const model = standIn;

async function record(file: string, entry: object): Promise<void> {
  await mkdir(new URL('out/', import.meta.url), { recursive: true });
  await appendFile(new URL(`out/${file}`, import.meta.url), `${JSON.stringify(entry)}\n`);
}

export default implement({
  agent: (context) =>
    streamText({
      model: durableModel(model, context),
      tools: toolsOf(context),
      stopWhen: stepCountIs(10),
      system: 'Look up each order that the customer names. Refund those that are lost or broken. Then write the reply.',
      prompt: [
        `Customer: ${context.input.message}`,
        ...context.calls.map(({ tool, input }) => `Already done: ${tool} ${JSON.stringify(input)}`),
        ...context.findings.map(({ note }) => `Reviewer: ${note}`),
      ].join('\n'),
    }).text,

  find: async ({ item }) => {
    const orders = Order.array().parse(JSON.parse(await readFile(new URL('orders.json', import.meta.url), 'utf8')));
    return orders.find(({ id }) => id === item.order) ?? null;
  },

  pay: async ({ item, idempotencyKey }) => {
    const receipt = idempotencyKey.slice(0, 8);
    await record('refunds.jsonl', { ...item, receipt });
    return { receipt };
  },

  send: ({ runId, outputs }) => record('replies.jsonl', { ticket: runId, reply: outputs.agent }),
});
