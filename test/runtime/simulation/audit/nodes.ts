import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import { brokenRules, checkConcurrency, checkFiles, checkReached, checkRules } from './admission.js';
import { approversOf, seatsThatVoted } from './people.js';
import { idOf, keyOf, labelOf, personOf } from './reading.js';
import { checkItemsEnded, listOf, unlist } from './scopes.js';
import { spare, voidRound } from './undos.js';
import { checkWaitEnded, termsOfWait } from './waits.js';

const EFFECTS_OF_A_NO = [
  'request-closed',
  'kickback',
  'request-opened',
  'item-declined',
  'run-ending',
  'run-declined',
  'run-failed',
];

function started(reading, event) {
  const { seq, type, id } = event;
  const node = reading.node(id);
  checkReached(reading, event);
  if (type === 'node-resumed') assert(node.reply, 'it resumed without a reply');
  else checkRules(reading, id);
  checkConcurrency(reading, id);
  const isCleaningUp = reading.ending && reading.ending.status !== 'passed';
  for (const other of isCleaningUp ? [] : [...reading.upstream(id), reading.declared(id).scope ?? id, id]) {
    const { binding } = reading.node(other);
    if (binding && !reading.itemOf(other)?.declined) checkFiles(reading, binding.subject, binding.seq);
  }
  if (reading.declared(id).irreversible)
    assert(node.startsAllowed-- > 0, 'an irreversible step started twice, and nobody said that it had no effect');
  assert(!node.retryAt, 'it did not wait for its back-off');
  assert(!node.hasSucceeded, 'it started again after it was known to have succeeded');
  if (type === 'node-started' && !node.carriesOn) node.admitted = seq;
  reading.begin(id, seq);
  Object.assign(node, {
    kind: reading.declared(id).kind,
    isRunning: true,
    carriesOn: false,
    attempt: event.attempt,
    startSeq: seq,
    resolution: undefined,
    hadNoEffect: false,
  });

  const key = keyOf({ ...event, resumed: node.reply });
  assert(!reading.contexts.has(key), 'an attempt started twice');
  node.context = {
    findings: node.notes.filter(({ isOpen, isUnheard }) => isOpen || isUnheard).map(({ finding }) => finding),
    history: node.notes.map(({ finding }) => finding),
    previous: node.previous,
    input: reading.input,
    replies: node.replies,
    item: reading.itemOf(id)?.value,
    ending: reading.ending?.status,
    outputs: reading.values(id, reading.visible(id).map(labelOf)),
  };
  reading.contexts.set(key, node.context);
}

/** An outcome belongs to the attempt that is running, or to an irreversible one that was given up on. */
function stopped(reading, { id, round }) {
  const node = reading.node(id);
  assert(
    node.isRunning || (reading.declared(id).irreversible && node.hasStarted && !node.status),
    'it was not running',
  );
  assert.equal(round, node.round, 'the outcome is of another round');
  return Object.assign(node, { isRunning: false });
}

function checkReturned(reading, { id, round }, fits) {
  const { attempt } = reading.node(id);
  const isIt = (call) =>
    call.runId === reading.started.runId &&
    call.id === id &&
    !call.isUndo &&
    call.round === round &&
    call.attempt === attempt;
  assert(
    reading.witness.calls.some((call) => isIt(call) && call.hasReturned && fits(call.returned)),
    'the attempt that counts did not return this',
  );
}

function checkYes(reading, event) {
  const { id, requestId, kept } = event;
  const node = reading.node(id);
  const { quorum = 1, keepIfUnchanged, about } = reading.declared(id);
  const request = reading.requests.get(requestId);
  assert.equal(request.id, id, "it passed on another item's yes");
  const people = request.answers.map(({ by }) => personOf(by));
  assert(
    request.kind === 'approval' && request.state === 'answered' && request.answers.every(({ approved }) => approved),
    'it passed without a yes',
  );
  const { approvers, within } = approversOf(reading, id, reading.declared(id));
  const seats = seatsThatVoted(request);
  const isMet = quorum === 'all' ? approvers.every((name) => seats.includes(name)) : new Set(people).size >= quorum;
  assert(isMet, 'it passed short of its quorum');
  if (quorum === 'all') reading.witness.count('quorum of all');
  assert.deepEqual(
    [request.terms.approvers?.toSorted(), request.terms.within, request.terms.delegable],
    [approvers?.toSorted(), within, reading.declared(id).delegable],
    'it passed on the yes of other approvers',
  );
  const voters = [...people, ...seats];
  if (kept) {
    checkReached(reading, event);
    assert(keepIfUnchanged && request === node.latestYes, 'a yes was kept that may not be');
    assert.deepEqual(request.subject, reading.values(id, ['item', ...about]), 'a yes was kept for another subject');
    reading.begin(id, event.seq);
  } else assert.equal(request, node.asked, 'it passed on the yes of another round');
  assert(!barredAt(reading, id).some((name) => voters.includes(name)), 'it passed on the yes of someone barred');
  Object.assign(node, { latestYes: request, people, voters, binding: { subject: request.subject, seq: event.seq } });
}

