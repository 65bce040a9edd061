import { isDeepStrictEqual } from 'node:util';
import { type AttemptControl, CONTROL } from '../engine/handlers/control.js';
import type { Context } from '../workflow.js';
import { isToolCall, type ToolCall } from './sdk.js';
import { restoreDates, type Turn } from './stored.js';

// What the models and tools of one attempt share. A conversation is the model calls under one key. Its turns are
// numbered by the calls that succeeded, so a replay finds them again whatever failed in between and whatever the prompt
// says now. A tool call is keyed by its turn and its place in it, because models reuse ids, even within a turn.

export type HandlerContext = Pick<Context<unknown, unknown>, 'once' | 'emit' | 'signal'> & {
  readonly [CONTROL]?: () => AttemptControl;
};

interface Conversation {
  turns: number;
  isBusy: boolean;
  /** Why the latest call, if it was streamed, did not finish. The SDK does not throw that to the handler. */
  unfinished?: { readonly error: unknown };
}

const byAttempt = new WeakMap<AttemptControl, Conversations>();

export function conversationsOf(context: HandlerContext, caller: string): Conversations {
  const control = context?.[CONTROL]?.();
  if (!control) throw new TypeError(`${caller} needs the whole context that the handler was given`);
  const conversations = byAttempt.get(control) ?? new Conversations(context.once, control);
  byAttempt.set(control, conversations);
  return conversations;
}

export class Conversations {
  readonly #once: HandlerContext['once'];
  readonly #control: AttemptControl;
  readonly #byKey = new Map<string, Conversation>();
  /** The calls that models have asked for and no tool has taken, by their ids, with the latest turn's first. */
  readonly #asked = new Map<string, { readonly call: ToolCall; readonly key: string }[]>();

  constructor(once: HandlerContext['once'], control: AttemptControl) {
    this.#once = once;
    this.#control = control;
    control.beforeReturn(() => {
      for (const { unfinished } of this.#byKey.values()) if (unfinished) throw unfinished.error;
    });
  }

  /** Gives the next turn of a conversation from the log, or else calls the model and stores what it said. */
  async take(key: string, isStreamed: boolean, callModel: () => Promise<Turn>): Promise<Turn> {
    const conversation = this.#byKey.get(key) ?? { turns: 0, isBusy: false };
    this.#byKey.set(key, conversation);
    if (conversation.isBusy)
      throw this.misuse(
        `two model calls overlap under the key ${JSON.stringify(key)}, so a replay could swap their answers. Give each its own: durableModel(model, context, { key })`,
      );
    const name = `${key}-${conversation.turns + 1}`;
    conversation.isBusy = true;
    conversation.unfinished = isStreamed
      ? { error: new Error("the handler returned before the model's stream had ended: await its text") }
      : undefined;
    try {
      const turn = await this.#once(name, callModel);
      conversation.turns++;
      conversation.unfinished = undefined;
      restoreDates(turn);
      this.#noteCalls(name, turn);
      return turn;
    } catch (error) {
      if (isStreamed) conversation.unfinished = { error };
      throw error;
    } finally {
      conversation.isBusy = false;
    }
  }

  #noteCalls(name: string, turn: Turn): void {
    const calls = [...('result' in turn ? turn.result.content : turn.parts)].filter(isToolCall);
    for (const [index, call] of [...calls.entries()].reverse()) {
      const earlier = this.#asked.get(call.toolCallId) ?? [];
      this.#asked.set(call.toolCallId, [{ call, key: `${name}.${index + 1}` }, ...earlier]);
    }
  }

  /** The key of the call that the SDK is about to run. One that the SDK has repaired is known by its id alone. */
  keyOfCall(tool: string, id: string, input: unknown): string {
    const asked = this.#asked.get(id) ?? [];
    const exact = asked.findIndex(({ call }) => call.toolName === tool && isTextOf(call.input, input));
    const [found] = asked.splice(Math.max(exact, 0), 1);
    if (found) return found.key;
    throw this.misuse(
      `"${tool}" was called by a model that is not durable, which would be asked again after a pause. Use durableModel(model, context)`,
    );
  }

  /** Fails the step first, since the SDK turns a tool's error into text for the model, and swallows a stream's. */
  misuse(message: string): Error {
    this.#control.misused(message);
    return new Error(message);
  }
}

function isTextOf(text: string, input: unknown): boolean {
  try {
    return isDeepStrictEqual(JSON.parse(text.trim() || '{}'), input);
  } catch {
    return false;
  }
}
