import { z } from 'zod';
import { changeSchema } from '../changes/change.js';
import { endingSchema, jsonSchemaSchema, storedJsonSchema } from '../manifest/manifest.js';

export const EVENT_FORMAT = 2;

const time = z.string().describe('ISO 8601, in UTC.');
const count = z.int().min(1);
const names = z.array(z.string());
const value = storedJsonSchema.optional();
const by = z.string().optional();
const item = z.string().optional().describe('For a node in a scope, the key of its item.');
const place = { label: z.string(), item };
const places = z.array(z.strictObject(place)).optional();
const node = { ...place, round: count };
const request = { requestId: z.string(), ...place };
const picked = names.optional().describe('For a target in an earlier scope, the keys of the items to redo.');
const pin = { fingerprint: z.string(), manifest: z.string().describe('The digest of the stored manifest.') };
const refusal = {
  by: z.string().nullable().describe('Null for a check and for a deadline.'),
  note: z.string(),
};

const call = {
  label: z.string().describe('The tool.'),
  caller: z.string(),
  round: count.describe('Of the caller.'),
  key: z.string().describe('As the caller gave it.'),
  givenDigest: z.string().describe('Of the input before it was parsed, to recognise the call when it is made again.'),
};

const failure = {
  code: z.enum([
    'threw',
    'timed-out',
    'interrupted',
    'output-invalid',
    'artifact-changed',
    'refused',
    'budget-exhausted',
    'rule-violated',
    'unanswerable',
    'irreversible-rework',
    'list-invalid',
    'wait-invalid',
    'undo-failed',
    'call-mismatch',
    'calls-open',
    'calls-exhausted',
    'once-limit',
  ]),
  ...place,
  message: z.string(),
  causes: z.array(z.string()).optional().describe('What lay behind a thrown error, outermost first.'),
};

const attemptFailure = { ...failure, round: count, stack: z.string().optional(), retryAt: time.optional() };
const crashed = z.literal(true).optional().describe('Its process died, and did not shut down.');

export const declineSchema = z.strictObject({ label: z.string().describe('The gate.'), ...refusal });
export const undoReasonSchema = z.enum(['kickback', 'migration', 'declined', 'cancelled', 'failed']);

const returned = z
  .strictObject({ value })
  .optional()
  .describe('An irreversible step returned, but not a value that fits. This has the value, if it was JSON.');

export const failureSchema = z.strictObject({
  ...failure,
  inDoubt: z.literal(true).optional().describe('An irreversible step may have taken effect: it waits for `resolve`.'),
  needsOutput: z.literal(true).optional().describe('It is in doubt, and has an output to give if it is done.'),
  returned,
});

/** A stored value, restated with the defaults of fields that its schema has gained. */
const filledValueSchema = z.strictObject({
  label: z.string().describe('A label, or "input".'),
  item,
  part: z.enum(['input', 'output', 'form', 'value', 'message', 'call']),
  reply: z.int().min(0).optional().describe('For a value, which reply of the round it is.'),
  sent: count.optional().describe('For a message that no wait has used yet, the seq of its arrival.'),
  value: value.describe('Absent if the output of a voided round no longer fits, and is not offered as `previous`.'),
});
const filled = z.array(filledValueSchema).optional();

export const requestKindSchema = z.enum(['approval', 'hold', 'budget', 'suspend']);
export const artifactSchema = z.strictObject({ path: z.string(), sha256: z.string(), size: z.number() });

export const viaSchema = z.enum(['library', 'cli', 'token', 'host']).describe('The way in.');

/** How a person got to answer. Format 1 did not record it. */
const admission = {
  groups: names.optional().describe("Those of the person's groups that the request or a rule's `among` names."),
  via: viaSchema.optional(),
};

/** An answer as it was taken. A reply to a `suspend` request has `value` in place of `approved`. */
const answer = {
  by: z.string(),
  onBehalfOf: by.describe('The approver whose seat this person had been handed.'),
  approved: z.boolean().optional(),
  note: z.string().optional(),
  target: z.string().optional(),
  items: picked,
  form: value,
  value,
  rules: names.optional().describe('The rules of a hold that this yes authorises.'),
  ...admission,
};
export const takenAnswerSchema = z.strictObject({ ...answer, at: time });

const delegation = {
  from: z.string().describe('The named approver whose seat it is.'),
  to: z.string().describe('Who holds it now. If that is `from`, it has been taken back.'),
  by: z.string(),
};
export const delegationSchema = z.strictObject({ ...delegation, at: time });

function event<Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) {
  return z.strictObject({ seq: count, at: time, type: z.literal(type), ...shape });
}

