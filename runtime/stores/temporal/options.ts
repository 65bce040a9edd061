import { z } from 'zod';
import { type Duration, durationSchema } from '../../../schemas/declaration/duration.js';
import type { EngineOptions } from '../../engine/api.js';
import { engineFields } from '../../engine/calls/options.js';
import { parseArgument } from '../../engine/values/parse.js';

// These four are as the Temporal SDK has them. They are spelt out so that this module's types do not need it.

export interface TlsOptions {
  serverNameOverride?: string;
  serverRootCACertificate?: Uint8Array;
  clientCertPair?: { crt: Uint8Array; key: Uint8Array };
}

export interface Payload {
  metadata?: Record<string, Uint8Array> | null;
  data?: Uint8Array | null;
}

export interface PayloadCodec {
  encode(payloads: Payload[]): Promise<Payload[]>;
  decode(payloads: Payload[]): Promise<Payload[]>;
}

export interface DataConverter {
  payloadCodecs?: PayloadCodec[];
  payloadConverterPath?: string;
  /** Has no effect, since nothing of a run's is in a failure. */
  failureConverterPath?: string;
}

export interface TemporalEngineOptions extends EngineOptions {
  /** The `host:port` of the server. There is no default. */
  address: string;
  /** Default: `default`. */
  namespace?: string | undefined;
  /** Keeps projects that share a namespace apart: each sees only the runs on its own. Default: `remand`. */
  taskQueue?: string | undefined;
  /** On by default when there is an `apiKey`. */
  tls?: boolean | TlsOptions | undefined;
  apiKey?: string | undefined;
  /** Headers for every call to the server. */
  metadata?: Record<string, string> | undefined;
  /**
   * Its codecs are applied to logs, manifests and memos. An engine that cannot decode a run gets `store-unavailable`.
   * The SDK's `externalStorage` is not taken.
   */
  dataConverter?: DataConverter | undefined;
  /**
   * How often an engine says that it is alive, once for each run that it has been driving for over a second, however
   * many steps that has. It is given up after missing three. Default: `5s`, which is 720 calls an hour for a run.
   */
  heartbeat?: Duration | undefined;
}

export type Endpoint = Pick<TemporalEngineOptions, 'address' | 'tls' | 'apiKey' | 'metadata'> & { namespace: string };

export interface StoreOptions {
  readonly endpoint: Endpoint;
  readonly taskQueue: string;
  readonly heartbeatMs: number;
  readonly dataConverter?: DataConverter;
}

const method = z.custom((value) => typeof value === 'function', 'expected a function');

const optionsSchema = z.strictObject({
  ...engineFields,
  address: z
    .string({ error: 'expected the host:port of a Temporal server' })
    .regex(/^([\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?$/i, 'expected host:port, such as temporal.example.com:7233'),
  namespace: z.string().min(1).default('default'),
  taskQueue: z
    .string()
    .regex(/^[\w.-]{1,64}$/, 'expected up to 64 letters, digits, dots, hyphens and underscores')
    .default('remand'),
  tls: z.union([z.boolean(), z.looseObject({})]).optional(),
  apiKey: z
    .string()
    .regex(/^[!-~]+$/, 'expected a key without spaces or line breaks')
    .optional(),
  metadata: z
    .record(z.string().regex(/^[\w.-]+$/), z.string().regex(/^[ -~]*$/, 'expected printable ASCII'))
    .optional(),
  dataConverter: z
    .strictObject({
      payloadCodecs: z.array(z.object({ encode: method, decode: method })).optional(),
      payloadConverterPath: z.string().optional(),
      failureConverterPath: z.string().optional(),
    })
    .optional(),
  heartbeat: durationSchema.pipe(z.number().min(1000, "expected at least '1s'")).prefault('5s'),
});

export function parseTemporalOptions(options: TemporalEngineOptions): StoreOptions {
  const parsed = parseArgument(optionsSchema, options, 'option-invalid');
  const { address, namespace, taskQueue, apiKey, metadata, heartbeat } = parsed;
  const { tls, dataConverter } = options;
  return { endpoint: { address, namespace, apiKey, metadata, tls }, taskQueue, heartbeatMs: heartbeat, dataConverter };
}
