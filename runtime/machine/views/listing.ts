import { nameKey } from '../../../schemas/manifest/people.js';
import type { RunEvent } from '../../../schemas/run/events.js';
import type { RequestIndex, RunIndex } from '../../../schemas/run/listing.js';
import { digest } from '../../../schemas/values/digest.js';
import type { RequestState, RunState } from '../state.js';
import { waitsFor } from './permission.js';
import { findRequest, viewRequest } from './request.js';
import { needsDriver, nextTimer, statusOf } from './run.js';

// The index that a store keeps, as a function of a run's state.

export function indexRun(state: RunState): RunIndex {
  return {
    workflow: state.started.workflow,
    fingerprint: state.plan.manifest.fingerprint,
    status: statusOf(state),
    startedAt: state.started.at,
    starter: state.started.by && nameKey(state.started.by),
    needsDriver: needsDriver(state),
    due: nextTimer(state),
    isEnding: state.ending && true,
    isOver: state.end?.isOver === true && state.executions.size === 0,
    queue: queueOf(state),
  };
}

/** One queue for each name of a workflow and key, whatever the version. */
function queueOf({ started, isQueued }: RunState): RunIndex['queue'] {
  const { workflow, exclusive } = started;
  return exclusive === undefined ? undefined : { key: digest([workflow, exclusive]), isWaiting: isQueued };
}

export function indexRequest(state: RunState, request: RequestState): RequestIndex {
  const { requestId: id, label, kind, at: openedAt } = request.opened;
  if (!state.open.has(request)) return { id, label, kind, openedAt, isOpen: false, excluded: [] };
  const { audience, excluded } = waitsFor(viewRequest(state, request, true));
  return { id, label, kind, openedAt, isOpen: true, audience: audience && keys(audience), excluded: keys(excluded) };
}

/** The requests whose index these events may have changed. */
export function changedRequests(state: RunState, events: readonly RunEvent[]): RequestState[] {
  const changed = events.filter(isOfRequest).map(({ requestId }) => findRequest(state, requestId));
  return changed.length > 1 ? [...new Set(changed)] : changed;
}

function isOfRequest(event: RunEvent): event is Extract<RunEvent, { type: `request-${string}` }> {
  return event.type.startsWith('request-');
}

function keys(names: readonly string[]): string[] {
  return [...new Set(names.map(nameKey))];
}

/** Whether an event changes what listings show. While a run only goes from step to step, none does. */
export function changesListings({ type }: RunEvent): boolean {
  return type.startsWith('request-') || type.startsWith('run-') || type === 'late-success' || type === 'node-resolved';
}
