import assert from 'node:assert/strict';
import { idOf, keyOf } from './reading.js';

/** Holds the log against what handlers, listeners and callers saw. */
export function checkTestimony(reading, witness) {
  const { runId } = reading.started;
  const here = (items) => items.filter((item) => item.runId === runId);

  const keys = new Map();
  for (const call of here(witness.calls)) {
    const context = reading.contexts.get(keyOf(call));
    assert(context, `${keyOf(call)} of ${runId} ran twice, or without a start in the log`);
    reading.contexts.delete(keyOf(call));
    const seen = { outputs: context.outputs, ...call };
    assert.deepEqual(
      Object.fromEntries(Object.keys(context).map((part) => [part, seen[part]])),
      context,
      `${keyOf(call)} of ${runId} was given the wrong context`,
    );
    const round = `${call.isUndo ? 'undo ' : ''}${call.id} ${call.round}`;
    if (call.isUndo)
      assert.equal(
        call.runKey,
        keys.get(`${call.id} ${call.round}`) ?? call.runKey,
        'an undo got the key of another round',
      );
    assert.equal(keys.get(round) ?? call.idempotencyKey, call.idempotencyKey, 'a key changed within its round');
    keys.set(round, call.idempotencyKey);
  }
  assert.equal(new Set(keys.values()).size, keys.size, 'two rounds or items shared a key');

  if (witness.cancelled.has(runId))
    assert(
      reading.end.type === 'run-cancelled' || reading.ending?.status === 'cancelled',
      'an acknowledged cancel was lost',
    );

  for (const { value, id, outcome } of here(witness.messages).filter((sent) => sent.outcome === 'taken')) {
    assert(
      reading.messages.some((message) => message.value === value),
      `${value} was acknowledged and lost`,
    );
    if (id && witness.messages.filter((sent) => sent.id === id && sent.outcome === outcome).length > 1)
      witness.count('message repeated');
  }
}

/** What needs no reading of the log, and so holds of any run. */
export function checkCallers(log, isIrreversible, witness) {
  const [{ runId }] = log;
  const here = (items) => items.filter((item) => item.runId === runId);

  // From what handlers and people saw alone, whatever the log says.
  for (const id of new Set(
    here(witness.calls)
      .map((call) => call.id)
      .filter(isIrreversible),
  )) {
    const calls = here(witness.calls).filter((call) => call.id === id);
    const denials = here(witness.resolutions).filter((said) => idOf(said) === id && !said.done);
    const allowed = 1 + denials.length + calls.filter(({ hadNoEffect }) => hadNoEffect).length;
    assert(
      calls.length <= allowed,
      `irreversible "${id}" of ${runId} was called again, and nobody said that it had no effect`,
    );
  }

  for (const event of here(witness.announced))
    assert.deepEqual(event, { ...log[event.seq - 1], runId }, 'an event was announced and not stored');

  for (const { given, outcome, noteKept } of here(witness.answers)) {
    const token = given.note ?? given.value;
    const stored = (type) => log.filter((event) => event.type === type && (event.note ?? event.value) === token).length;
    const wasAlwaysRefused = witness.answers.every((other) => other.given !== given || other.outcome === 'refused');
    assert(stored('request-answered') + stored('late-no') <= 1, `${token} was taken twice`);
    if (outcome === 'taken') assert(stored('request-answered'), `${token} was acknowledged and lost`);
    if (wasAlwaysRefused) assert(!stored('request-answered'), `${token} was refused and taken`);
    if (noteKept) assert(stored('late-no'), `the note of ${token} was said to be kept, and lost`);
    witness.count(`answer ${outcome}`);
  }
}
