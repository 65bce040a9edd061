import { conversationsOf, type HandlerContext } from './conversations.js';
import type { CallOptions, Model } from './sdk.js';
import { storedResult } from './stored.js';
import { streamTurn } from './stream.js';

export interface DurableModelOptions {
  /** Names the conversation, and starts the keys of its turns and calls. Those that run at once each need their own. Default: `'turn'`. */
  key?: string | undefined;
}

/**
 * Stores each answer of a model before the SDK acts on it, and gives it again when the handler is called again in the
 * same round. Streamed text is passed to `emit` as it arrives from the model, and not when it is given again.
 */
export function durableModel(model: Model, context: HandlerContext, { key = 'turn' }: DurableModelOptions = {}): Model {
  if (typeof model?.doGenerate !== 'function')
    throw new TypeError(
      "durableModel() takes a provider's language model. For a model's id, give it gateway(id), from 'ai'",
    );
  if (typeof key !== 'string' || key === '')
    throw new TypeError('the key of durableModel() must be text that is not empty');
  const conversations = conversationsOf(context, 'durableModel()');
  const withSignal = (options: CallOptions): CallOptions => ({
    ...options,
    abortSignal: options.abortSignal ? AbortSignal.any([options.abortSignal, context.signal]) : context.signal,
  });
  const changed = (was: string): Error =>
    conversations.misuse(
      `the conversation ${JSON.stringify(key)} was stored by ${was}, and must use that until its round ends`,
    );

  // `wrapLanguageModel` would claim the SDK's latest specification for a provider that follows an older one.
  return {
    specificationVersion: model.specificationVersion,
    provider: model.provider,
    modelId: model.modelId,
    get supportedUrls() {
      return model.supportedUrls;
    },
    async doGenerate(options) {
      const turn = await conversations.take(key, false, async () =>
        storedResult(await model.doGenerate(withSignal(options))),
      );
      if ('result' in turn) return turn.result;
      throw changed('streamText');
    },
    doStream: (options) =>
      streamTurn(model, withSignal(options), context.emit, async (callModel) => {
        const turn = await conversations.take(key, true, callModel);
        if ('parts' in turn) return turn.parts;
        throw changed('generateText');
      }),
  };
}
