import assert from 'node:assert/strict';
import { personOf } from './reading.js';

// Who may answer a request, and in whose seat.

export function isListed(approvers, { by, groups }) {
  return !approvers || [personOf(by), ...groups.map((group) => `@${group}`)].some((name) => approvers.includes(name));
}

/** A list from data that is missing or empty is nobody. */
export function approversOf(reading, id, { approvers }) {
  if (!approvers?.from) return { approvers };
  const listed = reading.value(id, approvers.from) ?? [];
  return { approvers: [...new Set(listed.map(personOf))], within: approvers.within };
}

/** Those with a seat of their own. */
const namedAt = ({ terms: { approvers = [], escalate }, hasEscalated }) =>
  [...approvers, ...(hasEscalated ? escalate.to : [])].filter((name) => !name.startsWith('@'));

/** The seat in which a person may answer, if there is any. Whoever is let in by a group has one under their own name. */
export function seatOf({ terms, holders, hasEscalated }, person) {
  const { approvers, within, delegable, escalate, barred = [] } = terms;
  const name = personOf(person.by);
  if (barred.includes(name)) return undefined;
  const [handed] = [...holders].find(([, holder]) => holder === name) ?? [];
  if (handed && isListed(delegable ?? [], person)) return handed;
  const isAsked = isListed(approvers, person) && isListed(within, person);
  return !holders.has(name) && (isAsked || (hasEscalated && isListed(escalate.to, person))) ? name : undefined;
}

export const isRecall = (reading, { terms }, { by, approved }) =>
  terms.recall && approved === false && personOf(by) === reading.started.by;

export const seatsThatVoted = ({ answers }) => answers.map(({ by, onBehalfOf = by }) => personOf(onBehalfOf));

export function checkVote(reading, request, event, given) {
  const seat = seatOf(request, given);
  if (!seat && isRecall(reading, request, given)) return reading.witness.count('answer recalled');
  assert(!request.terms.barred?.includes(personOf(given.by)), 'someone barred answered');
  assert(seat, 'someone who is no approver answered');
  assert.equal(seatOf(request, event), seat, 'the groups in the log would not have let them in');
  assert.equal(personOf(event.onBehalfOf ?? event.by), seat, 'the log names another seat');
  if (event.onBehalfOf) reading.witness.count('answer of a delegate');
  if (!given.approved || request.kind === 'hold') return;
  assert(!request.answers.some(({ by }) => personOf(by) === personOf(given.by)), 'one person voted twice');
  assert(!seatsThatVoted(request).includes(seat), 'one seat voted twice');
}

export function checkDelegation(reading, request, event) {
  const { terms, holders, answers } = request;
  const [seat, to] = [event.from, event.to].map(personOf);
  const said = reading.witness.delegations.find(({ by }) => by === event.by);
  assert(said.requestId === event.requestId && personOf(said.to) === to, 'nobody said this');
  assert([seat, holders.get(seat)].includes(personOf(said.from)), 'another seat was handed on');
  assert(terms.delegable && namedAt(request).includes(seat), 'there was no such seat to hand on');
  assert(!terms.barred.includes(seat) && !terms.barred.includes(to), 'a seat came from or went to someone barred');
  assert(!seatsThatVoted(request).includes(seat), 'a seat that had voted was handed on');
  const isSeated = namedAt(request).some((other) => (holders.get(other) ?? other) === to);
  assert(!isSeated && !answers.some(({ by }) => personOf(by) === to), 'one person was given two seats');
  reading.witness.count(`seat ${seat === to ? 'taken back' : holders.has(seat) ? 'passed on' : 'handed over'}`);
  if (seat === to) holders.delete(seat);
  else holders.set(seat, to);
}
