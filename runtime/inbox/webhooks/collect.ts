import { digest } from '../../../schemas/digest.js';
import type { Engine } from '../../engine.js';
import { messageOf, RemandError } from '../../errors.js';
import type { Links } from '../links.js';
import type { Letter, Outbox, Progress } from '../store/outbox.js';
import { messageFor } from './message.js';

const RUNS_AT_ONCE = 50;
const DAMAGED_MS = 5 * 60_000;
const UNREADABLE_MS = 5000;

interface Source {
  engine: Engine;
  links: Links;
  outbox: Outbox;
  signal: AbortSignal;
  report: (error: Error) => void;
}

/** Fixes where a new receiver starts. Of the past, it hears only of the requests that are still open. */
export async function subscribe({ engine, outbox }: Source): Promise<void> {
  const since = Date.now();
  const { cursor } = await engine.changes();
  const runIds = new Set<string>();
  let page = await engine.requests();
  for (; page.length > 0; page = await engine.requests({ after: page.at(-1)?.id })) {
    for (const { runId } of page) runIds.add(runId);
  }
  outbox.begin(cursor, since, runIds);
}

/** Turns new events into stored messages. Returns whether there may be more at once. */
export async function collect(source: Source): Promise<boolean> {
  const { engine, outbox, signal, report } = source;
  const place = outbox.place();
  if (!place) {
    await subscribe(source);
    return true;
  }
  const { runIds, cursor } = await engine.changes(place.cursor);
  if (runIds.length > 0 || cursor !== place.cursor) outbox.advance(place.cursor, cursor, runIds);
  const unread = outbox.unread(RUNS_AT_ONCE);
  for (const progress of unread) {
    if (signal.aborted) break;
    try {
      await read(source, progress, place.since);
    } catch (thrown) {
      const code = thrown instanceof RemandError ? thrown.code : undefined;
      if (code === 'engine-closed') throw thrown;
      // One run must not hold back the others. If the engine no longer keeps it, waiting will not help.
      if (code === 'run-unknown') outbox.post(progress, progress.seq, []);
      else outbox.readLater(progress, Date.now() + (code === 'run-damaged' ? DAMAGED_MS : UNREADABLE_MS));
      report(
        new Error(`the events of run ${progress.run} cannot be announced: ${messageOf(thrown)}`, { cause: thrown }),
      );
    }
  }
  return unread.length === RUNS_AT_ONCE;
}

async function read({ engine, links, outbox }: Source, progress: Progress, since: number): Promise<void> {
  const events = await engine.events(progress.run, { after: progress.seq });
  const isPast = ({ at }: { at: string }): boolean => Date.parse(at) < since;
  const over = new Set(
    events.filter(isPast).flatMap((event) => (event.type === 'request-closed' ? [event.requestId] : [])),
  );
  const letters: Letter[] = [];
  for (const event of events) {
    if (isPast(event) && (event.type !== 'request-opened' || over.has(event.requestId))) continue;
    const message = await messageFor(event, engine, links);
    const id = `msg_${digest([event.runId, event.seq, event.at]).slice(0, 32)}`;
    if (message) letters.push({ id, body: JSON.stringify(message) });
  }
  outbox.post(progress, events.at(-1)?.seq ?? progress.seq, letters);
}
