import { inspect } from 'node:util';
import { klona } from 'klona/json';
import { isOpen, type Request, type Run } from '../../../schemas/run/views.js';
import {
  LARGE_PARTS,
  type RequestState,
  type RunState,
  summariseRun,
  viewRequest,
  viewRun,
} from '../../machine/index.js';
import { lazy } from '../lazy.js';
import type { Replica } from '../log/replica.js';
import { formOf, pinOf, type WorkflowRegistry } from '../registry.js';
import { whyStopped } from '../sessions/updates.js';
import type { ListedRun } from '../store.js';

// Copies of runs and requests for callers, with what only the loaded code can tell.

type Marks = Pick<Run, 'needsMigration' | 'incompatible'>;

/** Above this, making the whole view for every answer would cost the square of the workflow's size. */
const MOST_NODES_COPIED = 100;
const emptyParts = (): Pick<Run, (typeof LARGE_PARTS)[number]> => ({
  requests: [],
  outputs: {},
  failures: [],
  nodes: [],
  budgets: [],
  waits: [],
  undos: [],
});

export function showRun(registry: WorkflowRegistry, state: RunState, replica: Replica): Run {
  const marks = marksOf(registry, state);
  const behind = replica.queueHead;
  const turn = behind === undefined ? undefined : { queued: { ...summariseRun(state).queued, behind } };
  const show = (shown: RunState): Run => {
    const run = Object.assign(viewRun(shown), marks, turn);
    for (const request of run.requests) withCurrentForm(registry, shown, Object.assign(request, marks));
    return klona(run);
  };
  if (state.nodes.size <= MOST_NODES_COPIED) return show(state);

  const { seq } = state;
  const { events } = replica;
  const whole = lazy(() => show(state.seq === seq ? state : replica.fold(events.slice(0, seq))));
  const run = {
    ...emptyParts(),
    ...klona(summariseRun(state)),
    ...turn,
    ...marks,
  };
  for (const part of LARGE_PARTS) {
    if (part === 'input' && state.input === undefined) continue;
    const set = (value: unknown): boolean => Reflect.set(whole(), part, value);
    Object.defineProperty(run, part, { get: () => whole()[part], set, enumerable: true, configurable: true });
  }
  return Object.defineProperty(run, inspect.custom, { value: () => ({ ...run }) });
}

/** Gives a function, since the marks are the same for all the requests of a run. */
export function showRequests(
  registry: WorkflowRegistry,
  state: RunState,
  isBrief = false,
): (request: RequestState) => Request {
  const marks = lazy(() => marksOf(registry, state));
  return (stored) => {
    const request = viewRequest(state, stored, isBrief);
    return klona(isOpen(request) ? withCurrentForm(registry, state, Object.assign(request, marks())) : request);
  };
}

/** How a listing shows a run whose log cannot be read. */
export function damagedRun({ id, workflow, status, fingerprint }: ListedRun, damaged: string): Run {
  return {
    id,
    workflow,
    status,
    fingerprint,
    ...emptyParts(),
    ended: false,
    warnings: [],
    startedAt: '',
    updatedAt: '',
    needsMigration: false,
    damaged,
  };
}

function marksOf(registry: WorkflowRegistry, state: RunState): Marks {
  const pin = pinOf(state);
  const loaded = registry.find(pin.fingerprint);
  const incompatible = loaded && whyStopped(state, loaded.plan);
  const needsMigration = !state.end?.isOver && registry.needsMigration(pin);
  return incompatible === undefined ? { needsMigration } : { needsMigration, incompatible };
}

/** Schemas may change under an open request, and the form that is shown must be the one that is checked. */
function withCurrentForm(registry: WorkflowRegistry, state: RunState, request: Request): Request {
  const loaded = registry.find(state.plan.manifest.fingerprint);
  if (!loaded) return request;
  const { json } = formOf(loaded, request);
  if (json) request.form = json;
  else if (request.form) delete request.form;
  return request;
}
