import assert from 'node:assert/strict';
import { checkConcurrency } from './admission.js';
import { keyOf } from './reading.js';

// What is owed when a round stops counting, and when that may be paid.

const hasTakenEffect = (reading, id) => reading.declared(id).irreversible && reading.node(id).status === 'passed';
const isPastReturn = (reading, id) => reading.downstream(id).some((later) => hasTakenEffect(reading, later));

function owe(reading, id, reason) {
  const node = reading.node(id);
  if (!reading.declared(id)?.undo || !node.hasStarted || node.wasOwed) return;
  assert(!reading.owed.has(id), `"${id}" is owed two undos`);
  const { item, outputs } = node.context;
  reading.owed.set(id, { round: node.round, attempt: 0, given: { reason, output: node.output, item, outputs } });
  node.wasOwed = true;
}

function drain(reading, id) {
  const node = reading.node(id);
  if (node.isRunning) reading.draining.set(node.startSeq, id);
  node.isRunning = false;
}

/** Ends a round that is to be done again. In a migration, call it under the new manifest. */
export function voidRound(reading, id, reason) {
  assert(!(reading.declared(id)?.irreversible && reading.node(id).hasStarted), `irreversible "${id}" was voided`);
  assert(!reading.open.some((request) => request.id === id), `the request of "${id}" outlived its round`);
  drain(reading, id);
  owe(reading, id, reason);
  const item = reading.itemOf(id);
  if (item?.declined?.id === id) item.declined = undefined;
  reading.void(id);
}

/** Stops nodes for good. An irreversible step is left to finish, and nobody waits for a check. */
export function stop(reading, ids, reason) {
  for (const id of ids) {
    const { kind, irreversible, on } = reading.declared(id);
    const node = reading.node(id);
    if (kind === 'check') node.isRunning = false;
    else if (!irreversible) drain(reading, id);
    if (!on && !isPastReturn(reading, id)) owe(reading, id, reason);
    node.wait = undefined;
  }
}

/** An irreversible step has passed. Only an undo that is running may still end. */
export function spare(reading, id) {
  for (const earlier of reading.upstream(id)) {
    const undo = reading.owed.get(earlier);
    if (undo?.isRunning) undo.wasTooLate = true;
    else if (reading.owed.delete(earlier)) reading.witness.count('undo spared');
  }
}

function stopped(reading, { id, round }) {
  const undo = reading.owed.get(id);
  assert(undo?.isRunning && undo.round === round, 'that undo was not running');
  return Object.assign(undo, { isRunning: false });
}

export const UNDO_CHECKS = {
  'undo-started'(reading, event) {
    const { id, round, attempt, reason } = event;
    const undo = reading.owed.get(id);
    assert(undo?.wasTooLate || !isPastReturn(reading, id), 'it was undone past the point of no return');
    assert(undo?.round === round && undo.given.reason === reason, 'no such undo was owed');
    assert(!undo.isRunning && !undo.hasFailed && !undo.retryAt, 'the undo ran again too soon');
    const draining = [...reading.draining.values()];
    assert(!draining.includes(id), 'it was undone while it was running');
    for (const later of reading.downstream(id)) {
      const { isRunning, isInDoubt } = reading.node(later);
      assert(!reading.owed.has(later) && !draining.includes(later), `it was undone before "${later}"`);
      assert(!isRunning && !isInDoubt, `it was undone while "${later}" may take effect`);
    }
    const isAwaited = (seq) => reading.ending?.awaited.includes(seq);
    const running = reading.ids.map((other) => reading.node(other)).filter((node) => node.isRunning);
    assert(
      ![...reading.draining.keys(), ...running.map(({ startSeq }) => startSeq)].some(isAwaited),
      'it was undone before the handlers had drained',
    );
    checkConcurrency(reading, id);
    Object.assign(undo, { isRunning: true, attempt });
    const key = keyOf({ ...event, isUndo: true });
    assert(!reading.contexts.has(key), 'an attempt started twice');
    reading.contexts.set(key, { ...undo.given, input: reading.input });
    reading.witness.count(`undo-started ${reason}`);
  },

  'undo-passed'(reading, event) {
    const key = keyOf({ ...event, isUndo: true, attempt: stopped(reading, event).attempt });
    const isIt = (call) => call.runId === reading.started.runId && keyOf(call) === key;
    assert(reading.witness.calls.find(isIt)?.hasReturned, 'the undo did not return');
    reading.owed.delete(event.id);
  },

  'undo-failed': (reading, event) =>
    Object.assign(stopped(reading, event), { hasFailed: !event.retryAt, retryAt: event.retryAt }),
  'undo-interrupted': stopped,
};
