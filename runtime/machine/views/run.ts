import { storedSchemaOf } from '../../../schemas/manifest/stored-schemas.js';
import type { Failure } from '../../../schemas/run/events.js';
import type { Run, RunStatus } from '../../../schemas/run/views.js';
import type { JsonObject } from '../../../schemas/values/json.js';
import { hasWorkLeft, isInDoubt, nodeOf, type RunState, readValue } from '../state.js';
import { withoutUndefined } from '../without-undefined.js';
import { allBudgets } from './budgets.js';
import { viewRequest } from './request.js';

export function statusOf(state: RunState): RunStatus {
  if (state.end) return state.end.status;
  return state.open.size > 0 && !hasWorkLeft(state) ? 'paused' : 'running';
}

/**
 * Whether there is work for a driver now. A run that has ended may still have an irreversible step to see out, and one
 * whose nodes are all done must still be passed.
 */
export function needsDriver({ end, executions, ready, delayed, open }: RunState): boolean {
  return executions.size > 0 || (!end && (ready.size > 0 || (delayed.size === 0 && open.size === 0)));
}

/** Whether a driver has anything to do or to wait for. */
export function isUnderWay(state: RunState): boolean {
  return statusOf(state) === 'running' || needsDriver(state);
}

/** When the next deadline, escalation, end of a claim, back-off or grace is due. */
export function nextTimer(state: RunState): number | undefined {
  return state.timers[0]?.due;
}

/** The parts of a run's view that take no longer to make for a large workflow. */
export function summariseRun(state: RunState): Omit<Run, 'requests' | 'outputs' | 'failures' | 'nodes' | 'budgets'> {
  const { started, plan } = state;
  return withoutUndefined({
    id: started.runId,
    workflow: started.workflow,
    status: statusOf(state),
    warnings: [...state.ranTwice].map((label) => ({
      code: 'ran-twice',
      label,
      message: `"${label}" ran twice or more: an attempt succeeded after it was said to have had no effect and the step had started again`,
    })),
    input: state.input,
    fingerprint: plan.manifest.fingerprint,
    startedBy: started.by,
    startedAt: started.at,
    updatedAt: state.updatedAt,
    needsMigration: false,
  });
}

/** A run as callers see it. It shares values with the state: copy it before it leaves the engine. */
export function viewRun(state: RunState): Run {
  const outputs: JsonObject = {};
  const nodes = state.plan.manifest.nodes.map(({ label }) => {
    const value = readValue(state, label);
    if (value !== undefined) outputs[label] = value;
    const { status, round } = nodeOf(state, label);
    return { label, status, round };
  });
  const requests = [...state.open].map((request) => viewRequest(state, request));
  return Object.assign(summariseRun(state), {
    requests,
    outputs,
    failures: failuresOf(state),
    nodes,
    budgets: allBudgets(state),
  });
}

function failuresOf({ end, failed, plan }: RunState): Failure[] {
  const ofNodes = [...failed].flatMap((node): Failure[] => {
    const { failure, returned } = node.current;
    if (!failure) return [];
    const needsOutput = storedSchemaOf(plan.manifest, plan.graph.find(node.label), 'output') ? true : undefined;
    return [isInDoubt(node) ? withoutUndefined({ ...failure, inDoubt: true, needsOutput, returned }) : failure];
  });
  return end?.failure ? [end.failure, ...ofNodes] : ofNodes;
}
