// The machine holds every rule of the language. `transition` takes a run's state and a command, and returns events and
// effects. It reads no clock and no file, so the same code runs in the engine and in the exhaustive tests.
//
// - State is a fold over events. An event records what happened, such as which nodes were voided and which budgets were
//   spent. So reading a log decides nothing, and an old log reads the same under new code.
// - Events are stored before effects run. A rule is judged in the write that records the start which it guards.
// - Any engine may record an answer or fire a timer. Only one that has the run's code and its lease may start a node.
// - An outcome names the start that it belongs to, and is ignored once the log has given up on that start. This is what
//   keeps a stalled process from overwriting newer work.
// - Deadlines, escalations, claims, reminders, waits, back-off and grace periods are one sorted list of timers. Each
//   fires by an event, and a store knows only when the first is due.
// - The manifest is flat. A node inside a scope has one state for each item, found by the item's key. An `each` takes its
//   items from a list and a `tool` from calls, and otherwise they work alike. An undo is a node too, and is retried as one.
// - Every stored value was accepted by the manifest that the run is pinned to. Code with other schemas first checks those
//   values and writes `run-updated`, so no value is parsed twice.
//
// There are three kinds of trouble: a run's failures are data, a refused call is a `RemandError`, and a broken invariant
// throws a plain `Error`.

export type * from './commands.js';
export { seatOf } from './decide/delegation.js';
export { allowedChanges, changesOf, planMigration } from './decide/migration.js';
export { isWanted } from './decide/outcomes.js';
export { begin, transition } from './decide/transition.js';
export { needsUpdate } from './decide/updates.js';
export { isRepeatedMessage } from './decide/waits.js';
export { apply, fold } from './fold/fold.js';
export { findNode, idOf } from './lookup.js';
export { createPlan, type Plan } from './plan.js';
export { isClosed, isInDoubt, isLive } from './standing.js';
export { GRACE_MS, type NodeState, type RequestState, type RunState } from './state.js';
export { viewBackground } from './views/background.js';
export { findCall, isMoving } from './views/calls.js';
export { historyOf } from './views/execution.js';
export { changedRequests, changesListings, indexRequest, indexRun } from './views/listing.js';
export { awaits, barOf, barOfAnswer, mayRecall, seatHeldBy, waitsFor, whyNotApprover } from './views/permission.js';
export { findRequest, viewRequest } from './views/request.js';
export { isUnderWay, LARGE_PARTS, needsDriver, nextTimer, statusOf, summariseRun, viewRun } from './views/run.js';
export { outputAt, type StoredValue, storedValues, valueId } from './views/values.js';
