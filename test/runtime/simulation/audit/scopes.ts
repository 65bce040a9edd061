import assert from 'node:assert/strict';
import { checkReached, checkRules } from './admission.js';
import { labelOf } from './reading.js';
import { stop } from './undos.js';

/** The list of an `each`, or nothing if it cannot start with it. */
export function listOf(reading, id) {
  const { over, maxItems } = reading.declared(id);
  const list = typeof over === 'string' ? reading.value(id, over) : over;
  return list?.length <= maxItems && new Set(list.map((item) => item.id)).size === list.length ? list : undefined;
}

export function unlist(reading, scope) {
  for (const item of reading.items(scope).values()) item.position = undefined;
}

/** Gives the output of a scope that passes. */
export function checkItemsEnded(reading, scope) {
  assert(reading.node(scope).hasStarted && !reading.ending, 'the scope was not under way');
  for (const id of reading.upstream(scope)) {
    const { isRunning, isInDoubt } = reading.node(id);
    assert(!reading.owed.has(id) && !isRunning && !isInDoubt, `the scope did not wait for "${id}"`);
  }
  return reading.listed(scope).map(({ key, value: item, declined }) => {
    if (declined) return { key, item, status: 'declined', by: declined.by, note: declined.note };
    const members = reading.members(scope, key).map((id) => [labelOf(id), reading.node(id)]);
    assert(
      members.every(([, { status }]) => status),
      `the scope passed without item "${key}"`,
    );
    const outputs = members.flatMap(([label, { output }]) => (output === undefined ? [] : [[label, output]]));
    return { key, item, status: 'passed', outputs: Object.fromEntries(outputs) };
  });
}

/** Whether the no that waits at a gate is an ordinary end. */
export function isDecline(reading, id) {
  const { final, onExhausted } = reading.declared(id);
  const { refusal } = reading.node(id);
  if (!refusal) return false;
  return final === 'decline' || (onExhausted === 'decline' && !!refusal.target && reading.left(refusal) <= 0);
}

export function checkDecline(reading, id, { by, note }) {
  const { refusal } = reading.node(id);
  assert(isDecline(reading, id) && refusal.by === by && refusal.note === note, 'no such no declines');
}

function countChanges({ witness }, before, after) {
  const kept = after.filter((key) => before.includes(key));
  if (before.length > 0 && kept.length < after.length) witness.count('list grew');
  if (kept.length < before.length) witness.count('list shrank');
  if (kept.join() !== before.filter((key) => after.includes(key)).join()) witness.count('list reordered');
}

export const SCOPE_CHECKS = {
  'each-started'(reading, event) {
    const { id, seq } = event;
    const list = listOf(reading, id);
    assert(!reading.node(id).hasStarted, 'it ran again within its round');
    checkReached(reading, event);
    checkRules(reading, id);
    assert(list?.length > 0 && list.length === event.items, 'it started with a list that it may not');
    countChanges(
      reading,
      reading.listed(id).map(({ key }) => key),
      list.map((value) => value.id),
    );
    reading.begin(id, seq);
    unlist(reading, id);
    const items = reading.items(id);
    for (const [position, value] of list.entries()) {
      const known = items.get(value.id);
      const hasWork =
        known && !known.declined && reading.members(id, value.id).some((member) => reading.node(member).hasStarted);
      if (hasWork) assert.deepEqual(value, known.value, 'work was kept for an item that has changed');
      items.set(value.id, { ...known, key: value.id, value, position });
    }
  },

  'item-declined'(reading, event) {
    const { id, item } = event;
    const members = reading.members(reading.declared(id).scope, item);
    checkDecline(reading, id, event);
    assert(!reading.open.some((request) => members.includes(request.id)), 'a request outlived its item');
    reading.itemOf(id).declined = event;
    stop(reading, members, 'declined');
  },
};
