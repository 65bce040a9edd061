import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import { brokenRules, checkFiles, checkReached, checkRules } from './admission.js';
import { keyOf, personOf } from './reading.js';

function started(reading, event) {
  const { seq, type, label } = event;
  const node = reading.node(label);
  checkReached(reading, event);
  if (type === 'node-resumed') assert(node.reply, 'it resumed without a reply');
  else checkRules(reading, label);
  for (const other of [...reading.upstream(label), label]) {
    const { binding } = reading.node(other);
    if (binding) checkFiles(reading, binding.subject, binding.seq);
  }
  if (reading.declared(label).irreversible)
    assert(node.startsAllowed-- > 0, 'an irreversible step started twice, and nobody said that it had no effect');
  assert(!node.retryAt, 'it did not wait for its back-off');
  assert(!node.hasSucceeded, 'it started again after it was known to have succeeded');
  if (type === 'node-started' && !node.carriesOn) node.admitted = seq;
  reading.begin(label, seq);
  Object.assign(node, {
    isRunning: true,
    carriesOn: false,
    attempt: event.attempt,
    startSeq: seq,
    resolution: undefined,
    hadNoEffect: false,
  });

  const key = keyOf({ ...event, resumed: node.reply });
  assert(!reading.contexts.has(key), 'an attempt started twice');
  reading.contexts.set(key, {
    findings: node.notes.filter(({ isOpen, isUnheard }) => isOpen || isUnheard).map(({ finding }) => finding),
    history: node.notes.map(({ finding }) => finding),
    previous: node.previous,
    input: reading.input,
    replies: node.replies,
    outputs: reading.outputs(reading.upstream(label)),
  });
}

/** An outcome belongs to the attempt that is running, or to an irreversible one that was given up on. */
function stopped(reading, { label, round }) {
  const node = reading.node(label);
  assert(
    node.isRunning || (reading.declared(label).irreversible && node.hasStarted && !node.status),
    'it was not running',
  );
  assert.equal(round, node.round, 'the outcome is of another round');
  return Object.assign(node, { isRunning: false });
}

function checkReturned(reading, { label, round }, fits) {
  const { attempt } = reading.node(label);
  const isIt = (call) =>
    call.runId === reading.started.runId && call.label === label && call.round === round && call.attempt === attempt;
  assert(
    reading.witness.calls.some((call) => isIt(call) && call.hasReturned && fits(call.returned)),
    'the attempt that counts did not return this',
  );
}

function checkYes(reading, event) {
  const { label, requestId, kept } = event;
  const node = reading.node(label);
  const { quorum = 1, keepIfUnchanged, about } = reading.declared(label);
  const request = reading.requests.get(requestId);
  const people = request.answers.map(({ by }) => personOf(by));
  assert(
    request.kind === 'approval' && request.state === 'answered' && request.answers.every(({ approved }) => approved),
    'it passed without a yes',
  );
  assert(new Set(people).size >= quorum, 'it passed short of its quorum');
  if (kept) {
    checkReached(reading, event);
    assert(keepIfUnchanged && request === node.latestYes, 'a yes was kept that may not be');
    assert.deepEqual(request.subject, reading.outputs(about), 'a yes was kept for another subject');
    reading.begin(label, event.seq);
  } else assert.equal(request, node.asked, 'it passed on the yes of another round');
  assert(!barredAt(reading, label).some((name) => people.includes(name)), 'it passed on the yes of someone barred');
  Object.assign(node, { latestYes: request, people, binding: { subject: request.subject, seq: event.seq } });
}

export function barredAt(reading, label) {
  const { excludeStarter, distinctFrom = [] } = reading.declared(label);
  const earlier = distinctFrom.map((gate) => reading.node(gate)).filter(({ status }) => status === 'passed');
  return [...(excludeStarter ? [reading.started.by] : []), ...earlier.flatMap(({ people }) => people)];
}

function leftOut(reading, event) {
  checkReached(reading, event);
  reading.node(event.label).status = 'skipped';
  reading.decided(event.label);
}

function addNote(reading, { type, seq, label, by, note, round, target }) {
  const finding = { from: label, by, note, round };
  if (target) reading.node(target).notes.push({ finding, seq, isOpen: true, isUnheard: type === 'late-no' });
}

