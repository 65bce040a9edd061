import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { messageOf } from '../../runtime/errors.js';
import type { TemporalEngineOptions, TlsOptions } from '../../runtime/stores/temporal/index.js';
import type { StoreOptions } from '../options/common.js';
import { usageError } from '../process/exit.js';
import { STARTING_FOLDER } from '../project/folders.js';

type Connection = Pick<TemporalEngineOptions, 'address' | 'namespace' | 'taskQueue' | 'tls' | 'apiKey'>;

/** Secrets come only from the variables that Temporal's own CLI reads, since anyone can see a command line. */
export async function temporalConnection(address: string, { namespace, taskQueue }: StoreOptions): Promise<Connection> {
  return {
    address,
    namespace: namespace ?? variable('TEMPORAL_NAMESPACE'),
    taskQueue,
    apiKey: variable('TEMPORAL_API_KEY'),
    tls: await tlsOptions(),
  };
}

async function tlsOptions(): Promise<boolean | TlsOptions | undefined> {
  const wanted = variable('TEMPORAL_TLS')?.toLowerCase();
  if (wanted === 'false' || wanted === '0') return false;
  if (wanted !== undefined && wanted !== 'true' && wanted !== '1')
    throw usageError('TEMPORAL_TLS must be true or false');
  const [crt, key, serverRootCACertificate] = await Promise.all(
    ['CLIENT_CERT', 'CLIENT_KEY', 'SERVER_CA_CERT'].map(pem),
  );
  if (!crt !== !key) throw usageError('set TEMPORAL_TLS_CLIENT_CERT_PATH and TEMPORAL_TLS_CLIENT_KEY_PATH together');
  const serverNameOverride = variable('TEMPORAL_TLS_SERVER_NAME');
  if (!wanted && !crt && !serverRootCACertificate && !serverNameOverride) return undefined;
  return { serverNameOverride, serverRootCACertificate, clientCertPair: crt && key && { crt, key } };
}

async function pem(part: string): Promise<Uint8Array | undefined> {
  const name = `TEMPORAL_TLS_${part}`;
  const [data, path] = [variable(`${name}_DATA`), variable(`${name}_PATH`)];
  if (data && path) throw usageError(`set ${name}_DATA or ${name}_PATH, not both`);
  if (!path) return data === undefined ? undefined : Buffer.from(data);
  return readFile(resolve(STARTING_FOLDER, path)).catch((thrown) => {
    throw usageError(`${name}_PATH cannot be read: ${messageOf(thrown)}`);
  });
}

/** An empty variable is an unset one. */
function variable(name: string): string | undefined {
  return process.env[name]?.trim() || undefined;
}
