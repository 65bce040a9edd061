import assert from 'node:assert/strict';
import { NODE_CHECKS } from './nodes.js';
import { idOf, Reading } from './reading.js';
import { REQUEST_CHECKS } from './requests.js';
import { RUN_CHECKS } from './runs.js';
import { SCOPE_CHECKS } from './scopes.js';
import { checkTestimony } from './testimony.js';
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
  const reading = new Reading(log[0], manifests, witness);
  for (const [index, event] of log.entries()) {
    try {
      assert.equal(event.seq, index + 1, 'the log has a gap');
      assert(!reading.end || AFTER_THE_END.includes(event.type), 'the run had ended');
      reading.times.push(event.at);
      CHECKS[event.type](reading, { ...event, id: idOf(event), messageId: event.id }, log[index + 1]);
    } catch (error) {
      throw Object.assign(error, { message: `${error.message}\n  at ${run.id} ${JSON.stringify(event)}` });
    }
    witness.count(event.type);
    for (const detail of [
      event.code,
      event.failure?.code,
      event.kind,
      event.state,
      event.kept && 'kept',
      event.paidBy && 'paid',
      event.filled && 'filled',
      event.status,
      event.final && 'final',
      event.abandoned && 'abandoned',
      event.voidedInItems && 'in items',
      event.item && 'in an item',
      Array.isArray(event.items) && 'picked',
    ]) {
      if (detail) witness.count(`${event.type} ${detail}`);
    }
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
  checkTestimony(reading, log, witness);
}
