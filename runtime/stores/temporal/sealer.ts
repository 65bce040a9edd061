import { defaultPayloadConverter, type LoadedDataConverter, type Payload } from '@temporalio/common';
import { messageOf, RemandError } from '../../errors.js';

/**
 * Puts values through the user's data converter. It runs beside the engine and not in the SDK's worker, whose thread
 * could not be given a codec, so a worker can run any run's workflow without being able to read it.
 */
export class Sealer {
  readonly #converter: LoadedDataConverter;

  constructor(converter: LoadedDataConverter) {
    this.#converter = converter;
  }

  async seal(values: readonly unknown[]): Promise<Payload[]> {
    const { payloadConverter, payloadCodecs } = this.#converter;
    try {
      let payloads = values.map((value) => payloadConverter.toPayload(value));
      for (const codec of payloadCodecs) payloads = await codec.encode(payloads);
      return payloads;
    } catch (cause) {
      throw new RemandError(
        'store-unavailable',
        `the data converter cannot encode: ${messageOf(cause)}`,
        {},
        { cause },
      );
    }
  }

  async open<Value>(sealed: readonly Payload[]): Promise<Value[]> {
    const { payloadConverter, payloadCodecs } = this.#converter;
    try {
      let payloads = [...sealed];
      if (payloads.length > 0) for (const codec of payloadCodecs.toReversed()) payloads = await codec.decode(payloads);
      return payloads.map((payload) => payloadConverter.fromPayload<Value>(payload));
    } catch (cause) {
      const message = `a run in Temporal cannot be decoded (${messageOf(cause)}): it needs the codecs that it was written with`;
      throw new RemandError('store-unavailable', message, {}, { cause });
    }
  }
}

/** Reads a payload that was never sealed. */
export function plain<Value>(payload: Payload | null | undefined): Value | undefined {
  return payload ? defaultPayloadConverter.fromPayload<Value>(payload) : undefined;
}
