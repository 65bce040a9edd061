import type { wrapLanguageModel } from 'ai';

// The SDK does not export these types. Deriving them makes them fit whichever version is installed.

export type Model = ReturnType<typeof wrapLanguageModel>;
export type CallOptions = Parameters<Model['doGenerate']>[0];
export type Generated = Awaited<ReturnType<Model['doGenerate']>>;
export type Streamed = Awaited<ReturnType<Model['doStream']>>;
export type StreamPart = Streamed['stream'] extends ReadableStream<infer Part> ? Part : never;
export type ToolCall = Extract<StreamPart, { type: 'tool-call' }>;

/** A call that the SDK runs, and not the model's provider. */
export function isToolCall(part: StreamPart | Generated['content'][number]): part is ToolCall {
  return part.type === 'tool-call' && !part.providerExecuted;
}
