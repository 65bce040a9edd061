import type { RunEvent } from '../../../schemas/run/events.js';
import type { Run, RunStatus } from '../../../schemas/run/views.js';
import type { JsonObject } from '../../../schemas/values/json.js';
import { withoutUndefined } from '../decide/turn.js';
import { nodeFailures } from '../fold/run.js';
import { nodeOf, type RunState, readValue } from '../state.js';
import { allBudgets } from './budgets.js';
import { viewRequest } from './request.js';

export function statusOf(state: RunState): RunStatus {
  if (state.end) return state.end.status;
  return state.open.size > 0 && state.ready.size === 0 && state.executions.size === 0 ? 'paused' : 'running';
}

/** Whether there is work for a driver. A run that has ended may still have an irreversible step to see out. */
export function needsDriver(state: RunState): boolean {
  return state.executions.size > 0 || statusOf(state) === 'running';
}

/** Whether an event changes what listings show. While a run only goes from step to step, none does. */
export function changesListings({ type }: RunEvent): boolean {
  return type.startsWith('request-') || type.startsWith('run-');
}

/** A run as callers see it. It shares values with the state: copy it before it leaves the engine. */
export function viewRun(state: RunState): Run {
  const { started, plan } = state;
  const outputs: JsonObject = {};
  const nodes = plan.manifest.nodes.map(({ label }) => {
    const value = readValue(state, label);
    if (value !== undefined) outputs[label] = value;
    const { status, round } = nodeOf(state, label);
    return { label, status, round };
  });
  return withoutUndefined({
    id: started.runId,
    workflow: started.workflow,
    status: statusOf(state),
    requests: [...state.open].map((request) => viewRequest(state, request)),
    outputs,
    failures: state.end?.failures ?? nodeFailures(state),
    warnings: [],
    input: started.input,
    nodes,
    budgets: allBudgets(state),
    fingerprint: plan.manifest.fingerprint,
    startedBy: started.by,
    startedAt: started.at,
    updatedAt: state.updatedAt,
    needsMigration: false,
  });
}
