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
