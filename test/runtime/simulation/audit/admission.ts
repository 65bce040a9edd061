import assert from 'node:assert/strict';
import { groupsOf } from '../nodes.js';
import { idOf, labelOf } from './reading.js';

/** Nothing happens at a node until all upstream of it is done, and then only what its condition allows. */
export function checkReached(reading, { type, id, round }, { isEmpty = false } = {}) {
  const { when, waiveWhen, on } = reading.declared(id);
  const node = reading.node(id);
  assert(!reading.isQueued, 'it did not wait for its turn');
  if (on) checkFinallyTurn(reading, id);
  else checkWorkTurn(reading, id);
  assert(
    !node.status && !node.isRunning && !node.refusal && !node.hasFailed && !node.wait,
    'it ran again within its round',
  );
  assert(!reading.open.some((request) => request.id === id), 'it went on while its request was open');
  assert.equal(round, node.round, 'it is in the wrong round');
  const isLeftOut = when
    ? reading.holds(id, when) !== true
    : waiveWhen !== undefined && reading.holds(id, waiveWhen) === true;
  assert.equal(
    type === 'node-skipped' || type === 'approval-waived',
    isLeftOut || isEmpty,
    'its condition was misread',
  );
}

function checkWorkTurn(reading, id) {
  const { scope } = reading.declared(id);
  assert(!reading.ending, 'work went on in a run that was ending');
  for (const earlier of reading.visible(id))
    assert(reading.node(earlier).status, `it went past "${earlier}", which does not count`);
  if (scope) {
    const { position, declined } = reading.itemOf(id) ?? {};
    assert(reading.node(scope).hasStarted && position !== undefined, 'its item is not in the list');
    assert(!declined, 'its item was declined');
  }
  for (const other of [...reading.upstream(id), id, ...reading.downstream(id)])
    assert(!reading.owed.has(other), `it did not wait for the undo of "${other}"`);
  for (const other of reading.draining.values())
    assert(other !== id && !reading.downstream(id).includes(other), `it did not wait for "${other}" to stop`);
}

function checkFinallyTurn(reading, id) {
  const steps = finallySteps(reading, reading.ending?.status);
  assert.equal(
    steps.find((step) => !reading.node(step).status),
    id,
    'it is not the turn of this finally step',
  );
  assert(reading.owed.size === 0 && reading.draining.size === 0, 'a finally step did not wait for the undos');
  // A late success may put a step back in doubt once the finally steps have begun.
  const isOpen = ({ isRunning, isInDoubt, hasSucceededLate }) => isRunning || (isInDoubt && !hasSucceededLate);
  assert(
    !reading.ids.some((other) => isOpen(reading.node(other))),
    'a finally step did not wait for a step that may take effect',
  );
}

export function finallySteps(reading, status) {
  return reading.isQueued
    ? []
    : reading.manifest.nodes.filter(({ on }) => on?.includes(status)).map(({ label }) => label);
}

/** A start breaks a rule only where the mode allows it, and then it is logged with whoever authorised it. */
export function checkRules(reading, id) {
  const { grants, logged } = reading.node(id);
  for (const { id: rule, mode } of brokenRules(reading, id)) {
    assert(mode === 'warn' || (mode === 'suspend' && grants.has(rule)), `it started although it breaks ${rule}`);
    assert(logged.has(rule) && logged.get(rule) === grants.get(rule), `the violation of ${rule} was not logged`);
  }
}

export function brokenRules(reading, id) {
  const node = reading.node(id);
  const passed = reading.visible(id).filter((earlier) => reading.node(earlier).status === 'passed');
  const hasPassed = (label) => passed.map(labelOf).includes(label);
  const hasPassedInEveryItem = (label) => {
    const { scope } = reading.declared(label);
    const isPassed = ({ key, declined }) => !declined && reading.node(idOf({ label, item: key })).status === 'passed';
    return hasPassed(scope) && reading.listed(scope).every(isPassed);
  };
  const isKept = {
    requireHumanBefore: (rule) =>
      passed
        .filter((gate) => reading.declared(gate).kind === 'approval' && (rule.gates?.includes(labelOf(gate)) ?? true))
        .some((gate) => isStrong(reading, rule, reading.node(gate).people, reading.node(gate).voters)) ||
      (rule.mode === 'warn' && node.grants.size > 0 && !rule.quorum && !rule.among && !rule.excludeStarter),
    requireBefore: ({ earlier, every }) =>
      every
        ? earlier.length > 0 && earlier.every((label) => hasPassed(label) || hasPassedInEveryItem(label))
        : earlier.some(hasPassed),
    neverAfter: ({ earlier }) =>
      !earlier.some((other) => reading.starts.get(other)?.first < (node.carriesOn ? node.admitted : Infinity)),
    atMost: ({ rounds }) => (reading.starts.get(labelOf(id))?.rounds ?? 0) + (node.hasStarted ? 0 : 1) <= rounds,
  };
  return reading.manifest.rules.filter(
    (rule) =>
      rule.guards.includes(labelOf(id)) &&
      !(rule.when && reading.holds(id, rule.when) === false) &&
      !isKept[rule.kind](rule),
  );
}

/** Whether a yes from these people is what a rule asks for, going by the groups that they are really in. */
export function isStrong(reading, { quorum = 1, among, excludeStarter }, people, voters = people) {
  const isAmong = (name) => [name, ...groupsOf(name).map((group) => `@${group}`)].some((key) => among.includes(key));
  return (
    new Set(people).size >= quorum &&
    (!among || people.every(isAmong)) &&
    !(excludeStarter && voters.includes(reading.started.by))
  );
}

/** The files of a subject were found intact at some moment after an event. */
export function checkFiles(reading, subject, since) {
  for (const file of filesIn(subject)) {
    const wasIntact = reading.witness.reads.some(({ path, seq }) => path === file.path && seq >= since);
    assert(wasIntact, `${file.path} was not found intact`);
  }
}

function filesIn(value) {
  if (typeof value !== 'object' || value === null) return [];
  return value.sha256 ? [value] : Object.values(value).flatMap(filesIn);
}

export function checkConcurrency(reading, id) {
  const { scope } = reading.declared(id);
  const { concurrency } = scope ? reading.declared(scope) : {};
  if (!concurrency) return;
  const running = [
    ...reading.ids.filter((other) => reading.node(other).isRunning || reading.owed.get(other)?.isRunning),
    ...reading.draining.values(),
  ];
  const count = running.filter((other) => reading.declared(other)?.scope === scope).length;
  assert(count < concurrency, 'more handlers ran in a scope than its concurrency allows');
}
