import type { Place, RequestKind, RunEvent } from '../../../schemas/run/events.js';
import type { TimelineEntry } from '../items.js';
import { keysText, placeText } from '../places.js';

export type Tone = 'news' | 'good' | 'bad' | 'caution' | 'quiet';

/** An event in words. Every part but the mark may hold users' text as it came. */
export interface EventDescription {
  tone: Tone;
  mark: string;
  /** Who did it, when the sentence starts with them. */
  person?: string;
  sentence: string;
  aside?: string;
  /** What was said or given. */
  quote?: string;
}

/** What `sumUpItems` knows of an event, and for an answer the kind of its request. */
export type EventContext = Omit<TimelineEntry<RunEvent>, 'event'> & { asked?: RequestKind };

/** The events whose type starts with this word. */
export type EventAbout<Topic extends string> = Extract<RunEvent, { type: `${Topic}-${string}` }>;

export type DescribedEvent = Exclude<
  RunEvent,
  { type: 'backoff-ended' | 'node-suspended' | 'once-stored' | 'node-let-go' }
>;

/** False for an event that would only repeat its neighbour in the log. It costs far less than describing one. */
export function isDescribed(event: RunEvent): event is DescribedEvent {
  switch (event.type) {
    case 'backoff-ended':
    case 'node-suspended':
    case 'once-stored':
    case 'node-let-go':
      return false;
    case 'gate-refused':
      // A person's no is described by their `request-answered`.
      return event.by === null;
    case 'request-closed':
      return event.state !== 'answered';
    case 'run-updated':
      return Boolean(event.filled?.length);
    default:
      return true;
  }
}

interface Names {
  /** A node and its item, or all the items that the entry sums up. */
  place: (at: Place) => string;
  /** The same, with any round after the first. */
  node: (at: Place & { round: number }) => string;
}

export function namesIn({ items }: EventContext): Names {
  const place: Names['place'] = (at) => (items ? `${at.label} for ${keysText(items)}` : placeText(at));
  return { place, node: (at) => `${place(at)}${at.round > 1 ? ` (round ${at.round})` : ''}` };
}

export function described(tone: Tone, mark: string, sentence: string, quote?: string): EventDescription {
  return { tone, mark, sentence, quote };
}

export function by(person: string | null | undefined): string {
  return person ? ` by ${person}` : '';
}
