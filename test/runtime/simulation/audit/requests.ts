import assert from 'node:assert/strict';
import { brokenRules, checkFiles, checkReached, isStrong } from './admission.js';
import { barredAt } from './nodes.js';
import { approversOf, checkDelegation, checkVote, isListed, seatOf } from './people.js';
import { idOf, personOf } from './reading.js';

/** Who may answer and by when, from the manifest rather than from what the event claims. */
function termsOf(reading, { kind, id, rules }) {
  const declared = reading.declared(id);
  if (kind === 'suspend') return { ...declared.suspend, ...approversOf(reading, id, declared.suspend) };
  if (kind === 'hold') {
    const holds = reading.manifest.rules
      .filter((declared) => rules.some((rule) => rule.id === declared.id))
      .map((rule) => ({ ...rule, approvers: rule.approvers ?? rule.among }));
    return { holds, barred: holds.some((rule) => rule.excludeStarter) ? [reading.started.by] : [] };
  }
  const asked = approversOf(reading, id, declared);
  if (declared.kind === 'check') return asked;
  const { escalate, timeoutMs, delegable, remindMs } = declared;
  const recall = kind === 'approval' && declared.recall;
  return { ...asked, escalate, timeoutMs, delegable, remindMs, recall, barred: barredAt(reading, id) };
}

function openRequest(reading, { requestId, at }) {
  const request = reading.requests.get(requestId);
  assert(!request.state, 'the request had closed');
  return { request, age: Date.parse(at) - Date.parse(request.at) };
}

export const REQUEST_CHECKS = {
  'request-opened'(reading, event) {
    const { seq, kind, id, about, rules } = event;
    const node = reading.node(id);
    if (kind === 'approval' || kind === 'hold') checkReached(reading, event);
    if (kind === 'approval') reading.begin(id, seq);
    if (kind === 'hold')
      assert(
        rules.every((held) => brokenRules(reading, id).some((rule) => rule.id === held.id)),
        'it was held for nothing',
      );
    if (kind === 'budget') assert(reading.left(node.refusal) <= 0, 'there was budget left');
    assert(!reading.ending, 'a run that was ending asked a question');
    if (kind !== 'suspend') assert.equal(about.includes('item'), !!reading.itemOf(id), 'its subject lacks its item');
    node.asked = {
      ...event,
      terms: termsOf(reading, event),
      subject: reading.values(id, about),
      answers: [],
      turnedAway: [],
      holders: new Map(),
      reminders: 0,
      prefill: event.prefillFrom && reading.value(id, reading.declared(id).prefill.size),
    };
    const { approvers, within } = node.asked.terms;
    if (within) assert(approvers.length > 0, 'a list that names nobody was read as anyone');
    if (within) reading.witness.count('approvers from data');
    reading.requests.set(event.requestId, node.asked);
  },

  'request-answered'(reading, event) {
    const { request, age } = openRequest(reading, event);
    const { timeoutMs = Infinity, holds } = request.terms;
    const sent = reading.witness.answers.find(
      ({ given }) => (given.note ?? given.value) === (event.note ?? event.value),
    );
    const { given, shown } = sent;
    assert(idOf(shown) === request.id && event.id === request.id, "an item got another's answer");
    for (const [source, value] of Object.entries(request.subject))
      assert.deepEqual(shown.subject[source], value, 'the person was shown another subject');
    assert(
      sent.requestId === event.requestId && given.approved === event.approved,
      'the answer was not given to this request',
    );
    assert(age < timeoutMs, 'an answer was taken after the deadline');
    checkVote(reading, request, event, given);
    assert(
      !holds || holds.some((rule) => isListed(rule.approvers, given)),
      'someone who is no approver answered a hold',
    );
    assert.equal(given.claim !== undefined, request.isClaimed === true, 'a claim was ignored');
    assert(!(given.form?.size < 0), 'an invalid form was taken');
    if (given.approved && request.kind !== 'budget') checkFiles(reading, request.subject, request.seq);
    assert(
      event.via === 'library' && event.groups.every((group) => given.groups.includes(group)),
      'the way in is not the one that was taken',
    );
    if (given.approved && request.prefillFrom) {
      assert.equal(shown.prefill.size, request.prefill, 'the form started from another value');
      assert.deepEqual(event.form, given.form ?? { size: request.prefill }, 'another form was taken');
      if (!given.form) reading.witness.count('answer prefilled');
    }
    request.answers.push(event);

    const node = reading.node(event.id);
    if (request.kind === 'suspend')
      Object.assign(node, { reply: event.value, replies: [...node.replies, event.value] });
    for (const id of event.rules ?? []) {
      assert(
        given.approved && isListed(holds.find((rule) => rule.id === id).approvers, given),
        `${id} was authorised by an outsider`,
      );
      const rule = holds.find((each) => each.id === id);
      const people = (rule.quorum ? request.answers : [event]).map(({ by }) => personOf(by));
      assert(isStrong(reading, rule, people), `${id} was authorised by a weaker yes than it asks for`);
      node.grants.set(id, event.by);
      node.binding = { subject: request.subject, seq: event.seq };
    }
  },

  'answer-barred'(reading, { requestId, by }) {
    const request = reading.requests.get(requestId);
    const { holds } = request.terms;
    const mayAnswer = (given) =>
      seatOf(request, given) && (holds?.some((rule) => isListed(rule.approvers, given)) ?? true);
    const tries = reading.witness.answers.filter(
      (sent) => sent.requestId === requestId && personOf(sent.given.by) === personOf(by),
    );
    assert(
      tries.some(({ given }) => !mayAnswer(given)),
      'someone who may answer, or never tried, was turned away',
    );
    assert(!request.turnedAway.includes(personOf(by)), 'someone was logged twice as turned away');
    request.turnedAway.push(personOf(by));
  },

  'request-escalated'(reading, event) {
    const { request, age } = openRequest(reading, event);
    assert(age >= request.terms.escalate.afterMs, 'it escalated early');
    request.hasEscalated = true;
  },

  'request-delegated': (reading, event) => checkDelegation(reading, openRequest(reading, event).request, event),

  'request-reminded'(reading, event) {
    const { request, age } = openRequest(reading, event);
    const due = Math.floor(age / request.terms.remindMs);
    assert(due > request.reminders, 'a reminder came early, or twice');
    request.reminders = due;
  },

  'request-claimed'(reading, event) {
    const { request } = openRequest(reading, event);
    assert(!request.isClaimed, 'it was claimed twice');
    request.isClaimed = true;
  },

  'request-released'(reading, event) {
    openRequest(reading, event).request.isClaimed = false;
  },

  'request-closed'(reading, event) {
    const { request, age } = openRequest(reading, event);
    if (event.state === 'expired') assert(age >= request.terms.timeoutMs, 'it expired early');
    request.state = event.state;
  },
};
