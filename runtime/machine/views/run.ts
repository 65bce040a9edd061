import { storedSchemaOf } from '../../../schemas/manifest/stored-schemas.js';
import type { Failure } from '../../../schemas/run/events.js';
import { namePlace } from '../../../schemas/run/place.js';
import type { Run, RunStatus } from '../../../schemas/run/views.js';
import type { JsonObject } from '../../../schemas/values/json.js';
import { nodeAt, outputOf } from '../lookup.js';
import { hasWorkLeft, isInDoubt, isWaiting } from '../standing.js';
import type { RunState } from '../state.js';
import { withoutUndefined } from '../without-undefined.js';
import { allBudgets } from './budgets.js';
import { viewNode } from './nodes.js';
import { viewRequest } from './request.js';

export function statusOf(state: RunState): RunStatus {
  if (state.end) return state.end.status;
  return isWaiting(state) && !hasWorkLeft(state) ? 'paused' : 'running';
}

/**
 * Whether there is work for a driver now. A run that has ended may still have an irreversible step to see out, and one
 * whose nodes are all done must still be passed.
 */
export function needsDriver(state: RunState): boolean {
  const { end, ending, executions, readyCount, delayed } = state;
  return executions.size > 0 || (!end && (readyCount > 0 || (delayed.size === 0 && !ending && !isWaiting(state))));
}

/** Whether a driver has anything to do or to wait for. */
export function isUnderWay(state: RunState): boolean {
  return (!state.end && state.delayed.size > 0) || needsDriver(state);
}

/** When the next deadline, escalation, end of a claim, back-off, grace or wait is due. */
export function nextTimer(state: RunState): number | undefined {
  return state.timers[0]?.due;
}

export const LARGE_PARTS = ['input', 'requests', 'outputs', 'failures', 'nodes', 'budgets', 'waits', 'undos'] as const;

/** The parts of a run's view that take no longer to make for a large workflow. */
export function summariseRun(state: RunState): Omit<Run, (typeof LARGE_PARTS)[number]> {
  const { started, plan, end, ending, isQueued } = state;
  return withoutUndefined({
    id: started.runId,
    workflow: started.workflow,
    status: statusOf(state),
    ended: end?.isOver === true,
    ending: ending?.outcome.status,
    declined: (ending?.outcome ?? end)?.declined,
    queued: isQueued ? (typeof started.exclusive === 'string' ? { key: started.exclusive } : {}) : undefined,
    warnings: [...state.ranTwice].map(({ label, item }) =>
      withoutUndefined({
        code: 'ran-twice',
        label,
        item,
        message: `${namePlace({ label, item })} ran twice or more: an attempt succeeded after it was said to have had no effect and the step had started again`,
      }),
    ),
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
  const nodes = state.plan.manifest.nodes.map((declared) => {
    const value = declared.scope === undefined ? outputOf(nodeAt(state, declared)) : undefined;
    if (value !== undefined) outputs[declared.label] = value;
    return viewNode(state, declared);
  });
  const requests = [...state.open].map((request) => viewRequest(state, request));
  return Object.assign(summariseRun(state), state.input === undefined ? {} : { input: state.input }, {
    requests,
    outputs,
    failures: failuresOf(state),
    nodes,
    budgets: allBudgets(state),
    waits: [...state.waits].flatMap(({ current: { wait } }) => {
      if (!wait) return [];
      const { seq: _seq, type: _type, at, ...terms } = wait;
      return [{ ...terms, since: at }];
    }),
    undos: [...state.undos].flatMap(({ label, item, round, status, undoes }) =>
      undoes ? [withoutUndefined({ label, item, round, status, reason: undoes.reason })] : [],
    ),
  });
}

export function failuresOf({ end, ending, failed, plan }: RunState): Failure[] {
  const ofNodes = [...failed].flatMap((node): Failure[] => {
    const { failure, returned } = node.current;
    if (!failure) return [];
    const needsOutput = storedSchemaOf(plan.manifest, plan.graph.find(node.label), 'output') ? true : undefined;
    return [isInDoubt(node) ? withoutUndefined({ ...failure, inDoubt: true, needsOutput, returned }) : failure];
  });
  const { failure } = ending?.outcome ?? end ?? {};
  return failure ? [failure, ...ofNodes] : ofNodes;
}
