import assert from 'node:assert/strict';
import { brokenRules, finallySteps } from './admission.js';
import { idOf } from './reading.js';
import { checkDecline, isDecline } from './scopes.js';
import { stop, voidRound } from './undos.js';

const hasFailure = (reading) =>
  [...reading.ids.map((id) => reading.node(id)), ...reading.owed.values()].some(({ hasFailed }) => hasFailed);

/** What must be so for a run to end for good in each way. */
const CAUSES = {
  passed(reading) {
    const work = reading.manifest.nodes.filter(({ scope, on }) => !scope && !on);
    for (const { label } of work) assert(reading.node(label).status, `the run passed without "${label}"`);
  },

  declined(reading, { declined }) {
    assert(!reading.declared(declined.label).scope, 'a no in a scope declined the run');
    checkDecline(reading, declined.label, declined);
  },

  cancelled() {},

  failed(reading, { failure }) {
    if (!failure) {
      assert(reading.manifest.onFailure === 'end' && hasFailure(reading), 'the run failed for no reason');
      const isMoving = (id) => reading.node(id).isRunning || reading.node(id).wait;
      assert(!reading.ids.some(isMoving), 'the run ended while something could move');
      return;
    }
    const id = idOf(failure);
    const { refusal, asked } = reading.node(id);
    assert(!isDecline(reading, id), 'a no that declines failed the run');
    if (failure.code === 'budget-exhausted') assert(reading.left(refusal) <= 0, 'there was budget left');
    if (failure.code === 'rule-violated')
      assert(asked?.answers.at(-1)?.approved === false || brokenRules(reading, id).length > 0, 'no rule was broken');
  },
};

function beginEnding(reading, outcome) {
  assert(!reading.ending && !reading.isOver, 'it ended twice');
  assert.deepEqual(reading.open, [], 'the run ended with a request open');
  CAUSES[outcome.status](reading, outcome);
  if (outcome.status !== 'passed') stop(reading, reading.ids, outcome.status);
  for (const [seq, id] of reading.draining) if (reading.node(id).kind === 'check') reading.draining.delete(seq);
  const running = reading.ids.map((id) => reading.node(id)).filter(({ isRunning }) => isRunning);
  reading.ending = { ...outcome, awaited: [...reading.draining.keys(), ...running.map(({ startSeq }) => startSeq)] };
  reading.end = undefined;
}

const stepsLeft = (reading) => finallySteps(reading, reading.ending.status).filter((id) => !reading.node(id).status);

function ended(reading, event, outcome) {
  if (!reading.ending) beginEnding(reading, outcome);
  const { status, failure, declined } = reading.ending;
  assert.deepEqual(
    [outcome.status, outcome.failure, outcome.declined],
    [status, failure, declined],
    'it ended in another way than it had begun to',
  );
  assert.deepEqual([...reading.owed.keys()], [], 'the run ended with an undo owed');
  assert.deepEqual(stepsLeft(reading), [], 'the run ended without a finally step');
  if (reading.manifest.exclusive) assert.equal(reading.draining.size, 0, 'it gave up its key with a handler running');
  reading.end = event;
}

function abandoned(reading, event) {
  assert(!reading.isOver, 'it ended twice');
  if (!reading.ending) beginEnding(reading, { status: 'cancelled' });
  const { undos = [], steps = [], inDoubt = [] } = event.abandoned;
  const mayHaveActed = (id) =>
    reading.node(id).isInDoubt || (reading.declared(id).irreversible && reading.node(id).isRunning);
  assert.deepEqual(
    [undos.map(idOf).sort(), steps, inDoubt.map(idOf).sort()],
    [[...reading.owed.keys()].sort(), stepsLeft(reading), reading.ids.filter(mayHaveActed).sort()],
    'the log does not say what was abandoned',
  );
  stop(reading, reading.ids, 'cancelled');
  reading.end = event;
}

function checkFilled(reading, filled = []) {
  for (const { part, value } of filled) {
    assert.deepEqual([part, value], ['input', { ...reading.input, zone: 'eu' }], 'more than a default was filled in');
    assert(!reading.input.zone, 'a default was filled in twice');
    reading.input = value;
  }
}

