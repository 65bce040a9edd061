import assert from 'node:assert/strict';
import { brokenRules, checkFiles, checkReached, isStrong } from './admission.js';
import { barredAt } from './nodes.js';
import { idOf, personOf } from './reading.js';

/** Who may answer and by when, from the manifest rather than from what the event claims. */
function termsOf(reading, { kind, id, rules }) {
  const declared = reading.declared(id);
  if (kind === 'suspend') return declared.suspend;
  if (kind === 'hold') {
    const holds = reading.manifest.rules
      .filter((declared) => rules.some((rule) => rule.id === declared.id))
      .map((rule) => ({ ...rule, approvers: rule.approvers ?? rule.among }));
    return { holds, barred: holds.some((rule) => rule.excludeStarter) ? [reading.started.by] : [] };
  }
  if (declared.kind === 'check') return {};
  const { approvers, escalate, timeoutMs } = declared;
  return { approvers, escalate, timeoutMs, barred: barredAt(reading, id) };
}

function isListed(approvers, { by, groups }) {
  return !approvers || [personOf(by), ...groups.map((group) => `@${group}`)].some((name) => approvers.includes(name));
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
    };
    reading.requests.set(event.requestId, node.asked);
  },

  'request-answered'(reading, event) {
    const { request, age } = openRequest(reading, event);
    const { approvers, escalate, timeoutMs = Infinity, barred = [], holds } = request.terms;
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
    assert(!barred.includes(personOf(given.by)), 'someone barred answered');
    assert(
      isListed(request.hasEscalated ? [...approvers, ...escalate.to] : approvers, given),
      'someone who is no approver answered',
    );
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
    assert(
      isListed(request.hasEscalated ? [...approvers, ...escalate.to] : approvers, event),
      'the groups in the log would not have let them in',
    );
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
    const { approvers, escalate, barred = [], holds } = request.terms;
    const lists = holds?.map((rule) => rule.approvers) ?? [
      request.hasEscalated ? [...approvers, ...escalate.to] : approvers,
    ];
    const tries = reading.witness.answers.filter(
      (sent) => sent.requestId === requestId && personOf(sent.given.by) === personOf(by),
    );
    assert(
      tries.some(({ given }) => barred.includes(personOf(by)) || !lists.some((list) => isListed(list, given))),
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
