import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { secretSchema } from '../../runtime/webhooks/send.js';
import { digest } from '../../schemas/values/digest.js';
import { counted } from '../../schemas/values/text.js';
import { usageError } from '../process/exit.js';

// Each receiver has a secret of its own, since whoever can verify a message can also forge one. Secrets come from the
// environment, or else from files that are made once. An argument would show in every list of processes.

const VARIABLE = 'REMAND_WEBHOOK_SECRET';

export interface Receiver {
  url: string;
  secret: string;
  /** Where a person finds the secret. */
  source: string;
}

/** `file` keeps the secret of the first receiver, and those of later ones are kept beside it. */
export function withSecrets(urls: readonly string[], file: string): Receiver[] {
  const given = process.env[VARIABLE]?.split(',');
  if (given) return fromEnvironment(urls, given);
  const holders = holdersOf(file, urls.map(idOf));
  return urls.map((url) => {
    const source = holders.includes(idOf(url)) ? file : `${file}-${idOf(url)}`;
    writeOnce(source, `whsec_${randomBytes(32).toString('base64')}`);
    return receiver(url, readFileSync(source, 'utf8'), source);
  });
}

/** What to tell an operator whose receivers could forge each other's messages. */
export function sharedSecretWarning(receivers: readonly Receiver[]): string | undefined {
  const shared = receivers.find(({ secret }, index) => receivers.findIndex((other) => other.secret === secret) < index);
  if (!shared) return undefined;
  const advice = shared.source.startsWith(VARIABLE)
    ? `list one for each --webhook in ${VARIABLE}, with commas between`
    : `delete ${shared.source}, and the next start makes one for each`;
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
  const record = `${file}.receivers`;
  if (existsSync(file)) writeOnce(record, ids.join('\n'));
  else writeFileSync(record, `${ids[0]}\n`);
  return readFileSync(record, 'utf8').split(/\s+/);
}

function receiver(url: string, text: string | undefined, source: string): Receiver {
  const { data, error } = secretSchema.safeParse(text);
  if (data === undefined) throw usageError(`${source} holds no signing secret: ${error?.issues[0]?.message}`);
  return { url, secret: data, source };
}

/** A digest, since the path of a receiver is often its password. */
function idOf(url: string): string {
  return digest(url).slice(0, 16);
}

function writeOnce(file: string, text: string): void {
  if (!existsSync(file)) writeFileSync(file, `${text}\n`, { flag: 'wx', mode: 0o600 });
}
