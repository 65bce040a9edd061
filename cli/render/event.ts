import ms from 'ms';
import type { LoggedEvent } from '../../runtime/engine/api.js';
import { describeEvent, type EventDescription } from '../../runtime/presentation/event.js';
import { itemOf, type TimelineEntry } from '../../runtime/presentation/items.js';
import { printable } from '../../schemas/values/text.js';
import { colours } from '../process/output.js';
import { excerpt, quoted } from './text.js';

const { bold, cyan, dim, green, red, yellow } = colours;
const PAINTS = { news: cyan, good: green, bad: red, caution: yellow };

/** Formats a sequence of events. It remembers when each node started, to say how long it took. */
export class EventFormatter {
  readonly #startedAt = new Map<string, string>();

  /** The lines for an event, the first after `prefix` and the rest after `indent`; none if it would repeat another event. */
  lines({ event, ...context }: TimelineEntry<LoggedEvent>, prefix: string, indent: string): string[] {
    const { items } = context;
    const key = 'label' in event ? JSON.stringify([event.runId, event.label, itemOf(event)]) : '';
    const startedAt = event.type === 'node-passed' ? this.#startedAt.get(key) : undefined;
    if (event.type === 'node-started' || event.type === 'node-resumed') this.#startedAt.set(key, event.at);
    else this.#startedAt.delete(key);
    const description = describeEvent(event, context);
    if (!description) return [];
    const { quote } = description;
    const line = lineOf(
      event.type === 'request-opened' && (items?.length ?? 1) === 1
        ? { ...description, aside: `· request ${event.requestId}` }
        : description,
    );
    const elapsed = startedAt === undefined ? 0 : Date.parse(event.at) - Date.parse(startedAt);
    const took = elapsed >= 100 ? dim(`  ${ms(elapsed)}`) : '';
    const isOfCall = event.type === 'call-started' || event.type === 'call-ended';
    return [`${prefix}${line}${took}`, ...(quote ? (isOfCall ? excerpt : quoted)(quote, `${indent}  `) : [])];
  }
}

function lineOf({ tone, mark, person, sentence, aside }: EventDescription): string {
  const words = [person && bold(printable(person)), printable(sentence), aside && dim(printable(aside))]
    .filter(Boolean)
    .join(' ');
  return tone === 'quiet' ? dim(`${mark} ${words}`) : `${PAINTS[tone](mark)} ${words}`;
}
