import assert from 'node:assert/strict';
import { checkReached, checkRules } from './admission.js';
import { labelOf } from './reading.js';

/** What a wait waits for, or nothing if the value that it needs is missing or no time. */
export function termsOfWait(reading, id) {
  const { until, key } = reading.declared(id);
  if (until) return Date.parse(reading.value(id, until)) ? { until: reading.value(id, until) } : undefined;
  if (key) return reading.value(id, key) === undefined ? undefined : { key: String(reading.value(id, key)) };
  return {};
}

/** A message is for an earlier round if the wait, the source of its key, or its whole scope was voided after it came. */
function isStale(reading, id, { seq }) {
  const { key, scope } = reading.declared(id);
  const source = reading.visible(id).find((other) => labelOf(other) === key?.split('.')[0]);
  return [id, source, scope].some((other) => other && reading.node(other).voidedAt > seq);
}

function messagesFor(reading, id) {
  const { wait } = reading.node(id);
  return reading.messages.filter(({ label, key }) => wait && !wait.until && label === labelOf(id) && key === wait.key);
}

const nextMessage = (reading, id) =>
  messagesFor(reading, id).find((message) => !message.isUsed && !isStale(reading, id, message));

export function checkWaitEnded(reading, { id, at, output, message: seq }) {
  const node = reading.node(id);
  assert(node.wait, 'it was not waiting');
  if (node.wait.until) assert(node.wait.until <= at && seq === undefined, 'the wait ended early');
  else {
    const message = messagesFor(reading, id).find((other) => other.seq === seq);
    assert(message?.value === output && output, 'it passed without a message with its key');
    assert(!message.isUsed, 'a message was used twice');
    assert(!isStale(reading, id, message), 'a message was used by a later round');
    assert.equal(message, nextMessage(reading, id), 'a message overtook another');
    assert(!(node.wait.expiresAt <= at), 'a message was taken after the deadline');
    message.isUsed = true;
    reading.witness.count(seq < node.wait.seq ? 'message early' : 'message in time');
  }
  node.wait = undefined;
}

export const WAIT_CHECKS = {
  'wait-started'(reading, event, next) {
    const { id, seq, at, until, key, expiresAt } = event;
    const { forMs, timeoutMs } = reading.declared(id);
    checkReached(reading, event);
    checkRules(reading, id);
    if (forMs) {
      // The clock may have jumped, so the time at which it became ready is only known to be that of some event.
      const since = Math.max(
        reading.node(id).voidedAt,
        ...reading.visible(id).map((other) => reading.node(other).doneAt),
        1,
      );
      const readyAt = new Date(Date.parse(until) - forMs).toISOString();
      assert(reading.times.slice(since - 1, seq).includes(readyAt), 'the wait did not count from when it became ready');
    } else
      assert.deepEqual(
        { until, key },
        { until: undefined, key: undefined, ...termsOfWait(reading, id) },
        'it waits for something else',
      );
    assert.equal(expiresAt && Date.parse(expiresAt) - Date.parse(at), timeoutMs, 'its deadline is wrong');
    reading.begin(id, seq);
    reading.node(id).wait = event;
    reading.witness.count(`wait ${forMs ? 'for' : until ? 'until' : 'message'}`);
    if (messagesFor(reading, id).some((message) => !message.isUsed && isStale(reading, id, message)))
      reading.witness.count('message stale');
    if (nextMessage(reading, id))
      assert.equal(next?.message, nextMessage(reading, id).seq, 'an early message was lost');
  },

  'message-received'(reading, event, next) {
    const { label, value, key, messageId } = event;
    const sends = reading.witness.messages.filter((sent) => sent.value === value);
    const isIt = (sent) =>
      sent.runId === reading.started.runId && sent.label === label && sent.key === key && sent.id === messageId;
    assert(sends.length > 0 && sends.every(isIt), 'nobody sent this');
    assert(!reading.ending && !reading.isOver, 'a run that had ended took a message');
    const stored = reading.messages.filter((other) => other.value === value).length;
    const allowed = sends.filter(({ outcome }) => outcome !== 'refused').length;
    assert(
      stored < (messageId ? Math.min(1, allowed) : allowed),
      'a message was taken more often than it was sent, or refused and taken',
    );
    reading.messages.push({ ...event });
    if (reading.instances(label).some((id) => nextMessage(reading, id)))
      assert.equal(next?.message, event.seq, 'a message did not pass its wait');
  },
};
