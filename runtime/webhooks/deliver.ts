import type { Webhook } from 'standardwebhooks';
import { messageOf } from '../errors.js';
import type { Outbox, Pause, QueuedMessage } from './outbox.js';

const FIRST_WAIT_MS = 1000;
const LONGEST_WAIT_MS = 5 * 60_000;
const LONGEST_RETRY_AFTER_MS = 24 * 60 * 60_000;
const SPARE_MS = 2000;

const GONE = 410;
/** These say that the receiver has too much to do, whichever message it is sent. */
const OVERLOADED = [429, 502, 503, 504];

interface Destination {
  url: URL;
  signer: Webhook;
  timeoutMs: number;
  outbox: Outbox;
  signal: AbortSignal;
  /** Whether a message is no longer worth sending. */
  isStale?: (body: string) => Promise<boolean>;
}

interface FailedPost {
  /** The rest of a sentence that starts with "the webhook". */
  problem: string;
  status?: number;
  /** The wait that its `Retry-After` header asks for. */
  retryAfterMs?: number;
}

/** Sends the next message that is due, and returns whether there was one. If that fails it throws, and is tried later. */
export async function deliver(destination: Destination): Promise<boolean> {
  const { url, outbox, timeoutMs, signal } = destination;
  const message = await outbox.take(timeoutMs + SPARE_MS);
  if (!message) return false;
  if (await destination.isStale?.(message.body)) {
    await outbox.drop(message);
    return true;
  }
  const failed = await post(destination, message);
  if (!failed) {
    await outbox.delivered(message);
    return true;
  }
  const { problem, status = 0, retryAfterMs } = failed;
  const isOverloaded = OVERLOADED.includes(status) || retryAfterMs !== undefined;
  const pause: Pause = { backOffMs: status === GONE ? 'for-good' : backOff(message.throttles), retryAfterMs };
  const waitMs = signal.aborted ? 0 : backOff(message.attempts);
  await outbox.sendLater(message, waitMs, status === GONE || isOverloaded ? pause : undefined);
  const outlook =
    status === GONE
      ? ', so nothing more is sent to it. Remove it; or, if it is back, restart to send what it has missed'
      : '; its messages are kept, and will be sent again';
  // Only the origin is named, since the path of a receiver is often its password.
  throw new Error(`the webhook at ${url.origin} ${problem}${outlook}`);
}

/** How long to wait. The jitter spreads out messages that failed together. */
function backOff(failures: number): number {
  return Math.round(Math.min(FIRST_WAIT_MS * 2 ** failures, LONGEST_WAIT_MS) * (1 - Math.random() / 4));
}

/** The header is a number of seconds or an HTTP date, which always starts with the name of a day. */
function retryAfterOf(headers: Headers): number | undefined {
  const text = headers.get('retry-after') ?? '';
  const date = /^[a-z]{3}/i.test(text) ? Date.parse(text) : Number.NaN;
  const waitMs = /^\d+$/.test(text) ? Number(text) * 1000 : date - Date.now();
  return Number.isNaN(waitMs) ? undefined : Math.min(waitMs, LONGEST_RETRY_AFTER_MS);
}

/** Gives nothing if the receiver took the message. */
async function post(
  { url, signer, timeoutMs, signal }: Destination,
  { id, body }: QueuedMessage,
): Promise<FailedPost | undefined> {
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
  // The sender may have been stopped while it was taking this message.
  if (signal.aborted) giveUp();
  try {
    const response = await fetch(url, { method: 'POST', headers, body, redirect: 'manual', signal: attempt.signal });
    await response.body?.cancel();
    const { ok, status } = response;
    return ok ? undefined : { problem: `answered ${status}`, status, retryAfterMs: retryAfterOf(response.headers) };
  } catch (thrown) {
    if (attempt.signal.aborted) return { problem: 'did not answer in time' };
    const cause = thrown instanceof Error ? (thrown.cause ?? thrown) : thrown;
    return { problem: `cannot be reached (${messageOf(cause) || 'no connection'})` };
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', giveUp);
  }
}
