import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { secretSchema } from '../../runtime/webhooks/send.js';
import { digest } from '../../schemas/values/digest.js';
import { counted } from '../../schemas/values/text.js';
import type { StoreOptions } from '../options/common.js';
import { usageError } from '../process/exit.js';
import { besideDatabase, postgresUrl } from '../store/engine.js';
import { keepSecrets } from './secret-table.js';

// Each receiver has a secret of its own, since whoever can verify a message can also forge one. Secrets come from the
// environment, or else are made once and kept: in files, or in Postgres. An argument would show in every list of processes.

const VARIABLE = 'REMAND_WEBHOOK_SECRET';
export const ID_LENGTH = 16;
export const IN_DATABASE = "the database's table webhook_secrets";

interface Receiver {
  url: string;
  secret: string;
  /** Where a person finds the secret. */
  source: string;
}

export async function receiversOf(urls: readonly string[], store: StoreOptions): Promise<Receiver[]> {
  const given = process.env[VARIABLE]?.split(',');
  if (given) return fromEnvironment(urls, given);
  const postgres = postgresUrl(store);
  if (postgres === undefined) return fromFiles(urls, firstFile(store));
  const kept = await keepSecrets(postgres, new Map(urls.map((url) => [idOf(url), newSecret()])));
  return urls.map((url) => receiver(url, kept.get(idOf(url)), IN_DATABASE));
}

/** The secret that `serve` uses, or will use, for one receiver. */
export async function secretOf(url: string, store: StoreOptions): Promise<string> {
  if (process.env[VARIABLE] !== undefined) throw usageError(`${VARIABLE} is set, so serve signs with that`);
  const file = postgresUrl(store) === undefined ? firstFile(store) : undefined;
  // Recording this receiver as the only holder of the file would change the secret of the others.
  if (file && existsSync(file) && !existsSync(recordOf(file))) return fromFile(url, file).secret;
  return (await receiversOf([url], store)).map(({ secret }) => secret).join();
}

/** `file` keeps the secret of the first receiver, and those of later ones are kept beside it. */
function fromFiles(urls: readonly string[], file: string): Receiver[] {
  mkdirSync(dirname(file), { recursive: true, mode: 0o770 });
  const holders = holdersOf(file, urls.map(idOf));
  return urls.map((url) => {
    const source = holders.includes(idOf(url)) ? file : `${file}-${idOf(url)}`;
    writeOnce(source, newSecret());
    return fromFile(url, source);
  });
}

/** What to tell an operator whose receivers could forge each other's messages. */
export function sharedSecretWarning(receivers: readonly Receiver[]): string | undefined {
  const shared = receivers.find(({ secret }, index) => receivers.findIndex((other) => other.secret === secret) < index);
  if (!shared) return undefined;
  const advice = shared.source.startsWith(VARIABLE)
    ? `list one for each --webhook in ${VARIABLE}, with commas between`
    : `${shared.source === IN_DATABASE ? 'empty' : 'delete'} ${shared.source}, and the next start makes one for each`;
  return `several receivers have the same secret, so each could forge messages to the others: ${advice}`;
}

function fromEnvironment(urls: readonly string[], secrets: readonly string[]): Receiver[] {
  if (secrets.length === 1) return urls.map((url) => receiver(url, secrets[0], VARIABLE));
  if (secrets.length === urls.length)
    return urls.map((url, index) => receiver(url, secrets[index], `${VARIABLE} (number ${index + 1})`));
  throw usageError(
    `${VARIABLE} has ${secrets.length} secrets for ${counted(urls.length, 'receiver')}: give one for each --webhook, in that order`,
  );
}

/**
 * The receivers that are signed for with `file` itself, as recorded beside it. A new file is for the first receiver. One
 * that has no record was written by hand or by release 0.1, and the receivers of this start already verify with it.
 */
function holdersOf(file: string, ids: readonly string[]): string[] {
  const record = recordOf(file);
  if (existsSync(file)) writeOnce(record, ids.join('\n'));
  else writeFileSync(record, `${ids[0]}\n`);
  return readFileSync(record, 'utf8').split(/\s+/);
}

export function firstFile(store: StoreOptions): string {
  return besideDatabase(store, 'webhook-secret');
}

export function recordOf(file: string): string {
  return `${file}.receivers`;
}

function newSecret(): string {
  return `whsec_${randomBytes(32).toString('base64')}`;
}

function fromFile(url: string, file: string): Receiver {
  return receiver(url, readFileSync(file, 'utf8'), file);
}

function receiver(url: string, text: string | undefined, source: string): Receiver {
  const { data, error } = secretSchema.safeParse(text);
  if (data === undefined) throw usageError(`${source} holds no signing secret: ${error?.issues[0]?.message}`);
  return { url, secret: data, source };
}

/** A digest, since the path of a receiver is often its password. */
function idOf(url: string): string {
  return digest(url).slice(0, ID_LENGTH);
}

export function writeOnce(file: string, text: string): void {
  if (!existsSync(file)) writeFileSync(file, `${text}\n`, { flag: 'wx', mode: 0o600 });
}
