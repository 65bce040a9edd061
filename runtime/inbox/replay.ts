import type { Manifest } from '../../schemas/manifest/manifest.js';
import type { Run } from '../../schemas/run/views.js';
import type { Engine, LoggedEvent } from '../engine/api.js';
import { createPlan, fold, type Plan, viewRun } from '../machine/index.js';
import { describeEvent } from '../presentation/event.js';

const EVENTS_SHOWN = 200;

/** A moment in a run. Apart from `events`, it holds nothing that an outline would leave out. */
export interface Replay extends Pick<Run, 'nodes' | 'budgets'> {
  manifest: Manifest;
  /** A page of the events that have a description. */
  events: LoggedEvent[];
  /** The place of the current event among all of those, from 1, and their number. */
  position: number;
  count: number;
  /** The `seq` of the current event, of its neighbours, and of those just outside the page. */
  current?: number;
  previous?: number;
  next?: number;
  earlier?: number;
  later?: number;
}

/** Folds the log up to the event `at`, or to its end. */
export async function replay(engine: Engine, runId: string, at = Number.POSITIVE_INFINITY): Promise<Replay> {
  const log = await engine.events(runId);
  const described = log.filter((event) => describeEvent(event) !== undefined);
  const index = described.findLastIndex(({ seq }) => seq <= at);
  const next = described[index + 1]?.seq;
  // An event without a description belongs to the one before it, so it is folded in with that one.
  const past = log.filter(({ seq }) => next === undefined || seq < next);

  const plans = new Map<string, Plan>();
  for (const digest of new Set(past.flatMap((event) => ('manifest' in event ? [event.manifest] : [])))) {
    plans.set(digest, createPlan(await engine.manifest(runId, digest), digest));
  }
  const state = fold(past, (digest) => {
    const plan = plans.get(digest);
    if (!plan) throw new Error(`the log names no manifest ${digest}`);
    return plan;
  });
  const { nodes, budgets } = viewRun(state);
  const start = Math.max(0, Math.min(index - EVENTS_SHOWN / 2, described.length - EVENTS_SHOWN));
  return {
    manifest: state.plan.manifest,
    nodes,
    budgets,
    events: described.slice(start, start + EVENTS_SHOWN),
    position: index + 1,
    count: described.length,
    current: described[index]?.seq,
    previous: described[index - 1]?.seq,
    next,
    earlier: described[start - 1]?.seq,
    later: described[start + EVENTS_SHOWN]?.seq,
  };
}
