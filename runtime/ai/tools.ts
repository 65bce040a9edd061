import { jsonSchema, type Tool as SdkTool } from 'ai';
import type { CallResult } from '../../schemas/run/views.js';
import type { Tool } from '../workflow.js';
import { conversationsOf, type HandlerContext } from './conversations.js';

/** The SDK's form of each of a step's tools. Its input is `unknown`, since the engine parses it, and the SDK does not. */
export type ModelTools<Tools> = {
  [Name in keyof Tools]: Tools[Name] extends Tool<never, infer Outputs> ? SdkTool<unknown, CallResult<Outputs>> : never;
};

/** A step's tools, for `generateText` or `streamText` with a `durableModel`. The model gets each call's result, a no included. */
export function toolsOf<Tools extends Record<string, Tool<never, unknown>>>(
  context: HandlerContext & { readonly tools: Tools },
): ModelTools<Tools>;
export function toolsOf(context: HandlerContext & { readonly tools?: Record<string, Tool> }): Record<string, SdkTool> {
  const conversations = conversationsOf(context, 'toolsOf()');
  if (!context.tools) throw new TypeError('toolsOf() needs the context of a step that declares `tools`');
  const entries = Object.entries(context.tools).map(([name, tool]): [string, SdkTool] => {
    const { type } = tool.inputSchema;
    if (type !== undefined && type !== 'object')
      throw new TypeError(`the input of "${name}" must be an object for a model to call it: wrap it in z.object()`);
    return [
      name,
      {
        description: tool.description,
        // Given the author's zod schema, the SDK would parse the input too, and every transform would run twice.
        inputSchema: jsonSchema({ properties: {}, ...tool.inputSchema, type: 'object' }),
        execute: (input: unknown, { toolCallId }) => tool(conversations.keyOfCall(name, toolCallId, input), input),
      },
    ];
  });
  return Object.fromEntries(entries);
}