export function barredAt(reading, id) {
  const { excludeStarter, distinctFrom = [] } = reading.declared(id);
  const earlier = reading
    .visible(id)
    .filter((gate) => distinctFrom.includes(labelOf(gate)))
    .map((gate) => reading.node(gate))
    .filter(({ status }) => status === 'passed');
  return [...(excludeStarter ? [reading.started.by] : []), ...earlier.flatMap(({ voters }) => voters)];
}

function leftOut(reading, event) {
  const isScope = reading.declared(event.id).kind === 'each';
  checkReached(reading, event, { isEmpty: isScope && listOf(reading, event.id)?.length === 0 });
  if (isScope) unlist(reading, event.id);
  Object.assign(reading.node(event.id), { status: 'skipped', doneAt: event.seq });
  reading.decided(event.id);
}

function addNote(reading, event) {
  const { type, seq, id, label, by, note, round } = event;
  for (const step of reading.recipients(event)) {
    const item = reading.itemOf(step)?.key;
    const finding = { from: label, by, note, round, ...(item && { item }) };
    reading.node(step).notes.push({ finding, gate: id, seq, isOpen: true, isUnheard: type === 'late-no' });
  }
}

/** A no goes where it was sent, or else to the first target that has passed, and to all the items that it may. */
function checkRoute(reading, { id, target, items }, chosen) {
  const passed = (label) =>
    reading
      .instances(label, id)
      .filter((step) => reading.node(step).status === 'passed' && !reading.itemOf(step)?.declined);
  const usable = reading.declared(id).targets.filter((label) => passed(label).length > 0);
  assert(target === (chosen?.target ?? usable[0]) && (!target || usable.includes(target)), 'the no went astray');
  const picks = target && reading.declared(target).scope && !reading.itemOf(id);
  const keys = picks ? passed(target).map((step) => reading.itemOf(step).key) : undefined;
  assert.deepEqual(
    items?.toSorted(),
    (chosen?.items ?? keys)?.toSorted(),
    'the no went to other items than were picked',
  );
  assert(!items || items.every((key) => keys.includes(key)), 'the no picked an item that it may not');
}

/** Whether a node that has no handler running had cause to fail. */
function mayFail(reading, { id, code, at }) {
  const { asked, wait } = reading.node(id);
  const causes = {
    'artifact-changed': () => true,
    'timed-out': () => asked?.state === 'expired' || wait?.expiresAt <= at,
    'list-invalid': () => !listOf(reading, id),
    'wait-invalid': () => !termsOfWait(reading, id),
    'rule-violated': () => reading.declared(id).on && brokenRules(reading, id).some(({ mode }) => mode !== 'warn'),
  };
  return causes[code]?.();
}

