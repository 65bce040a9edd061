import { z } from 'zod';
import type { Json, JsonObject } from '../values/json.js';
import { LIMITS } from '../values/limits.js';
import type { Condition } from './condition.js';

export const MANIFEST_FORMAT = 2;
export const LABEL_PATTERN = /^[A-Za-z][A-Za-z0-9_-]{0,63}$/;

/** For data that `JSON.parse` made. It is passed through as it is, since zod's own copy would drop some keys. */
export const storedJsonSchema = z.custom<Json>((value) => value !== undefined);
export const jsonSchemaSchema = z
  .custom<JsonObject>((value) => typeof value === 'object' && value !== null && !Array.isArray(value))
  .meta({ type: 'object', description: 'A JSON Schema.' });

const scalar = z.union([z.string(), z.number(), z.boolean(), z.null()]);
const bound = z.number().optional();
const operators = z
  .strictObject({
    not: scalar.optional(),
    in: z.array(scalar).min(1).optional(),
    gt: bound,
    gte: bound,
    lt: bound,
    lte: bound,
    contains: scalar.optional(),
    exists: z.boolean().optional(),
    ran: z.boolean().optional(),
  })
  .refine((test) => Object.values(test).some((value) => value !== undefined), 'expected at least one operator');
const clause = z
  .record(z.string(), z.union([scalar, operators]))
  .refine((keys) => Object.keys(keys).length > 0, 'expected at least one key');
export const conditionSchema: z.ZodType<Condition> = z.union([clause, z.array(clause).min(1)]);

const label = z.string().regex(LABEL_PATTERN);
const labels = z.array(label);
const count = z.int().min(0);
const milliseconds = z.int().min(1);
const parsedSide = jsonSchemaSchema.optional().describe('What is stored, once it has been parsed. Format 1 lacks it.');

const path = z.string().describe('"input", "item" or a label, then a dotted path.');

const people = z.array(z.string()).min(1);
const fixedApprovers = z.union([people, z.literal('starter')]);
const approvers = z
  .union([fixedApprovers, z.strictObject({ from: path, within: people })])
  .optional()
  .describe(
    'Names and @groups, whoever started the run, or those at a path who also match `within`. Without it, anyone.',
  );
const callers = z
  .union([people, z.literal('anyone')])
  .optional()
  .describe('Who may do this over HTTP, besides operators. Without it, nobody else.');

/** The statuses with which a run ends for good. */
export const endingSchema = z.enum(['passed', 'declined', 'cancelled', 'failed']);

const anyNode = {
  label,
  scope: label
    .optional()
    .describe('The `each` or `tool` that it is inside. Its `needs` then name nodes inside that too.'),
  needs: labels,
  maxRounds: z
    .int()
    .min(1)
    .nullable()
    .describe('The most rounds it can start in, for one item if it is in a scope; null if a person can pay for more.'),
  tags: z.array(z.string()).optional(),
  description: z.string().optional(),
};
const when = conditionSchema.optional();
const timeoutMs = milliseconds.optional();
const maxKickbacks = count.optional().describe('Kickbacks that a step may receive, or that a gate may send.');
const handled = { maxKickbacks, timeoutMs, when, retries: count.optional() };
const gate = {
  maxKickbacks,
  timeoutMs,
  targets: labels.describe('Where a no may go. Empty for a final gate.'),
  final: z.literal('decline').optional().describe('A no declines the run, or its item, and does not fail it.'),
  onExhausted: z.enum(['fail', 'ask', 'decline']).optional(),
};

const stepSchema = z.strictObject({
  kind: z.literal('step'),
  ...anyNode,
  ...handled,
  irreversible: z.boolean().optional(),
  undo: z.boolean().optional(),
  on: z
    .array(endingSchema)
    .min(1)
    .optional()
    .describe('Set for a `finally` step: the endings that it is for. It needs all the nodes listed before it.'),
  output: jsonSchemaSchema.optional(),
  suspend: z
    .strictObject({
      question: z.string(),
      detail: jsonSchemaSchema.optional(),
      value: jsonSchemaSchema.describe('What a person may reply, before defaults are filled in.'),
      parsedValue: parsedSide,
      approvers,
      timeoutMs: milliseconds.optional(),
      remindMs: milliseconds.optional(),
    })
    .optional(),
});

const checkSchema = z.strictObject({ kind: z.literal('check'), ...anyNode, ...handled, ...gate, approvers });

const approvalSchema = z.strictObject({
  kind: z.literal('approval'),
  ...anyNode,
  ...gate,
  question: z.string(),
  about: labels.optional().describe('Labels or "input". Without it, the nearest outputs upstream.'),
  waiveWhen: conditionSchema.optional(),
  form: jsonSchemaSchema.optional().describe('What a person may fill in, before defaults are filled in.'),
  parsedForm: parsedSide,
  approvers,
  quorum: z.union([z.int().min(1), z.literal('all')]).optional(),
  delegable: people.optional().describe("Who may be handed a named approver's seat."),
  recall: z.boolean().optional().describe('The starter may say no.'),
  remindMs: milliseconds.optional(),
  prefill: z.record(z.string(), path).optional().describe('By field of the form, the path that it starts from.'),
  excludeStarter: z.boolean().optional(),
  distinctFrom: labels.optional(),
  onTimeout: z.enum(['fail', 'refuse']).optional(),
  escalate: z.strictObject({ afterMs: milliseconds, to: z.array(z.string()).min(1) }).optional(),
  keepIfUnchanged: z.boolean().optional(),
});

