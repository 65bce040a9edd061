import type { RunEvent } from '../../schemas/run/events.js';
import type { Item } from '../../schemas/run/views.js';
import { counted } from '../../schemas/values/text.js';
import { type CallEntry, Conversation, type ToolLayout } from './calls.js';

const STATUSES: readonly Item['status'][] = ['passed', 'declined', 'failed', 'running', 'waiting', 'pending'];

/** A no that picks more items than this is told by its counts, like the round before it. */
const MOST_FOLLOWED = 10;

/** Such as `12 items: 9 passed, 1 declined, 2 waiting`. Once the run has stopped for good, nothing is pending. */
export function itemCounts(items: readonly Pick<Item, 'status'>[], hasStopped = false, noun = 'item'): string {
  const counts = STATUSES.flatMap((status) => {
    const { length } = items.filter((item) => item.status === status);
    return length > 0 ? [`${length} ${hasStopped && status === 'pending' ? 'unfinished' : status}`] : [];
  });
  return `${counted(items.length, noun)}${counts.length > 0 ? ': ' : ''}${counts.join(', ')}`;
}

/** One line of a timeline. With `items`, the same happened to each of them, and `event` is the last of those. */
export interface TimelineEntry<Event extends RunEvent> extends CallEntry<Event> {
  items?: string[];
}

/** A whole log, in which the items that simply went their way are summed up, and so is each call of a tool. */
export function sumUpItems<Event extends RunEvent>(
  events: readonly Event[],
  tools: ToolLayout,
): TimelineEntry<Event>[] {
  const summary = new ItemSummary<Event>(
    tools,
    events.flatMap((event) => (isOfTool(event, tools) ? [] : singledOut(event))),
  );
  const entries = [...events.flatMap((event) => summary.add(event)), ...summary.flush()];
  return entries.sort((one, other) => one.event.seq - other.event.seq);
}

/**
 * Sums up the events of one run as they come. Routine events of items are held back until the run does something
 * outside its items, and then given once for each node. An item to which anything else happens is told in full.
 */
export class ItemSummary<Event extends RunEvent> {
  readonly #followed: Set<string>;
  readonly #held = new Map<string, Event[]>();
  readonly #conversation: Conversation<Event>;

  constructor(tools: ToolLayout, followed: readonly string[] = []) {
    this.#conversation = new Conversation(tools);
    this.#followed = new Set(followed);
  }

  add(event: Event): TimelineEntry<Event>[] {
    const told = this.#conversation.add(event);
    if (told) return told;
    for (const key of singledOut(event)) this.#followed.add(key);
    const item = itemOf(event);
    if (item === undefined) return [...this.flush(), { event }];
    const held = this.#held.get(item) ?? [];
    if (this.#followed.has(item)) {
      this.#held.delete(item);
      return [...held, event].map((one) => ({ event: one }));
    }
    if (event.type === 'node-started' || event.type === 'undo-started') return [];
    held.push(event);
    this.#held.set(item, held);
    return [];
  }

  /** What has been held back. */
  flush(): TimelineEntry<Event>[] {
    const groups = new Map<string, { event: Event; items: string[] }>();
    for (const [item, events] of this.#held) {
      for (const event of events) {
        const kind = kindOf(event);
        const group = groups.get(kind) ?? { event, items: [] };
        if (event.seq > group.event.seq) group.event = event;
        group.items.push(item);
        groups.set(kind, group);
      }
    }
    this.#held.clear();
    return [...groups.values(), ...this.#conversation.flush()].sort((one, other) => one.event.seq - other.event.seq);
  }
}

export function itemOf(event: RunEvent): string | undefined {
  return 'item' in event ? event.item : undefined;
}

/** A call may have the key of a list's item, and is no reason to tell that item in full. */
export function isOfTool(event: RunEvent, { toolOf }: ToolLayout): boolean {
  return event.type.startsWith('call-') || ('label' in event && toolOf.has(event.label));
}

/** The items that this event makes worth telling in full. */
function singledOut(event: RunEvent): string[] {
  if (event.type === 'kickback' && event.items) return event.items.length > MOST_FOLLOWED ? [] : event.items;
  const item = itemOf(event);
  return item === undefined || isRoutine(event) ? [] : [item];
}

function isRoutine(event: RunEvent): boolean {
  switch (event.type) {
    case 'node-started':
    case 'once-stored':
    case 'request-reminded':
    case 'node-passed':
    case 'node-skipped':
    case 'approval-waived':
    case 'wait-started':
    case 'undo-started':
    case 'undo-passed':
      return true;
    case 'request-opened':
      return event.kind === 'approval';
    case 'request-closed':
      return event.state === 'cancelled' || event.state === 'superseded';
    default:
      return false;
  }
}

/** Events of one kind differ only in their item, as far as their words go. */
function kindOf(event: RunEvent): string {
  const terms = ['label', 'round', 'kept', 'state', 'reason'];
  return JSON.stringify(event, ['type', ...terms]);
}