export const eventSchema = z
  .discriminatedUnion('type', [
    event('run-started', {
      formatVersion: z.literal([1, EVENT_FORMAT]).describe('The format in which the log began.'),
      runId: z.string(),
      workflow: z.string(),
      ...pin,
      input: value,
      inputDigest: z.string().optional().describe('Of the input before it was parsed, to recognise a repeated start.'),
      by,
      exclusive: z
        .union([z.literal(true), z.string()])
        .optional()
        .describe('The key that it must hold. Nothing starts before `run-dequeued`.'),
      trace: z
        .strictObject({ traceId: z.string(), spanId: z.string(), traceFlags: z.int() })
        .optional()
        .describe('The OpenTelemetry span that started it.'),
    }),
    event('run-dequeued', {}),
    // Handlers drain, then undos and `finally` steps run, and then the event of that status follows.
    event('run-ending', {
      status: endingSchema,
      failure: z.strictObject(failure).optional(),
      declined: declineSchema.optional(),
      by,
      note: z.string().optional(),
    }),
    event('run-passed', {}),
    event('run-declined', declineSchema.shape),
    event('run-failed', {
      failure: z
        .strictObject(failure)
        .optional()
        .describe('Set when this ends the run for good; absent when failed nodes stop it.'),
      final: z.literal(true).optional().describe('Failed nodes have ended it for good, by its `onFailure`.'),
    }),
    event('run-cancelled', {
      by,
      note: z.string().optional(),
      abandoned: z
        .strictObject({ undos: places, steps: names.optional().describe('`finally` steps.'), inDoubt: places })
        .optional()
        .describe('It was ended with no handler. This lists what was skipped, and what may have taken effect.'),
    }),
    event('run-retried', {
      labels: names.describe('The nodes outside any scope.'),
      inItems: places,
      undos: places,
      by,
    }),
    event('run-migrated', {
      ...pin,
      voided: names.describe('The nodes outside any scope.'),
      voidedInItems: places,
      revoked: names.describe('Rules whose holds no longer count.'),
      filled,
      by,
      changes: z.array(changeSchema).optional().describe('How the two versions differ. Format 1 lacks it.'),
      allowWeaker: z.literal(true).optional().describe('Some of the changes are weaker, and `by` allowed that.'),
    }),
    // The code has other wording or schemas, under the same fingerprint.
    event('run-updated', { manifest: pin.manifest, filled }),

    event('node-started', { ...node, attempt: count }),
    event('node-suspended', node),
    event('node-resumed', { ...node, attempt: count }),
    event('node-passed', {
      ...node,
      output: value,
      note: z.string().optional(),
      requestId: z.string().optional().describe('For an approval, the request whose yes this is.'),
      kept: z.literal(true).optional().describe('The yes was given in an earlier round, to the same subject.'),
      message: count.optional().describe('For a wait, the seq of the message that it used.'),
    }),
    event('node-skipped', node),
    event('approval-waived', node),
    event('node-failed', {
      ...attemptFailure,
      noEffect: z.literal(true).optional().describe('The step is known not to have taken effect.'),
      returned,
    }),
    event('backoff-ended', { ...node, undo: z.literal(true).optional() }),
    event('node-interrupted', { ...node, crashed }),
    event('node-resolved', { ...node, by: z.string(), done: z.boolean() }),
    // An irreversible step succeeded after a person had said that it did not, and it had started again.
    event('late-success', { ...place, execution: count, output: value }),
    event('result-dropped', {
      ...place,
      execution: count.describe('The seq of its start.'),
      output: value,
      message: z.string().optional().describe('How an irreversible step ended, if it was resolved in the meantime.'),
    }),

    // The items are those of its list, which is not repeated here. Nor is its output, when it passes.
    event('each-started', { ...node, items: count }),
    event('item-declined', { ...declineSchema.shape, item: z.string() }),

    event('once-stored', { ...node, key: z.string(), value, undo: z.literal(true).optional() }),
    event('call-started', {
      ...call,
      item: z.string().describe('The key, unless a fact of an earlier round has that.'),
      input: storedJsonSchema,
    }),
    // The call was answered at once, and nothing was started for it.
    event('call-skipped', {
      ...call,
      status: z.enum(['invalid', 'exhausted', 'repeated']),
      note: z.string(),
      fact: z.string().optional().describe('If it is repeated, the item whose result it gets.'),
    }),
    event('call-ended', { label: call.label, item: z.string(), status: z.enum(['passed', 'declined']) }),
    // All that the handler had begun was waiting. It is called again, with `node-resumed`, when one of its calls ends.
    event('node-let-go', {
      ...node,
      resumes: z.literal(true).optional().describe('A call ended while it was being let go.'),
    }),

    event('wait-started', {
      ...node,
      until: time.optional(),
      key: z.string().optional().describe('Of the message that will pass it.'),
      expiresAt: time.optional(),
    }),
    event('message-received', { label: z.string(), value, id: z.string().optional(), key: z.string().optional(), by }),

    // The round is the one that is being undone.
    event('undo-started', { ...node, attempt: count, reason: undoReasonSchema }),
    event('undo-passed', node),
    event('undo-failed', attemptFailure),
    event('undo-interrupted', { ...node, crashed }),

    event('gate-refused', { ...node, ...refusal, target: z.string().optional(), items: picked }),
    event('kickback', {
      ...node,
      target: z.string(),
      items: picked,
      voided: names.describe('A node in a scope is voided in `item` or `items`, or without either in every item.'),
      spent: z.array(z.enum(['gate', 'target', 'workflow'])),
      left: z.int().min(0).describe('Kickbacks left on this route afterwards.'),
      paidBy: by.describe('Who paid for a no that had no budget left.'),
    }),
    event('late-no', { ...node, ...refusal, target: z.string().optional(), items: picked, ...admission }),
    event('rule-violated', { ...node, rule: z.string(), authorisedBy: by }),

    event('request-opened', {
      ...request,
      round: count,
      kind: requestKindSchema,
      question: z.string(),
      about: names.describe('What makes the subject: labels, "input" or "item", each perhaps with a dotted path.'),
      detail: value,
      unchanged: z.literal(true).optional(),
      form: jsonSchemaSchema.optional(),
      artifacts: z.array(artifactSchema).optional(),
      approvers: names.optional(),
      within: names.optional().describe('Set if `approvers` was read from a path: they must match this too.'),
      delegable: names.optional(),
      recall: z.literal(true).optional(),
      prefillFrom: z.record(z.string(), z.string()).optional().describe('By field, the path that it starts from.'),
      prefill: value.describe('What the reply to a suspend request starts from.'),
      barred: names.optional(),
      quorum: count.optional(),
      rules: z
        .array(z.strictObject({ id: z.string(), description: z.string(), approvers: names.optional() }))
        .optional(),
      expiresAt: time.optional(),
      escalation: z.strictObject({ at: time, to: names }).optional(),
    }),
    event('request-answered', {
      ...request,
      ...answer,
      givenDigest: z.string().optional().describe('Of the form or value before it was parsed, to recognise a repeat.'),
    }),
    // Someone who may not answer tried to. It is logged once for each person and request, and changes nothing.
    event('answer-barred', {
      ...request,
      by: z.string(),
      via: viaSchema,
      why: z.enum(['not-listed', 'starter', 'earlier-approver', 'outside', 'delegated']),
    }),
    event('request-escalated', { ...request, to: names }),
    event('request-delegated', { ...request, ...delegation, via: viaSchema }),
    event('request-reminded', request),
    event('request-claimed', { ...request, by: z.string(), tokenDigest: z.string(), expiresAt: time }),
    event('request-released', { ...request, expired: z.boolean() }),
    event('request-closed', {
      ...request,
      state: z.enum(['answered', 'superseded', 'expired', 'cancelled']),
      reason: z.string().optional().describe('Why it was superseded, or cancelled while its run went on.'),
    }),
  ])
  .meta({ title: 'Remand event' });

export type RunEvent = z.infer<typeof eventSchema>;
export type EventOf<Type extends RunEvent['type']> = Extract<RunEvent, { type: Type }>;
export type Failure = z.infer<typeof failureSchema>;
export type Decline = z.infer<typeof declineSchema>;
export type UndoReason = z.infer<typeof undoReasonSchema>;
/** One node, and in a scope one item of it. */
export type Place = Pick<Failure, 'label' | 'item'>;
export type RequestKind = z.infer<typeof requestKindSchema>;
export type Delegation = z.infer<typeof delegationSchema>;
export type TakenAnswer = z.infer<typeof takenAnswerSchema>;
export type Via = z.infer<typeof viaSchema>;
export type FilledValue = z.infer<typeof filledValueSchema>;

/** Whether this event gives a run its last status. One that only has failed nodes can still be retried. */
export function endsForGood(event: RunEvent): boolean {
  if (event.type === 'run-failed') return event.failure !== undefined || event.final === true;
  return event.type === 'run-passed' || event.type === 'run-declined' || event.type === 'run-cancelled';
}