export const NODE_CHECKS = {
  'node-started': started,
  'node-resumed': started,
  'node-skipped': leftOut,
  'approval-waived': leftOut,
  'node-suspended': (reading, event) => Object.assign(stopped(reading, event), { reply: undefined }),
  'node-interrupted': (reading, event) => Object.assign(stopped(reading, event), { carriesOn: true }),
  'result-dropped': () => {},

  'backoff-ended'(reading, { label, at }) {
    const node = reading.node(label);
    assert(node.retryAt <= at, 'its back-off ended early');
    node.retryAt = undefined;
  },

  'node-resolved'(reading, { label, by, done }) {
    const node = reading.node(label);
    const said = reading.witness.resolutions.find((resolution) => resolution.by === by);
    assert(said.runId === reading.started.runId && said.label === label && said.done === done, 'nobody said this');
    assert(node.hasFailed && reading.declared(label).irreversible, 'it was not in doubt');
    Object.assign(node, { hasFailed: false, resolution: said, startsAllowed: done ? 0 : 1 });
    if (reading.end?.type === 'run-failed' && !reading.end.failure) reading.end = undefined;
  },

  'late-success'(reading, { label, execution }) {
    const node = reading.node(label);
    assert(node.startSeq > execution, 'it had not started again');
    node.hasSucceeded = true;
  },

  'node-passed'(reading, event) {
    const { label, output } = event;
    const { kind, irreversible } = reading.declared(label);
    const { resolution, notes, startSeq } = reading.node(label);
    for (const note of notes) if (note.seq < startSeq) note.isUnheard = false;
    assert(!reading.end || irreversible, 'the run had ended');
    if (kind === 'approval') checkYes(reading, event);
    else if (resolution?.done)
      assert.deepEqual(output, resolution.output, 'it passed with another output than was given');
    else {
      stopped(reading, event);
      checkReturned(reading, event, (returned) =>
        kind === 'check' ? returned.approved : isDeepStrictEqual(returned, output),
      );
    }
    Object.assign(reading.node(label), { status: 'passed', output, previous: output, hasFailed: false });
    reading.decided(label);
  },

  'node-failed'(reading, event) {
    const node = reading.node(event.label);
    const hasNoHandler = event.code === 'artifact-changed' || node.asked?.state === 'expired';
    if (node.isRunning || !hasNoHandler) stopped(reading, event);
    const isIt = (call) =>
      call.runId === reading.started.runId && call.label === event.label && call.attempt === node.attempt;
    assert(
      !event.noEffect || reading.witness.calls.some((call) => isIt(call) && call.hadNoEffect),
      'its handler did not say so',
    );
    if (reading.declared(event.label).irreversible && event.code === 'output-invalid') node.hasSucceeded = true;
    Object.assign(node, {
      hasFailed: !event.retryAt,
      retryAt: event.retryAt,
      carriesOn: false,
      hadNoEffect: event.noEffect,
    });
  },

  'gate-refused'(reading, event, next) {
    const { label, target, note } = event;
    const { kind, targets, onTimeout } = reading.declared(label);
    const node = reading.node(label);
    if (kind === 'check') {
      stopped(reading, event);
      checkReturned(reading, event, (returned) => returned.note === note);
    } else
      assert(
        node.asked.answers.at(-1)?.approved === false || (node.asked.state === 'expired' && onTimeout === 'refuse'),
        'nobody said no',
      );
    const usable = targets.filter((other) => reading.node(other).status === 'passed');
    assert(target ? usable.includes(target) : usable.length === 0, 'the no went astray');
    assert(['request-closed', 'kickback', 'request-opened', 'run-failed'].includes(next?.type), 'the no had no effect');
    reading.decided(label);
    addNote(reading, event);
    Object.assign(node, { refusal: event, latestYes: undefined });
  },

  'late-no'(reading, event, next) {
    const { asked } = event.target ? reading.node(event.target) : {};
    const isPaused = asked?.kind === 'suspend' && !asked.state;
    assert(!isPaused || next.requestId === asked.requestId, 'its suspended target was not called again');
    addNote(reading, event);
  },

  kickback(reading, event) {
    const { label, target, paidBy } = event;
    const { refusal, asked } = reading.node(label);
    assert.equal(refusal?.target, target, 'there was no such no');
    if (paidBy) assert(asked.kind === 'budget' && asked.answers[0]?.approved, 'nobody paid');
    else {
      assert(reading.left(label, target) > 0, 'a budget was overspent');
      reading.kickbacks.push(event);
    }
    for (const other of [target, ...reading.downstream(target)]) checkVoiding(reading, other);
  },

  'rule-violated'(reading, { label, rule, authorisedBy }) {
    assert(
      brokenRules(reading, label).some(({ id }) => id === rule),
      'the rule was not broken',
    );
    reading.node(label).logged.set(rule, authorisedBy);
  },
};

export function checkVoiding(reading, label) {
  assert(
    !(reading.declared(label).irreversible && reading.node(label).hasStarted),
    `irreversible "${label}" was voided`,
  );
  assert(!reading.open.some((request) => request.label === label), `the request of "${label}" outlived its round`);
  reading.void(label);
}
