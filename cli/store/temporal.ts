import { resolve } from 'node:path';
import type { ClientConnectConfig } from '@temporalio/envconfig';
import { messageOf } from '../../runtime/errors.js';
import type { TemporalEngineOptions } from '../../runtime/stores/temporal/index.js';
import { requireSdk } from '../../runtime/stores/temporal/sdk.js';
import { hasUnit } from '../../schemas/declaration/duration.js';
import type { StoreOptions } from '../options/common.js';
import { usageError } from '../process/exit.js';
import { STARTING_FOLDER } from '../project/folders.js';
import { codecServer } from './codec-server.js';

type Connection = Omit<TemporalEngineOptions, 'workflows'>;

/** Secrets come only from the variables and profiles that Temporal's own CLI reads, since anyone can see a command line. */
export async function temporalConnection(given: string | true, flags: StoreOptions): Promise<Connection> {
  requireSdk({ readsEnvironment: true });
  const variables = environment();
  // The default profile is for its own server: its key and namespace must not go to an address that was typed.
  const disableFile = given !== true && variables.TEMPORAL_PROFILE === undefined;
  const { namespace: usual, connectionOptions, metadata } = await readProfile(variables, disableFile);
  const address = given === true ? connectionOptions.address : given;
  if (address === undefined)
    throw usageError('--temporal needs an address, unless TEMPORAL_ADDRESS or a profile has one');
  const { TEMPORAL_CODEC_ENDPOINT: codec, TEMPORAL_CODEC_AUTH: authorization, REMAND_HEARTBEAT: heartbeat } = variables;
  if (heartbeat !== undefined && !hasUnit(heartbeat))
    throw usageError('REMAND_HEARTBEAT must be a duration, such as 30s');
  const namespace = flags.namespace ?? usual ?? 'default';
  const { apiKey, tls } = connectionOptions;
  const dataConverter =
    codec === undefined ? undefined : { payloadCodecs: [codecServer(codec, namespace, authorization)] };
  return {
    address,
    namespace,
    taskQueue: flags.taskQueue,
    apiKey,
    tls: tls ?? undefined,
    metadata,
    dataConverter,
    heartbeat,
  };
}

async function readProfile(
  overrideEnvVars: Record<string, string>,
  disableFile: boolean,
): Promise<ClientConnectConfig & Pick<Connection, 'metadata'>> {
  const { loadClientConfigProfile, toClientOptions } = await import('@temporalio/envconfig');
  try {
    const profile = loadClientConfigProfile({ overrideEnvVars, disableFile });
    const options = toClientOptions(profile);
    // The library would leave out half a pair without a word.
    if (!profile.tls?.clientCert !== !profile.tls?.clientKey)
      throw new Error('a client certificate and its key go together');
    return { ...options, metadata: profile.grpcMeta };
  } catch (thrown) {
    // The library trips over a file without profiles. In other errors, later lines may quote the file, secrets and all.
    const why =
      thrown instanceof TypeError ? 'its config file has no [profile.NAME] table' : messageOf(thrown).split('\n')[0];
    throw usageError(`Temporal's environment cannot be read: ${why}`);
  }
}

/** An empty variable is an unset one, and a path is from the folder in which the command was typed. */
function environment(): Record<string, string> {
  const variables: Record<string, string> = {};
  for (const [name, text] of Object.entries(process.env)) {
    const value = text?.trim();
    if (value) variables[name] = /^TEMPORAL_.*_(PATH|FILE)$/.test(name) ? resolve(STARTING_FOLDER, value) : value;
  }
  const tls = variables.TEMPORAL_TLS?.toLowerCase();
  if (tls === undefined) return variables;
  // The library takes any other word for false, which would send an API key in the clear.
  if (!['true', 'false', '1', '0'].includes(tls)) throw usageError('TEMPORAL_TLS must be true or false');
  return { ...variables, TEMPORAL_TLS: tls };
}
