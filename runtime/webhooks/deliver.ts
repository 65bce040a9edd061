import type { Webhook } from 'standardwebhooks';
import { messageOf } from '../errors.js';
import type { Outbox, QueuedMessage } from './outbox.js';

const FIRST_WAIT_MS = 1000;
const LONGEST_WAIT_MS = 5 * 60_000;
const SPARE_MS = 2000;

interface Destination {
  url: URL;
  signer: Webhook;
  timeoutMs: number;
  outbox: Outbox;
  signal: AbortSignal;
}

/** Sends the next message that is due, and returns whether there was one. If that fails it throws, and is tried later. */
export async function deliver(destination: Destination): Promise<boolean> {
  const { url, outbox, timeoutMs, signal } = destination;
  const message = outbox.take(Date.now() + timeoutMs + SPARE_MS);
  if (!message) return false;
  const problem = await post(destination, message);
  if (problem === undefined) {
    outbox.delivered(message);
    return true;
  }
  // Chance spreads out the messages that failed together.
  const wait = Math.min(FIRST_WAIT_MS * 2 ** message.attempts, LONGEST_WAIT_MS) * (1 - Math.random() / 4);
  outbox.sendLater(message, Date.now() + (signal.aborted ? 0 : Math.round(wait)));
  // The path of a receiver is often its password.
  throw new Error(`the webhook at ${url.origin} ${problem}; its messages are kept, and will be sent again`);
}

/** Says what went wrong, if anything did. */
async function post(
  { url, signer, timeoutMs, signal }: Destination,
  { id, body }: QueuedMessage,
): Promise<string | undefined> {
  const now = new Date();
  const headers = {
    'content-type': 'application/json',
    'webhook-id': id,
    'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
    'webhook-signature': signer.sign(id, now, body),
  };
  // On Node 20, `AbortSignal.any` leaks into a signal that lives long, and can lose a timeout to the collector.
  const attempt = new AbortController();
  const giveUp = (): void => attempt.abort();
  const timer = setTimeout(giveUp, timeoutMs);
  signal.addEventListener('abort', giveUp);
  try {
    const response = await fetch(url, { method: 'POST', headers, body, redirect: 'manual', signal: attempt.signal });
    await response.body?.cancel();
    return response.ok ? undefined : `answered ${response.status}`;
  } catch (thrown) {
    if (attempt.signal.aborted) return 'did not answer in time';
    const cause = thrown instanceof Error ? (thrown.cause ?? thrown) : thrown;
    return `cannot be reached (${messageOf(cause) || 'no connection'})`;
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', giveUp);
  }
}
