import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { type Duration, durationSchema } from '../../schemas/declaration/duration.js';
import { digest } from '../../schemas/values/digest.js';
import type { Engine } from '../engine/api.js';
import { warn } from '../engine/listener.js';
import { parseArgument } from '../engine/values/parse.js';
import { messageOf, RemandError } from '../errors.js';
import { Links, webAddressSchema } from '../presentation/links.js';
import { type InboxLocation, openInboxDatabase } from '../stores/inbox/open.js';
import { collect, subscribe } from './collect.js';
import { deliver } from './deliver.js';
import { Outbox } from './outbox.js';
import { PollInterval } from './poll-interval.js';
import { isStaleReminder } from './reminders.js';

export interface WebhookOptions {
  engine: Engine;
  /** The receiver. */
  url: string;
  /** `whsec_`, then 24 to 64 random bytes in base64. Give each receiver its own. */
  secret: string;
  /** Where people reach the inbox, for the links in messages. */
  inboxUrl: string;
  /** Keeps what has not been delivered: a file, a `postgres://` URL or a pool. It may keep the tokens too. */
  db: InboxLocation;
  /** Tells engines apart that use one `db`, since a position in one means nothing in another. */
  engineName?: string | undefined;
  /** How long the receiver may take to answer. Default: `'15s'`. */
  timeout?: Duration | undefined;
  /** The longest interval between two polls of an engine in which nothing happens. Default: `'1s'`. */
  idle?: Duration | undefined;
  /** Told when a message cannot be made or delivered yet. Default: a process warning. */
  onError?: ((error: Error) => void) | undefined;
}

export interface WebhookSender {
  /** Says that something has just happened, so that it is not left until the next poll. */
  wake(): void;
  stop(): Promise<void>;
}

const SENDERS = 4;
const SENDER_IDLE_MS = 250;
const AFTER_FAILURE_MS = 1000;
const QUIET_MS = 60_000;

const notASecret = 'expected "whsec_", then at least 24 random bytes in base64';
export const secretSchema = z
  .string({ error: notASecret })
  .trim()
  .refine(
    (text) =>
      z
        .base64()
        .min(32)
        .safeParse(text.replace(/^whsec_/, '')).success,
    notASecret,
  );

const optionsSchema = z.strictObject({
  engine: z.looseObject({}),
  url: webAddressSchema,
  secret: secretSchema,
  inboxUrl: webAddressSchema,
  db: z.unknown(),
  engineName: z.string().default(''),
  timeout: durationSchema.prefault('15s'),
  idle: durationSchema.prefault('1s'),
  onError: z.function().optional(),
});

/**
 * Announces requests, ended runs and warnings, at least once each, until `stop` or until the engine is closed. Once this has
 * resolved for a receiver, it misses no later event, whichever process writes it and whether or not this one is up.
 */
export async function sendWebhooks(options: WebhookOptions): Promise<WebhookSender> {
  const { url, secret, inboxUrl, engineName, timeout, idle } = parseArgument(optionsSchema, options, 'option-invalid');
  const { Webhook } = await import('standardwebhooks');
  const signer = new Webhook(secret);
  const database = await openInboxDatabase(options.db);
  const outbox = new Outbox(database, digest(`${engineName}${url.href}`));
  const stopping = new AbortController();
  const { signal } = stopping;
  const report = withoutRepeats(options.onError ?? (({ message }) => warn(message)));
  const interval = new PollInterval(idle);
  const source = { engine: options.engine, links: new Links(inboxUrl.href), outbox, interval, signal, report };
  try {
    await outbox.retryNow();
    if (!(await outbox.position())) await subscribe(source);
  } catch (thrown) {
    await database.close();
    throw thrown;
  }

  const repeat = async (step: () => Promise<boolean>, idleMs: number): Promise<void> => {
    while (!signal.aborted) {
      let rest = AFTER_FAILURE_MS;
      try {
        rest = (await step()) ? 0 : idleMs;
      } catch (thrown) {
        if (thrown instanceof RemandError && thrown.code === 'engine-closed') stopping.abort();
        if (!signal.aborted) report(thrown instanceof Error ? thrown : new Error(messageOf(thrown)));
      }
      await sleep(rest, undefined, { signal }).catch(() => {});
    }
  };
  const isStale = (body: string): Promise<boolean> => isStaleReminder(options.engine, body);
  const send = (): Promise<boolean> => deliver({ url, signer, timeoutMs: timeout, outbox, signal, isStale });
  const loops = [
    repeat(() => collect(source), interval.shortestMs),
    ...Array.from({ length: SENDERS }, () => repeat(send, SENDER_IDLE_MS)),
  ];
  const stopped = Promise.all(loops).then(() => database.close());
  return {
    wake: () => interval.reset(),
    stop() {
      stopping.abort();
      return stopped;
    },
  };
}

/** A receiver that is down for a day must not fill the log. */
function withoutRepeats(report: (error: Error) => void): (error: Error) => void {
  let last = { message: '', at: 0 };
  return (error) => {
    if (error.message === last.message && Date.now() < last.at + QUIET_MS) return;
    last = { message: error.message, at: Date.now() };
    report(error);
  };
}