const waitSchema = z.strictObject({
  kind: z.literal('wait'),
  ...anyNode,
  when,
  forMs: milliseconds.optional(),
  until: path.optional(),
  message: jsonSchemaSchema.optional().describe('What may be sent, before defaults are filled in.'),
  parsedMessage: parsedSide,
  key: path.optional(),
  senders: callers,
  timeoutMs,
});

const eachSchema = z.strictObject({
  kind: z.literal('each'),
  ...anyNode,
  when,
  over: z.union([path, z.array(storedJsonSchema)]),
  parsedItem: jsonSchemaSchema.describe('One item, as it is stored.'),
  key: z.string().optional().describe('A dotted path in the item. Without it, the item is its own key.'),
  maxItems: z.int().min(0).max(LIMITS.items),
  concurrency: z.int().min(1).optional(),
});

const toolSchema = z.strictObject({
  kind: z.literal('tool'),
  ...anyNode,
  caller: label.describe('The step that may call it. The nodes inside come after all that this step needs.'),
  input: jsonSchemaSchema.describe('What a call may be given, before defaults are filled in.'),
  parsedItem: jsonSchemaSchema.describe('The input of one call, as it is stored.'),
  maxCalls: z.int().min(1).max(LIMITS.items).describe('For the whole run, invalid calls included.'),
});

const anyRule = {
  id: z.string(),
  description: z.string().optional(),
  mode: z.enum(['prove', 'suspend', 'block', 'warn']),
  when,
  unknown: z.array(path).optional().describe('The keys of `when` that test `exists` on a path which the schemas lack.'),
  approvers: fixedApprovers.optional().describe('Who answers its holds. Without it, anyone.'),
  guards: labels.describe('The nodes whose start the rule guards.'),
  status: z.enum(['proved', 'monitored']),
  provedBy: labels.describe('The nodes, usually gates, on which the proof rests.'),
};

const ruleSchema = z.discriminatedUnion('kind', [
  z.strictObject({
    kind: z.literal('requireHumanBefore'),
    ...anyRule,
    gates: labels.optional().describe('The approvals whose yes counts. Without it, any upstream approval.'),
    quorum: z.int().min(1).optional().describe('How many different people must give that yes.'),
    among: z.array(z.string()).min(1).optional().describe('The names and @groups that each of them must match.'),
    excludeStarter: z.boolean().optional(),
  }),
  z.strictObject({
    kind: z.literal('requireBefore'),
    ...anyRule,
    earlier: labels,
    every: z.boolean().optional().describe('All of `earlier` must have passed, and not just one.'),
  }),
  z.strictObject({ kind: z.literal('neverAfter'), ...anyRule, earlier: labels }),
  z.strictObject({ kind: z.literal('atMost'), ...anyRule, rounds: count }),
]);

export const manifestSchema = z
  .strictObject({
    formatVersion: z.literal(MANIFEST_FORMAT),
    name: z.string(),
    description: z.string().optional(),
    fingerprint: z.string().describe('Covers everything that decides how a run moves; not wording, not schemas.'),
    input: jsonSchemaSchema,
    parsedInput: parsedSide,
    starters: callers,
    exclusive: z.union([z.literal(true), path]).optional(),
    onFailure: z.literal('end').optional().describe('Failed nodes end the run for good, and cannot be retried.'),
    nodes: z.array(
      z.discriminatedUnion('kind', [stepSchema, checkSchema, approvalSchema, waitSchema, eachSchema, toolSchema]),
    ),
    routes: z.array(
      z.strictObject({
        gate: label,
        target: label,
        maxKickbacks: count.describe('The least of the budgets on the route.'),
      }),
    ),
    budgets: z.strictObject({
      workflow: count.nullable(),
      gates: z.record(label, count),
      steps: z.record(label, count),
    }),
    rules: z.array(ruleSchema),
  })
  .meta({ title: 'Remand manifest' });

export type Manifest = z.infer<typeof manifestSchema>;
export type StepNode = z.infer<typeof stepSchema>;
type CheckNode = z.infer<typeof checkSchema>;
export type ApprovalNode = z.infer<typeof approvalSchema>;
export type WaitNode = z.infer<typeof waitSchema>;
export type EachNode = z.infer<typeof eachSchema>;
export type ToolNode = z.infer<typeof toolSchema>;
/** A node whose members run once for each item: of a list, or of the calls that a handler makes. */
export type ScopeNode = EachNode | ToolNode;
export type Ending = z.infer<typeof endingSchema>;
export type GateNode = CheckNode | ApprovalNode;
export type HandledNode = StepNode | CheckNode;
export type ManifestNode = Manifest['nodes'][number];
export type ManifestRule = z.infer<typeof ruleSchema>;
export type HumanRule = Extract<ManifestRule, { kind: 'requireHumanBefore' }>;
