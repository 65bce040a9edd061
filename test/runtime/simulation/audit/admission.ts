import assert from 'node:assert/strict';
import { groupsOf } from '../workflows.js';

/** Nothing happens at a node until all upstream of it is done, and then only what its condition allows. */
export function checkReached(reading, { type, label, round }) {
  const { when, waiveWhen } = reading.declared(label);
  const node = reading.node(label);
  for (const earlier of reading.upstream(label))
    assert(reading.node(earlier).status, `it went past "${earlier}", which does not count`);
  assert(!node.status && !node.isRunning && !node.refusal && !node.hasFailed, 'it ran again within its round');
  assert(!reading.open.some((request) => request.label === label), 'it went on while its request was open');
  assert.equal(round, node.round, 'it is in the wrong round');
  const isLeftOut = when ? reading.holds(when) !== true : waiveWhen !== undefined && reading.holds(waiveWhen) === true;
  assert.equal(type === 'node-skipped' || type === 'approval-waived', isLeftOut, 'its condition was misread');
}

/** A start breaks a rule only where the mode allows it, and then it is logged with whoever authorised it. */
export function checkRules(reading, label) {
  const { grants, logged } = reading.node(label);
  for (const { id, mode } of brokenRules(reading, label)) {
    assert(mode === 'warn' || (mode === 'suspend' && grants.has(id)), `it started although it breaks ${id}`);
    assert(logged.has(id) && logged.get(id) === grants.get(id), `the violation of ${id} was not logged`);
  }
}

export function brokenRules(reading, label) {
  const node = reading.node(label);
  const passed = reading.upstream(label).filter((earlier) => reading.node(earlier).status === 'passed');
  const isKept = {
    requireHumanBefore: (rule) =>
      passed
        .filter((gate) => reading.declared(gate).kind === 'approval' && (rule.gates ?? [gate]).includes(gate))
        .some((gate) => isStrong(reading, rule, reading.node(gate).people)) ||
      (rule.mode === 'warn' && node.grants.size > 0 && !rule.quorum && !rule.among && !rule.excludeStarter),
    requireBefore: ({ earlier, every }) => earlier[every ? 'every' : 'some']((other) => passed.includes(other)),
    neverAfter: ({ earlier }) =>
      !earlier.some((other) => reading.node(other).firstStart < (node.carriesOn ? node.admitted : Infinity)),
    atMost: ({ rounds }) => node.rounds + (node.hasStarted ? 0 : 1) <= rounds,
  };
  return reading.manifest.rules.filter(
    (rule) =>
      rule.guards.includes(label) && !(rule.when && reading.holds(rule.when) === false) && !isKept[rule.kind](rule),
  );
}

/** Whether a yes from these people is what a rule asks for, going by the groups that they are really in. */
export function isStrong(reading, { quorum = 1, among, excludeStarter }, people) {
  const isAmong = (name) => [name, ...groupsOf(name).map((group) => `@${group}`)].some((key) => among.includes(key));
  return (
    new Set(people).size >= quorum &&
    (!among || people.every(isAmong)) &&
    !(excludeStarter && people.includes(reading.started.by))
  );
}

/** The files of a subject were found intact at some moment after an event. */
export function checkFiles(reading, subject, since) {
  for (const { file } of Object.values(subject)) {
    const wasIntact = !file || reading.witness.reads.some(({ path, seq }) => path === file.path && seq >= since);
    assert(wasIntact, `${file?.path} was not found intact`);
  }
}