export const NODE_CHECKS = {
  'node-started': started,
  'node-resumed': started,
  'node-skipped': leftOut,
  'approval-waived': leftOut,
  'node-suspended': (reading, event) => Object.assign(stopped(reading, event), { reply: undefined }),
  'node-interrupted': (reading, event) => Object.assign(stopped(reading, event), { carriesOn: true }),
  'once-stored'(reading, { id, seq, round, undo }) {
    const node = undo ? reading.owed.get(id) : reading.node(id);
    assert(node.isRunning && node.round === round, 'a handler that does not count stored a result');
    if (node.firstOnce?.round !== round) node.firstOnce = { round, seq };
  },
  'result-dropped': (reading, { execution }) => reading.draining.delete(execution),

  'backoff-ended'(reading, { id, at, undo }) {
    const node = undo ? reading.owed.get(id) : reading.node(id);
    assert(node.retryAt <= at, 'its back-off ended early');
    node.retryAt = undefined;
  },

  'node-resolved'(reading, { id, by, done }) {
    const node = reading.node(id);
    const said = reading.witness.resolutions.find((resolution) => resolution.by === by);
    assert(said.runId === reading.started.runId && idOf(said) === id && said.done === done, 'nobody said this');
    assert(node.hasFailed && reading.declared(id).irreversible, 'it was not in doubt');
    Object.assign(node, { hasFailed: false, isInDoubt: false, resolution: said, startsAllowed: done ? 0 : 1 });
    if (!reading.isOver) reading.end = undefined;
  },

  'late-success'(reading, { id, execution }) {
    const node = reading.node(id);
    assert(node.startSeq > execution, 'it had not started again');
    Object.assign(node, { hasSucceeded: true, hasSucceededLate: true, isInDoubt: node.hasFailed });
  },

  'node-passed'(reading, event) {
    const { id, seq } = event;
    let { output } = event;
    const { kind, irreversible } = reading.declared(id);
    const { resolution, notes, startSeq, firstOnce } = reading.node(id);
    // A later attempt is given the stored result of a `once`, which knew nothing of a note that came after it.
    const beganSeq = firstOnce?.round === event.round ? Math.min(firstOnce.seq, startSeq) : startSeq;
    for (const note of notes) if (note.seq < beganSeq) note.isUnheard = false;
    assert(!reading.end || irreversible, 'the run had ended');
    if (kind === 'approval') checkYes(reading, event);
    else if (kind === 'each') output = checkItemsEnded(reading, id);
    else if (kind === 'wait') checkWaitEnded(reading, event);
    else if (resolution?.done)
      assert.deepEqual(output, resolution.output, 'it passed with another output than was given');
    else {
      stopped(reading, event);
      checkReturned(reading, event, (returned) =>
        kind === 'check' ? returned.approved : isDeepStrictEqual(returned, output),
      );
    }
    Object.assign(reading.node(id), {
      status: 'passed',
      output,
      previous: output,
      hasFailed: false,
      isInDoubt: false,
      doneAt: seq,
    });
    if (irreversible) spare(reading, id);
    reading.decided(id);
  },

  'node-failed'(reading, event) {
    const node = reading.node(event.id);
    const hasHandler = node.isRunning || !mayFail(reading, event);
    if (hasHandler) stopped(reading, event);
    const isIt = (call) =>
      call.runId === reading.started.runId && call.id === event.id && call.attempt === node.attempt;
    assert(
      !event.noEffect || !hasHandler || reading.witness.calls.some((call) => isIt(call) && call.hadNoEffect),
      'its handler did not say so',
    );
    if (reading.declared(event.id).irreversible && event.code === 'output-invalid') node.hasSucceeded = true;
    Object.assign(node, {
      hasFailed: !event.retryAt,
      retryAt: event.retryAt,
      carriesOn: false,
      hadNoEffect: event.noEffect,
      isInDoubt: reading.declared(event.id).irreversible && ((hasHandler && !event.noEffect) || node.hasSucceeded),
      wait: undefined,
    });
  },

  'gate-refused'(reading, event, next) {
    const { id, note } = event;
    const { kind, onTimeout } = reading.declared(id);
    const node = reading.node(id);
    if (kind === 'check') {
      stopped(reading, event);
      checkReturned(reading, event, (returned) => returned.note === note);
    } else
      assert(
        node.asked.answers.at(-1)?.approved === false || (node.asked.state === 'expired' && onTimeout === 'refuse'),
        'nobody said no',
      );
    const said = [
      ...reading.witness.calls.map(({ returned }) => returned),
      ...reading.witness.answers.map(({ given }) => given),
    ];
    checkRoute(
      reading,
      event,
      said.find((no) => no?.note === note),
    );
    assert(EFFECTS_OF_A_NO.includes(next?.type), 'the no had no effect');
    reading.decided(id);
    addNote(reading, event);
    Object.assign(node, { refusal: event, latestYes: undefined });
  },

  'late-no'(reading, event, next) {
    const paused = reading.open.filter(({ id, kind }) => kind === 'suspend' && reading.recipients(event).includes(id));
    assert(
      paused.length === 0 || paused.some(({ requestId }) => next?.requestId === requestId),
      'its suspended target was not called again',
    );
    addNote(reading, event);
  },

  kickback(reading, event) {
    const { id, seq, target, items, voided, paidBy } = event;
    const recipients = reading.recipients(event);
    const { refusal, asked } = reading.node(id);
    assert.deepEqual([refusal?.target, refusal?.items], [target, items], 'there was no such no');
    if (paidBy) assert(asked.kind === 'budget' && asked.answers[0]?.approved, 'nobody paid');
    else {
      assert(reading.left(event) > 0, 'a budget was overspent');
      reading.kickbacks.push({ gate: id, recipients });
    }
    const reached = new Set(recipients.flatMap((step) => [step, ...reading.downstream(step)]));
    for (const other of reached) {
      // A no inside a scope voids its item alone.
      if (reading.itemOf(id) && reading.itemOf(other) !== reading.itemOf(id)) continue;
      if (reading.node(other).hasStarted || voided.includes(labelOf(other))) reading.node(other).voidedAt = seq;
      voidRound(reading, other, 'kickback');
    }
  },

  'rule-violated'(reading, { id, rule, authorisedBy }) {
    assert(
      brokenRules(reading, id).some((broken) => broken.id === rule),
      'the rule was not broken',
    );
    reading.node(id).logged.set(rule, authorisedBy);
  },
};
