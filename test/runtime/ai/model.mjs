import { MockLanguageModelV3 } from 'ai/test';

// Plain JavaScript, because child processes use it too.

const usage = { inputTokens: { total: 1, noCache: undefined }, outputTokens: { total: 1, text: undefined } };

export const say = (text) => ({ type: 'text', text });

/** Every call has the same id, as with some real models. */
export const call = (toolName, input = {}) => ({
  type: 'tool-call',
  toolCallId: 'call_0',
  toolName,
  input: JSON.stringify(input),
});

const reasonOf = (content) => ({ unified: content.some(({ type }) => type === 'tool-call') ? 'tool-calls' : 'stop' });

export function partsOf(content) {
  const parts = content.flatMap((part, index) => {
    if (part.type !== 'text') return part;
    const id = String(index);
    const deltas = part.text.split(/(?= )/).map((delta) => ({ type: 'text-delta', id, delta }));
    return [{ type: 'text-start', id }, ...deltas, { type: 'text-end', id }];
  });
  return [...parts, { type: 'finish', finishReason: reasonOf(content), usage }];
}

export const resultsIn = (prompt) =>
  prompt.filter(({ role }) => role === 'tool').flatMap(({ content }) => content.map(({ output }) => output.value));

/** `script` gets the number of turns so far and the call's options, and gives the content, or a stream of parts. */
export function scripted(script) {
  const contentOf = (options) => script(options.prompt.filter(({ role }) => role === 'assistant').length, options);
  const metadata = { id: 'r-1', timestamp: new Date(5000) };
  const echo = ({ prompt }) => ({ body: prompt, headers: { 'set-cookie': 'secret' } });
  return new MockLanguageModelV3({
    async doGenerate(options) {
      const content = await contentOf(options);
      const response = { ...metadata, ...echo(options) };
      return { content, finishReason: reasonOf(content), usage, warnings: [], request: echo(options), response };
    },
    async doStream(options) {
      const content = await contentOf(options);
      const raw = { type: 'raw', rawValue: options.prompt };
      const stream = Array.isArray(content)
        ? ReadableStream.from([{ type: 'response-metadata', ...metadata }, raw, ...partsOf(content)])
        : content;
      return { stream, request: echo(options), response: echo(options) };
    },
  });
}
