import type { Manifest } from '../../../schemas/manifest/manifest.js';
import type { RequestKind } from '../../../schemas/run/events.js';
import type { Engine, LoggedEvent } from '../../engine/api.js';
import { plansOf } from '../../engine/log/replay.js';
import { fold, viewRun } from '../../machine/index.js';
import { toolLayout } from '../../presentation/calls.js';
import { isDescribed } from '../../presentation/event.js';
import { itemOf, sumUpItems, type TimelineEntry } from '../../presentation/items.js';
import {
  type BudgetLine,
  budgetLines,
  chosenFocus,
  type Focus,
  focusAt,
  latestEventOf,
  naturalFocus,
} from './focus.js';
import { type ItemStanding, type NodeStanding, standingsOf } from './standings.js';

const ENTRIES_SHOWN = 200;

/** What to look at: the `seq` of an event, a label, and the position of an item. Each has a default. */
export interface Viewpoint {
  at?: number;
  node?: string;
  item?: number;
}

export interface Entry extends TimelineEntry<LoggedEvent> {
  /** For an answer, the kind of its request. */
  asked?: RequestKind;
  /** In an outline, how many `items` it had. */
  hiddenItems?: number;
}

/** A moment in a run. Apart from its entries and the keys of items, it holds nothing that an outline would leave out. */
export interface Replay {
  manifest: Manifest;
  /** Of the last event in the whole log. */
  seq: number;
  nodes: NodeStanding[];
  focus: Focus | undefined;
  /** The last thing that had happened to the focus. */
  latest: Entry | undefined;
  budgets: BudgetLine[];
  /** A page of the timeline. */
  entries: Entry[];
  /** The place of the current entry in the whole timeline, from 1, and its length. */
  position: number;
  count: number;
  /** The `seq` of the current entry, of its neighbours, and of those just outside the page. */
  current?: number;
  previous?: number;
  next?: number;
  earlier?: number;
  later?: number;
}

/** Folds the log up to the event `at`, or to its end. */
export async function replay(engine: Engine, runId: string, { at, node, item }: Viewpoint): Promise<Replay> {
  const log = await engine.events(runId);
  const described = log.filter(isDescribed);
  const timeline = sumUpItems(described, toolLayout([await engine.manifest(runId)]));
  const index = timeline.findLastIndex(({ event }) => event.seq <= (at ?? event.seq));
  const seqAt = (place: number): number | undefined => timeline[place]?.event.seq;
  // An event without a description belongs to the one before it, so it is folded in with that one.
  const cut = at === undefined ? undefined : described.find(({ seq }) => seq > at)?.seq;
  const past = log.filter(({ seq }) => cut === undefined || seq < cut);
  const state = fold(past, await plansOf(engine, runId, past));

  const kinds = new Map(
    log.flatMap((event) => (event.type === 'request-opened' ? [[event.requestId, event.kind]] : [])),
  );
  const withKind = (entry: Entry): Entry =>
    entry.event.type === 'request-answered' ? { ...entry, asked: kinds.get(entry.event.requestId) } : entry;
  const nodes = standingsOf(state, past);
  const stepped = at === undefined || node !== undefined ? undefined : timeline[index];
  const place =
    stepped && 'label' in stepped.event
      ? { label: stepped.event.label, item: stepped.items ? undefined : itemOf(stepped.event) }
      : undefined;
  const focus = chosenFocus(nodes, node, item) ?? focusAt(nodes, place) ?? naturalFocus(state, nodes, past);
  const event = focus && latestEventOf(focus, past);
  const start = Math.max(0, Math.min(index - ENTRIES_SHOWN / 2, timeline.length - ENTRIES_SHOWN));
  return {
    manifest: state.plan.manifest,
    seq: log.length,
    nodes,
    focus,
    latest: event && withKind({ event }),
    budgets: budgetLines(state, viewRun(state).budgets, focus),
    entries: timeline.slice(start, start + ENTRIES_SHOWN).map(withKind),
    position: index + 1,
    count: timeline.length,
    current: seqAt(index),
    previous: seqAt(index - 1),
    next: seqAt(index + 1),
    earlier: seqAt(start - 1),
    later: seqAt(start + ENTRIES_SHOWN),
  };
}

/** For someone who may not read the run. `show` gives as much of an event as they may read. */
export async function outlineReplay(
  whole: Replay,
  show: (event: LoggedEvent, isSummary: boolean) => Promise<LoggedEvent>,
): Promise<Replay> {
  const item = ({ position, standing, label, round }: ItemStanding): ItemStanding => ({
    position,
    standing,
    label,
    round,
  });
  const node = (standing: NodeStanding): NodeStanding => ({ ...standing, items: standing.items?.map(item) });
  const entry = async ({ event, items = [], asked }: Entry): Promise<Entry> => {
    const hiddenItems = items.length > 1 ? items.length : undefined;
    return { event: await show(event, hiddenItems !== undefined), asked, hiddenItems };
  };
  const { nodes, focus, latest, entries } = whole;
  return {
    ...whole,
    nodes: nodes.map(node),
    focus: focus && { node: node(focus.node), item: focus.item && item(focus.item) },
    latest: latest && (await entry(latest)),
    entries: await Promise.all(entries.map(entry)),
  };
}
