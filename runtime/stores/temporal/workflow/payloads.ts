import { defaultPayloadConverter, type Payload, RawValue } from '@temporalio/common';

/** Hands the workflow every argument unopened, so that it can keep and pass on what only the user's codecs can read. */
export const payloadConverter = {
  toPayload: (value: unknown): Payload => defaultPayloadConverter.toPayload(value),
  fromPayload: (payload: Payload): RawValue => RawValue.fromPayload(payload),
};

export function plain<Value>({ payload }: RawValue): Value {
  return defaultPayloadConverter.fromPayload(payload);
}
