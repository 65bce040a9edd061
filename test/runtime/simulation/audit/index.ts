// Reads each log against its manifest, and against what handlers and callers saw. Among the checks:
//
// - No acknowledged answer is lost, no refused one is taken, and no budget is overspent.
// - Nothing starts past a gate without a yes from this round, in time, from enough people who may give it.
// - No irreversible handler is called again unless a person, or the handler, said that the first call took no effect.
// - Each handler gets the outputs, findings and key of its own round and item. A changed list moves no yes, budget or
//   idempotency key to another item.
// - A message is used once, and never by a later round.
// - Each round that is owed an undo gets it once, after those downstream of it. Nothing upstream of an irreversible step
//   that has passed is undone.
// - Two runs never hold one `exclusive` key, and they take it in order.
// - Nobody outside `within` or `delegable` counts, unless an escalation added them. One person fills one seat, one seat
//   votes once, and no list is read as "anyone".
// - No guarded step of a call starts without a yes on exactly its arguments. `maxCalls` holds, and a kickback repeats no
//   payment unasked.
// - A stored `once` has one value in its round, and nothing counts that a handler does after it was let go.
//
// In a run with tools it follows calls, `once` and answers, but not budgets, waits or undos.

import assert from 'node:assert/strict';
import { auditCalls } from './calls.js';
import { NODE_CHECKS } from './nodes.js';
import { checkOnces } from './onces.js';
import { idOf, labelOf, Reading } from './reading.js';
import { REQUEST_CHECKS } from './requests.js';
import { RUN_CHECKS } from './runs.js';
import { SCOPE_CHECKS } from './scopes.js';
import { checkCallers, checkTestimony } from './testimony.js';
import { UNDO_CHECKS } from './undos.js';
import { WAIT_CHECKS } from './waits.js';

const CHECKS = { ...RUN_CHECKS, ...NODE_CHECKS, ...REQUEST_CHECKS, ...SCOPE_CHECKS, ...WAIT_CHECKS, ...UNDO_CHECKS };
/** What may follow the end of a run: news of an irreversible step, a late note, someone turned away, or a second chance. */
const AFTER_THE_END = [
  'node-passed',
  'node-failed',
  'result-dropped',
  'late-success',
  'late-no',
  'answer-barred',
  'node-resolved',
  'run-retried',
  'run-updated',
  'run-migrated',
  'run-cancelled',
  'run-ending',
  'message-received',
];

/** Holds a finished run to the design. Nothing in this folder imports the product, so the two cannot share a mistake. */
export function audit(run, log, manifests, witness) {
  const isIrreversible = (id) =>
    manifests.some(({ nodes }) => nodes.some((node) => node.label === labelOf(id) && node.irreversible));
  if (manifests[0].nodes.some(({ kind }) => kind === 'tool')) auditCalls(run, log, manifests, witness);
  else auditNodes(run, log, manifests, witness, isIrreversible);
  checkOnces(log, isIrreversible, witness);
  checkCallers(log, isIrreversible, witness);
}

function auditNodes(run, log, manifests, witness, isIrreversible) {
  const reading = new Reading(log[0], manifests, witness);
  for (const [index, event] of log.entries()) {
    try {
      assert.equal(event.seq, index + 1, 'the log has a gap');
      // An irreversible step is left to finish, so it may still store a result.
      const isFinishing = event.type === 'once-stored' && isIrreversible(idOf(event));
      assert(!reading.end || isFinishing || AFTER_THE_END.includes(event.type), 'the run had ended');
      reading.times.push(event.at);
      CHECKS[event.type](reading, { ...event, id: idOf(event), messageId: event.id }, log[index + 1]);
    } catch (error) {
      throw Object.assign(error, { message: `${error.message}\n  at ${run.id} ${JSON.stringify(event)}` });
    }
    witness.countEvent(event);
  }
  assert.equal(`run-${run.status}`, reading.end?.type, 'the status is not what the log says');
  const outputs = reading.ids
    .map((id) => [id, reading.node(id).output])
    .filter(([id, output]) => output !== undefined && !reading.itemOf(id));
  assert.equal(run.ended, reading.isOver, 'whether it has ended is not what the log says');
  assert.deepEqual(run.outputs, Object.fromEntries(outputs), 'the outputs are not what the log says');
  assert(
    !reading.ids.some((id) => reading.declared(id).irreversible && reading.node(id).isRunning),
    'an irreversible step has no outcome',
  );
  checkTestimony(reading, witness);
}
