import { type CallOptions, isToolCall, type Model, type Streamed, type StreamPart } from './sdk.js';
import { storedParts, type Turn } from './stored.js';

/**
 * Streams one turn. Text passes at once. From the first part that the SDK would act on, all are held back until the turn
 * is stored, so that no tool runs for an answer that a crash could lose. A turn that fails or is cut short stores nothing.
 */
export function streamTurn(
  model: Model,
  options: CallOptions,
  emit: (text: string) => void,
  take: (callModel: () => Promise<Turn>) => Promise<StreamPart[]>,
): Promise<Streamed> {
  return new Promise((resolve, reject) => {
    const output = new Output();
    /** Undefined unless the model's own stream has opened. */
    let held: StreamPart[] | undefined;

    const callModel = async (): Promise<Turn> => {
      const { stream } = await model.doStream(options);
      const parts: StreamPart[] = [];
      const waiting: StreamPart[] = [];
      held = waiting;
      resolve({ stream: output.stream });
      const write = (part: StreamPart): void => {
        if (part.type === 'error') throw part.error;
        parts.push(part);
        if (part.type === 'text-delta' && part.delta !== '') emit(part.delta);
        if (waiting.length > 0 || part.type === 'finish' || isToolCall(part)) waiting.push(part);
        else output.send(part);
      };
      await stream.pipeTo(new WritableStream({ write }), { signal: options.abortSignal });
      options.abortSignal?.throwIfAborted();
      if (!parts.some(({ type }) => type === 'finish'))
        throw new Error("the model's stream ended before it had finished");
      return storedParts(parts);
    };

    take(callModel).then(
      (parts) => {
        output.end(held ?? parts);
        resolve({ stream: output.stream });
      },
      // Before a stream opens the SDK may retry, as it does after a 429, and for that it needs the rejection.
      (error: unknown) => (held ? output.end([{ type: 'error', error }]) : reject(error)),
    );
  });
}

/** A stream that may be written to after its reader has left. */
class Output {
  #controller: ReadableStreamDefaultController<StreamPart> | undefined;
  readonly stream: ReadableStream<StreamPart> = new ReadableStream({
    start: (controller) => {
      this.#controller = controller;
    },
    cancel: () => {
      this.#controller = undefined;
    },
  });

  send(part: StreamPart): void {
    this.#controller?.enqueue(part);
  }

  end(parts: readonly StreamPart[]): void {
    for (const part of parts) this.send(part);
    this.#controller?.close();
  }
}
