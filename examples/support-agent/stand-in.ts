import { simulateReadableStream } from 'ai';
import { MockLanguageModelV3 } from 'ai/test';
import { z } from 'zod';
import { Order } from './support-agent.workflow.js';

// Plays a model by three fixed rules, so that the example runs offline: look up, refund, reply. It takes no notice of
// what is already done, as a careless model might not, and asks for the same refunds again after a kickback.

type Prompt = Parameters<MockLanguageModelV3['doStream']>[0]['prompt'];
type Part = Awaited<ReturnType<MockLanguageModelV3['doStream']>>['stream'] extends ReadableStream<infer P> ? P : never;

const Lookup = z.object({ outputs: z.object({ find: Order }) });
const Refund = z.object({ status: z.string() });
const usage = {
  inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 0, text: 0, reasoning: 0 },
};

export const standIn = new MockLanguageModelV3({
  doStream: async ({ prompt }) => ({ stream: simulateReadableStream({ chunks: answer(prompt) }) }),
});

function answer(prompt: Prompt): Part[] {
  const parts = prompt.flatMap((message) => (message.role === 'system' ? [] : [...message.content]));
  const text = parts.map((part) => (part.type === 'text' ? part.text : '')).join('');
  const resultsOf = (tool: string): unknown[] =>
    parts.flatMap((part) =>
      part.type === 'tool-result' && part.toolName === tool && part.output.type === 'json' ? [part.output.value] : [],
    );

  const named = [...new Set(text.match(/A-\d+/g))].map((order) => ({ order }));
  if (named.length > 0 && resultsOf('lookup').length === 0) return calling('lookup', named);

  const orders = resultsOf('lookup').flatMap((result) => Lookup.safeParse(result).data?.outputs.find ?? []);
  const owed = orders.filter(({ state }) => state !== 'delivered');
  const refunds = resultsOf('refund').map((result) => Refund.parse(result));
  if (refunds.length < owed.length)
    return calling(
      'refund',
      owed.map(({ id, total }) => ({ order: id, amount: total })),
    );

  const news = owed.map(({ item, total }, index) =>
    refunds[index]?.status === 'passed'
      ? `We have refunded ${total} for the ${item}.`
      : `We cannot refund the ${item}.`,
  );
  const apology = /^Reviewer:/m.test(text) ? 'We are very sorry. ' : '';
  return saying(apology + (news.join(' ') || 'We found nothing to refund.'));
}

function calling(toolName: string, inputs: object[]): Part[] {
  const calls = inputs.map(
    (input, index): Part => ({
      type: 'tool-call',
      toolCallId: `${toolName}-${index}`,
      toolName,
      input: JSON.stringify(input),
    }),
  );
  return [...calls, { type: 'finish', finishReason: { unified: 'tool-calls', raw: undefined }, usage }];
}

function saying(text: string): Part[] {
  return [
    { type: 'text-start', id: 'reply' },
    ...text.split(/(?= )/).map((delta): Part => ({ type: 'text-delta', id: 'reply', delta })),
    { type: 'text-end', id: 'reply' },
    { type: 'finish', finishReason: { unified: 'stop', raw: undefined }, usage },
  ];
}
