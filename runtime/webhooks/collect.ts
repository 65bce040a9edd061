import { digest } from '../../schemas/values/digest.js';
import type { Engine, PrunedRun } from '../engine/api.js';
import { isGone } from '../engine/log/reading.js';
import { messageOf, RemandError } from '../errors.js';
import type { Links } from '../presentation/links.js';
import { messageForPruned, messagesFor } from './message.js';
import { endingProgress } from './obstacles.js';
import type { NewMessage, Outbox, Progress, Pruned } from './outbox.js';
import type { PollInterval } from './poll-interval.js';

const RUNS_AT_ONCE = 50;
const DAMAGED_MS = 5 * 60_000;
const UNREADABLE_MS = 5000;

interface Source {
  engine: Engine;
  links: Links;
  outbox: Outbox;
  interval: PollInterval;
  signal: AbortSignal;
  report: (error: Error) => void;
}

/** Starts a new receiver at the present. Of earlier events, it is sent only the requests that are still open. */
export async function subscribe({ engine, outbox }: Source): Promise<void> {
  // Events are timed by this machine's clock or the database's. Taking the earlier may announce too much, never too little.
  const since = Math.min(Date.now(), await outbox.now());
  const { cursor } = await engine.changes();
  const runIds = new Set<string>();
  let page = await engine.requests({ brief: true });
  for (; page.length > 0; page = await engine.requests({ brief: true, after: page.at(-1)?.id })) {
    for (const { runId } of page) runIds.add(runId);
  }
  await outbox.begin(cursor, since, [...runIds]);
}

/** Turns new events into stored messages. Returns whether there may be more at once. */
export async function collect(source: Source): Promise<boolean> {
  const { engine, links, outbox, interval, signal, report } = source;
  if (!interval.claimPoll()) return false;
  const position = await outbox.position();
  if (!position) {
    await subscribe(source);
    return true;
  }
  // The cursor stays where it is, so a receiver that comes back misses nothing and the outbox does not grow meanwhile.
  if (position.isGone) return false;
  const { runIds, pruned = [], cursor } = await engine.changes(position.cursor);
  const endings = pruned.map((run) => endingOf(run, links, position.since));
  if (runIds.length > 0 || cursor !== position.cursor) await outbox.advance(position.cursor, cursor, runIds, endings);
  const unread = await outbox.unread(RUNS_AT_ONCE);
  for (const progress of unread) {
    if (signal.aborted) break;
    try {
      await read(source, progress, position.since);
    } catch (thrown) {
      const code = thrown instanceof RemandError ? thrown.code : undefined;
      if (code === 'engine-closed') throw thrown;
      // One run must not hold back the others. If the engine no longer keeps it, waiting will not help.
      if (isGone(thrown)) await outbox.enqueue(progress, progress, []);
      else await outbox.readLater(progress, code === 'run-damaged' ? DAMAGED_MS : UNREADABLE_MS);
      // The end of a pruned run comes with the changes.
      if (code === 'run-pruned') continue;
      report(
        new Error(`the events of run ${progress.run} cannot be announced: ${messageOf(thrown)}`, { cause: thrown }),
      );
    }
  }
  const hasMore = unread.length === RUNS_AT_ONCE;
  if (runIds.length > 0 || pruned.length > 0 || hasMore) interval.reset();
  return hasMore;
}

async function read({ engine, links, outbox, report }: Source, progress: Progress, subscribed: number): Promise<void> {
  const { run, seq, at: readUntil } = progress;
  const tail = await engine.events(run, { after: Math.max(0, seq - 1) });
  // A restore, or an id that is used again, puts other events where those that were read had been.
  const isReplaced = readUntil !== null && tail[0]?.at !== readUntil;
  if (isReplaced) report(new Error(`the log of run ${run} was restored or replaced: it is announced as it now stands`));
  const events = isReplaced ? await engine.events(run) : tail.filter((event) => event.seq > seq);
  const since = isReplaced ? Math.max(subscribed, Date.parse(readUntil) + 1) : subscribed;
  const isPast = ({ at }: { at: string }): boolean => Date.parse(at) < since;
  const over = new Set(
    events.filter(isPast).flatMap((event) => (event.type === 'request-closed' ? [event.requestId] : [])),
  );
  const endings = await endingProgress(engine, run, events);
  const messages: NewMessage[] = [];
  for (const event of events) {
    if (isPast(event) && (event.type !== 'request-opened' || over.has(event.requestId))) continue;
    const announced = await messagesFor(event, engine, links, endings.get(event.seq));
    // The receiver may have been told that this request closed, and must not drop its reopening as a repeat.
    const again = isReplaced && isPast(event) ? [readUntil] : [];
    for (const [index, message] of announced.entries()) {
      const place = index > 0 ? [String(index)] : [];
      messages.push(identified(message, event.runId, event.seq, event.at, ...again, ...place));
    }
  }
  await outbox.enqueue(progress, events.at(-1) ?? progress, messages);
}

function endingOf(run: PrunedRun, links: Links, subscribed: number): Pruned {
  const { id, seq, endedAt } = run;
  if (Date.parse(endedAt) < subscribed) return { run: id, seq };
  return { run: id, seq, message: identified(messageForPruned(run, links), id, seq, endedAt) };
}

function identified(
  message: object,
  ...event: [runId: string, seq: number, at: string, ...more: string[]]
): NewMessage {
  return { id: `msg_${digest(event).slice(0, 32)}`, body: JSON.stringify(message) };
}