/** What is kept must be as the new version would have made it. A declined item stays as it is. */
function checkKept(reading, id, old) {
  const node = reading.node(id);
  const terms = ({ when, approvers, delegable }) =>
    JSON.stringify([when, approvers?.from ? approvers : approvers?.toSorted(), delegable]);
  if (!(node.hasStarted || node.status) || reading.itemOf(id)?.declined) return;
  assert.equal(terms(old), terms(reading.declared(id)), `"${id}" was kept although it changed`);
  assert(
    reading.visible(id).every((earlier) => reading.node(earlier).status),
    `"${id}" was kept although what it follows was not`,
  );
}

export const RUN_CHECKS = {
  'run-started'(reading, { fingerprint }) {
    reading.pin(fingerprint);
    reading.isQueued = reading.manifest.exclusive !== undefined;
  },

  'run-dequeued'(reading) {
    assert(reading.isQueued, 'it was not in a queue');
    reading.isQueued = false;
  },

  'run-ending': beginEnding,
  'run-passed': (reading, event) => ended(reading, event, { status: 'passed' }),

  'run-declined'(reading, event) {
    const { label, by, note } = event;
    ended(reading, event, { status: 'declined', declined: { label, by, note } });
  },

  'run-cancelled'(reading, event) {
    if (event.abandoned) abandoned(reading, event);
    else ended(reading, event, { status: 'cancelled' });
  },

  'run-failed'(reading, event) {
    if (event.failure || event.final) return ended(reading, event, { status: 'failed', failure: event.failure });
    assert(hasFailure(reading), 'the run failed for no reason');
    assert(reading.ending || !reading.manifest.onFailure, 'failed nodes did not end the run');
    assert.deepEqual(reading.open, [], 'the run ended with a request open');
    reading.end = event;
  },

  'run-updated'(reading, { filled }) {
    assert(!reading.isOver, 'it went on past its end');
    checkFilled(reading, filled);
  },

  'run-retried'(reading, { labels, inItems = [], undos = [] }) {
    assert(!reading.isOver, 'it went on past its end');
    reading.end = undefined;
    const nodes = [...labels, ...inItems.map(idOf)].map((id) => reading.node(id));
    for (const node of [...nodes, ...undos.map((place) => reading.owed.get(idOf(place)))]) {
      assert(node?.hasFailed, 'something was retried that had not failed');
      node.hasFailed = false;
      if (node.hadNoEffect) node.startsAllowed = 1;
    }
  },

  'run-migrated'(reading, { seq, fingerprint, voided, voidedInItems = [], filled }) {
    assert(!reading.isOver && !reading.ending, 'it went on past its end');
    checkFilled(reading, filled);
    const before = new Map(reading.ids.map((id) => [id, reading.declared(id)]));
    const declinedBy = new Map(
      reading.ids.map((id) => [id, reading.itemOf(id)]).filter(([id, item]) => item?.declined?.id === id),
    );
    reading.pin(fingerprint);
    for (const id of [...voided, ...voidedInItems.map(idOf)]) {
      const { undo, irreversible, kind } = before.get(id);
      const node = reading.node(id);
      assert(!(irreversible && node.hasStarted), `irreversible "${id}" was voided`);
      assert(!(undo && node.hasStarted && !node.wasOwed) || reading.declared(id)?.undo, `the undo of "${id}" was lost`);
      if (declinedBy.has(id)) declinedBy.get(id).declined = undefined;
      // The items of a scope may stand although it is voided.
      if (kind !== 'each') node.voidedAt = seq;
      voidRound(reading, id, 'migration');
    }
    for (const id of reading.owed.keys()) assert(reading.declared(id)?.undo, `the undo of "${id}" was lost`);
    for (const [id, old] of before) {
      const { grants, isRunning, isInDoubt } = reading.node(id);
      if (reading.declared(id)) checkKept(reading, id, old);
      else {
        assert(!isRunning && !isInDoubt, `"${id}" was removed although it may take effect`);
        reading.decided(id);
      }
      for (const granted of grants.keys())
        if (!reading.manifest.rules.some((rule) => rule.id === granted)) grants.delete(granted);
    }
  },
};
