import assert from 'node:assert/strict';
import { idOf } from './reading.js';

/** A stored `once` has one value in its round, and a handler is given no other. */
export function checkOnces(log, isIrreversible, witness) {
  const stored = new Map();
  const nameOf = (id, round, isUndo, key) => `once("${key}") of ${isUndo ? 'the undo of ' : ''}${id} in round ${round}`;
  for (const event of log.filter(({ type }) => type === 'once-stored')) {
    const name = nameOf(idOf(event), event.round, event.undo, event.key);
    assert(!stored.has(name), `${name} was stored twice`);
    assert(!witness.void.includes(event.value.token), `${name} was stored for a handler that had been let go`);
    stored.set(name, event.value);
  }
  for (const { by, key, value, isLate } of witness.onces.filter(({ by }) => by.runId === log[0].runId)) {
    const name = nameOf(by.id, by.round, by.isUndo, key);
    assert(!isLate, `${name} settled for a handler that had been let go`);
    // An irreversible step that was given up on still gets what its own work returned.
    if (!isIrreversible(by.id)) assert.deepEqual(value, stored.get(name), `${name} was given another value`);
  }
}
