import { z } from 'zod';
import { jsonSchemaSchema, storedJsonSchema } from './manifest.js';

export const EVENT_FORMAT = 1;

const time = z.string().describe('ISO 8601, in UTC.');
const count = z.int().min(1);
const names = z.array(z.string());
const value = storedJsonSchema.optional();
const by = z.string().optional();
const node = { label: z.string(), round: count };
const request = { requestId: z.string(), label: z.string() };
const pin = { fingerprint: z.string(), manifest: z.string().describe('The digest of the stored manifest.') };
const refusal = {
  by: z.string().nullable().describe('Null for a check and for a deadline.'),
  note: z.string(),
};

export const failureSchema = z.object({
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
  ]),
  label: z.string(),
  message: z.string(),
});

export const requestKindSchema = z.enum(['approval', 'hold', 'budget', 'suspend']);
export const artifactSchema = z.object({ path: z.string(), sha256: z.string(), size: z.number() });

/** An answer as it was taken. A reply to a `suspend` request has `value` in place of `approved`. */
const answer = {
  by: z.string(),
  approved: z.boolean().optional(),
  note: z.string().optional(),
  target: z.string().optional(),
  form: value,
  value,
  rules: names.optional().describe('The rules of a hold that this yes authorises.'),
};
export const takenAnswerSchema = z.object({ ...answer, at: time });

function event<Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) {
  return z.object({ seq: count, at: time, type: z.literal(type), ...shape });
}

export const eventSchema = z
  .discriminatedUnion('type', [
    event('run-started', {
      formatVersion: z.literal(EVENT_FORMAT),
      runId: z.string(),
      workflow: z.string(),
      ...pin,
      input: value,
      inputDigest: z.string().optional().describe('Of the input before it was parsed, to recognise a repeated start.'),
      by,
    }),
    event('run-passed', {}),
    event('run-failed', {
      failure: failureSchema.optional().describe('Set when the run ends for good; absent when failed nodes stop it.'),
    }),
    event('run-cancelled', { by, note: z.string().optional() }),
    event('run-retried', { labels: names, by }),
    event('run-migrated', { ...pin, voided: names, revoked: names.describe('Rules whose holds no longer count.'), by }),

    event('node-started', { ...node, attempt: count }),
    event('node-suspended', node),
    event('node-resumed', { ...node, attempt: count }),
    event('node-passed', {
      ...node,
      output: value,
      note: z.string().optional(),
      requestId: z.string().optional().describe('For an approval, the request whose yes this is.'),
      kept: z.literal(true).optional().describe('The yes was given in an earlier round, to the same subject.'),
    }),
    event('node-skipped', node),
    event('approval-waived', node),
    event('node-failed', {
      ...failureSchema.shape,
      round: count,
      stack: z.string().optional(),
      retryAt: time.optional(),
    }),
    event('node-interrupted', node),
    event('result-dropped', {
      label: z.string(),
      execution: count.describe('The seq of its start.'),
      output: value,
      message: z.string().optional().describe('How an irreversible step ended, if it was retried in the meantime.'),
    }),

    event('gate-refused', { ...node, ...refusal, target: z.string().optional() }),
    event('kickback', {
      ...node,
      target: z.string(),
      voided: names,
      spent: z.array(z.enum(['gate', 'target', 'workflow'])),
      left: z.int().min(0).describe('Kickbacks left on this route afterwards.'),
      paidBy: by.describe('Who paid for a no that had no budget left.'),
    }),
    event('late-no', { ...node, ...refusal, target: z.string() }),
    event('rule-violated', { ...node, rule: z.string(), authorisedBy: by }),

    event('request-opened', {
      ...request,
      round: count,
      kind: requestKindSchema,
      question: z.string(),
      about: names.describe('The labels, or "input", whose values make the subject.'),
      detail: value,
      unchanged: z.literal(true).optional(),
      form: jsonSchemaSchema.optional(),
      artifacts: z.array(artifactSchema).optional(),
      approvers: names.optional(),
      barred: names.optional(),
      quorum: count.optional(),
      rules: z.array(z.object({ id: z.string(), description: z.string(), approvers: names.optional() })).optional(),
      expiresAt: time.optional(),
      escalation: z.object({ at: time, to: names }).optional(),
    }),
    event('request-answered', { ...request, ...answer }),
    event('request-escalated', { ...request, to: names }),
    event('request-claimed', { ...request, by: z.string(), tokenDigest: z.string(), expiresAt: time }),
    event('request-released', { ...request, expired: z.boolean() }),
    event('request-closed', { ...request, state: z.enum(['answered', 'superseded', 'expired', 'cancelled']) }),
  ])
  .meta({ title: 'Remand event' });

export type RunEvent = z.infer<typeof eventSchema>;
export type EventOf<Type extends RunEvent['type']> = Extract<RunEvent, { type: Type }>;
export type Failure = z.infer<typeof failureSchema>;
export type RequestKind = z.infer<typeof requestKindSchema>;
export type TakenAnswer = z.infer<typeof takenAnswerSchema>;
