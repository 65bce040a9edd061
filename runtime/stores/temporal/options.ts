import { z } from 'zod';
import type { EngineOptions } from '../../engine/api.js';
import { engineFields } from '../../engine/calls/options.js';
import { parseArgument } from '../../engine/values/parse.js';

/** As the Temporal SDK takes it. */
export interface TlsOptions {
  serverNameOverride?: string;
  serverRootCACertificate?: Uint8Array;
  clientCertPair?: { crt: Uint8Array; key: Uint8Array };
}

export interface TemporalEngineOptions extends EngineOptions {
  /** The `host:port` of the server. There is no default. */
  address: string;
  /** Default: `default`. */
  namespace?: string;
  /** Keeps projects that share a namespace apart: each sees only the runs on its own. Default: `remand`. */
  taskQueue?: string;
  /** On by default when there is an `apiKey`. */
  tls?: boolean | TlsOptions;
  apiKey?: string;
}

export type Endpoint = Pick<TemporalEngineOptions, 'address' | 'tls' | 'apiKey'> & { namespace: string };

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
});

export function parseTemporalOptions(options: TemporalEngineOptions): { endpoint: Endpoint; taskQueue: string } {
  const { address, namespace, taskQueue, apiKey } = parseArgument(optionsSchema, options, 'option-invalid');
  return { endpoint: { address, namespace, apiKey, tls: options.tls }, taskQueue };
}
