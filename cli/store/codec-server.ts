import { z } from 'zod';
import type { Payload, PayloadCodec } from '../../runtime/stores/temporal/options.js';
import { usageError } from '../process/exit.js';

const CALL_MS = 30_000;

const bytes = z.codec(z.base64(), z.custom<Uint8Array>(), {
  decode: (text) => Buffer.from(text, 'base64'),
  encode: (data) => Buffer.from(data).toString('base64'),
});
const bodySchema = z.object({
  payloads: z.array(z.object({ metadata: z.record(z.string(), bytes).nullish(), data: bytes.nullish() })),
});

/** A codec that asks a Temporal codec server, as Temporal's own CLI and UI do. The SDK has no client for one. */
export function codecServer(endpoint: string, namespace: string, authorization?: string): PayloadCodec {
  const base = endpoint.replaceAll('{namespace}', encodeURIComponent(namespace)).replace(/\/$/, '');
  if (!/^https?:\/\/[^@/]+(\/|$)/.test(base) || !URL.canParse(base)) {
    throw usageError('TEMPORAL_CODEC_ENDPOINT must be an http or https URL, without a user or password');
  }
  if (authorization !== undefined && !/^[ -~]+$/.test(authorization)) {
    throw usageError('TEMPORAL_CODEC_AUTH must be one line of printable ASCII');
  }
  const headers = {
    'content-type': 'application/json',
    'x-namespace': namespace,
    ...(authorization && { authorization }),
  };
  const ask = async (action: 'encode' | 'decode', payloads: Payload[]): Promise<Payload[]> => {
    const url = `${base}/${action}`;
    const body = JSON.stringify(bodySchema.encode({ payloads }));
    const response = await fetch(url, { method: 'POST', headers, body, signal: AbortSignal.timeout(CALL_MS) }).catch(
      (cause: unknown) => Promise.reject(new Error(`the codec server cannot be reached at ${url}`, { cause })),
    );
    if (!response.ok) throw new Error(`the codec server at ${url} answered ${response.status}`);
    const { data } = bodySchema.safeParse(await response.json().catch(() => undefined));
    if (data?.payloads.length !== payloads.length)
      throw new Error(`the codec server at ${url} did not answer with payloads`);
    return data.payloads;
  };
  return { encode: (payloads) => ask('encode', payloads), decode: (payloads) => ask('decode', payloads) };
}
