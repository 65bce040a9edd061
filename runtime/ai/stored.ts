import type { Generated, StreamPart } from './sdk.js';

// What is stored of one model call. The request, and the response's headers and body, are left out: they repeat the
// conversation so far, which would make a loop's bytes grow with the square of its turns, and they may hold secrets.

export type Turn = { readonly result: Generated } | { readonly parts: StreamPart[] };

export function storedResult({ content, finishReason, usage, providerMetadata, warnings, response }: Generated): Turn {
  const metadata = response && { id: response.id, modelId: response.modelId, timestamp: response.timestamp };
  return asJson({ result: { content, finishReason, usage, providerMetadata, warnings, response: metadata } });
}

/** Deltas that follow one another are joined, since a part costs many times the few characters that it carries. */
export function storedParts(given: readonly StreamPart[]): Turn {
  const parts: StreamPart[] = [];
  for (const part of given) {
    const last = parts.at(-1);
    if (last && isBareDelta(last) && isBareDelta(part) && last.type === part.type && last.id === part.id)
      last.delta += part.delta;
    else if (part.type !== 'raw') parts.push({ ...part });
  }
  return asJson({ parts });
}

function isBareDelta(part: StreamPart): part is Extract<StreamPart, { delta: string }> {
  return 'delta' in part && part.providerMetadata === undefined;
}

/** The SDK takes a file as base64 too. Its one `Date` is put back by `restoreDates`. */
function asJson(turn: Turn): Turn {
  return JSON.parse(
    JSON.stringify(turn, function (this: Record<string, unknown>, key, value: unknown) {
      // `value` has been through `toJSON`, which makes a list of numbers of a Buffer.
      const raw = this[key];
      if (raw instanceof Uint8Array) return Buffer.from(raw).toString('base64');
      if (raw instanceof Error) return { name: raw.name, message: raw.message };
      return typeof raw === 'bigint' ? String(raw) : value;
    }),
  );
}

export function restoreDates(turn: Turn): void {
  const dated =
    'result' in turn ? [turn.result.response] : turn.parts.filter((part) => part.type === 'response-metadata');
  for (const metadata of dated)
    if (metadata) metadata.timestamp = metadata.timestamp ? new Date(metadata.timestamp) : undefined;
}
