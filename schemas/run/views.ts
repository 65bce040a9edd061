import { z } from 'zod';
import type { Change } from '../changes/change.js';
import { type Ending, endingSchema, jsonSchemaSchema, storedJsonSchema } from '../manifest/manifest.js';
import type { JsonObject } from '../values/json.js';
import {
  artifactSchema,
  declineSchema,
  delegationSchema,
  type Failure,
  failureSchema,
  requestKindSchema,
  takenAnswerSchema,
  undoReasonSchema,
} from './events.js';

const names = z.array(z.string());
const item = z.string().optional().describe('For a node in a scope, the key of its item.');
const needsMigration = z.boolean().describe('The code has another fingerprint now: the run waits for `migrate`.');

const incompatible = z
  .string()
  .optional()
  .describe('A stored value does not fit the schemas of the code, so the run is stopped. This says what to do.');

export const runStatusSchema = z.enum(['running', 'paused', 'passed', 'declined', 'failed', 'cancelled']);
const nodeStatusSchema = z.enum(['pending', 'running', 'waiting', 'passed', 'skipped', 'refused', 'failed']);

const findingSchema = z.object({
  from: z.string().describe('The gate.'),
  by: z.string().nullable().describe('Null for a check and for a deadline.'),
  note: z.string(),
  round: z.int().describe('The round of the gate in which it said no.'),
  item,
  items: names.optional().describe('Among the notes of a gate after a scope: the items that it sent back.'),
});

const callSchema = z.object({
  tool: z.string(),
  key: z.string().describe('That of its item.'),
  round: z.int().describe('Of the step that made it.'),
  input: storedJsonSchema,
  fact: z.boolean().describe('It is of an earlier round, and stands because an irreversible step started in it.'),
  status: z.enum(['open', 'passed', 'declined']),
  outputs: z.record(z.string(), storedJsonSchema).optional(),
  by: z.string().nullable().optional(),
  note: z.string().optional(),
});

export const requestSchema = z.object({
  id: z.string(),
  runId: z.string(),
  workflow: z.string(),
  kind: requestKindSchema,
  label: z.string(),
  item,
  tool: z.string().optional().describe('For a node in a tool, that tool. The subject has the input as `item`.'),
  calls: z
    .array(callSchema)
    .optional()
    .describe("With `tool`: its facts, and this round's last 20 calls before this one."),
  irreversibleCalls: z
    .array(callSchema.pick({ tool: true, key: true, round: true, input: true, status: true }))
    .optional()
    .describe('While its answer can send a step with tools back: the calls in which an irreversible step has started.'),
  round: z.int(),
  question: z.string(),
  subject: storedJsonSchema.describe('Values by label; for a suspend request, the detail.'),
  state: z.enum(['pending', 'claimed', 'answered', 'superseded', 'expired', 'cancelled']),
  openedAt: z.string(),
  startedBy: z.string().optional().describe('Who started the run.'),
  unchanged: z.boolean().describe('The subject is as it was when this was last asked, but for the paths of its files.'),
  previousSubject: storedJsonSchema.optional().describe('The subject when this was last asked.'),
  previousId: z.string().optional().describe('The request by which this was last asked.'),
  notes: z.array(findingSchema).describe('Earlier refusals by this gate, or sent to this step.'),
  approvers: names.optional().describe('With those added by an escalation. Absent when anyone may answer.'),
  within: names.optional().describe('Set if `approvers` was read from a path: they must match this too.'),
  delegable: names.optional().describe("Who may be handed a named approver's seat."),
  delegations: z.array(delegationSchema).optional().describe('The seats that others hold now.'),
  recall: z.literal(true).optional().describe('The starter may say no.'),
  prefill: storedJsonSchema
    .optional()
    .describe('What the form or reply starts from. An answer that gives none takes it.'),
  remindedAt: z.string().optional().describe('When it was last announced again.'),
  barred: names,
  quorum: z.int(),
  answers: z.array(takenAnswerSchema),
  targets: names.describe('Where a no may go; the first is the default. Empty when a no ends the run.'),
  kickbacksLeft: z.int().optional().describe('On the route to the default target.'),
  routes: z.array(
    z.object({
      target: z.string(),
      kickbacksLeft: z.int().describe('If it has `items`, for a no that picks them all.'),
      items: z
        .array(z.object({ key: z.string(), kickbacksLeft: z.int() }))
        .optional()
        .describe('For a target in an earlier scope, the items that a no may pick.'),
    }),
  ),
  onExhausted: z.enum(['fail', 'ask', 'decline']).optional(),
  final: z.literal('decline').optional().describe('A no declines the run, or its item, and does not fail it.'),
  form: jsonSchemaSchema.optional().describe('The JSON Schema of the form, or of the value of a suspend request.'),
  artifacts: z.array(artifactSchema),
  rules: names.describe('The ids of the rules that hold the step.'),
  holds: z.array(
    z.object({
      id: z.string(),
      description: z.string(),
      approvers: names.optional(),
      authorisedBy: z.string().optional(),
    }),
  ),
  expiresAt: z.string().optional(),
  escalation: z.object({ at: z.string(), to: names, done: z.boolean() }).optional(),
  claim: z.object({ by: z.string(), expiresAt: z.string() }).optional(),
  needsMigration,
  incompatible,
});

const nodeView = { label: z.string(), status: nodeStatusSchema, round: z.int() };

const itemSchema = z.object({
  key: z.string(),
  status: z.enum(['pending', 'running', 'waiting', 'passed', 'declined', 'failed']),
  nodes: z.array(z.object(nodeView)),
  declined: declineSchema.optional(),
});

const waitSchema = z.object({
  label: z.string(),
  item,
  round: z.int(),
  since: z.string(),
  until: z.string().optional().describe('When it passes. Absent if it waits for a message.'),
  key: z.string().optional().describe('Of the message that will pass it.'),
  expiresAt: z.string().optional(),
});

export const runSchema = z.object({
  id: z.string(),
  workflow: z.string(),
  status: runStatusSchema,
  ended: z.boolean().describe('It has ended for good. A run that has failed and has not ended can be retried.'),
  ending: endingSchema.optional().describe('The status to come, once its undos and `finally` steps have run.'),
  declined: declineSchema.optional(),
  waits: z.array(waitSchema).describe('The waits that are under way.'),
  queued: z
    .object({ key: z.string().optional(), behind: z.string().optional().describe('The run that holds the key.') })
    .optional()
    .describe('It is exclusive, and its turn has not come.'),
  undos: z
    .array(z.object({ ...nodeView, item, reason: undoReasonSchema }))
    .describe('The undos that are owed and have not passed.'),
  requests: z.array(requestSchema).describe('The open ones.'),
  outputs: z.record(z.string(), storedJsonSchema).describe('The outputs that count now, by label.'),
  failures: z.array(failureSchema),
  warnings: z.array(z.object({ code: z.enum(['ran-twice']), label: z.string(), item, message: z.string() })),
  input: storedJsonSchema.optional(),
  nodes: z
    .array(
      z.object({
        ...nodeView,
        items: z
          .array(itemSchema)
          .optional()
          .describe('For a scope that has started. Those of a tool are its calls that stand.'),
        callsLeft: z.int().optional().describe('For a tool.'),
      }),
    )
    .describe('A node in a scope has the most pressing status and the highest round among its items.'),
  budgets: z.array(
    z.object({
      on: z.enum(['workflow', 'gate', 'step']),
      label: z.string().optional(),
      item: item.describe('In a scope, each item that has spent any has an entry after the one for all the others.'),
      max: z.int(),
      left: z.int(),
    }),
  ),
  fingerprint: z.string(),
  startedBy: z.string().optional(),
  startedAt: z.string(),
  updatedAt: z.string(),
  needsMigration,
  incompatible,
  damaged: z.string().optional().describe('In a listing: why the log of this run cannot be read.'),
});

export type Finding = z.infer<typeof findingSchema>;
export type Call = z.infer<typeof callSchema>;
export type Item = z.infer<typeof itemSchema>;
export type Wait = z.infer<typeof waitSchema>;
export type NodeStatus = z.infer<typeof nodeStatusSchema>;
export type RunStatus = z.infer<typeof runStatusSchema>;
export type Request = z.infer<typeof requestSchema>;
export type Run<Outputs = z.infer<typeof runSchema>['outputs']> = Omit<z.infer<typeof runSchema>, 'outputs'> & {
  outputs: Partial<Outputs>;
};

/** Whether a request can still be answered. */
export function isOpen({ state }: Pick<Request, 'state'>): boolean {
  return state === 'pending' || state === 'claimed';
}

/** What a call of a tool resolves to. With `invalid` and `exhausted`, nothing was started. */
export type CallResult<Outputs = JsonObject> =
  | { status: 'passed'; outputs: Outputs }
  | { status: 'declined'; by: string | null; note: string }
  | { status: 'invalid' | 'exhausted'; note: string };

/** How a run is ending, as a `finally` step is told. */
export interface RunEnding {
  status: Ending;
  /** The gate that declined it, or the node at which it failed for good. */
  label?: string;
  /** Who declined or cancelled it, if a person did, and why. */
  by?: string;
  note?: string;
  failures: Failure[];
}

export interface Migration {
  runId: string;
  /** Fingerprints. */
  from: string;
  to: string;
  /** Nodes whose work or open request still counts. */
  kept: string[];
  /** Nodes whose work no longer counts, and why. Those still in the workflow are redone. */
  voided: { label: string; item?: string; reason: string }[];
  /** Kept nodes whose open request is asked again, because its terms have changed. */
  askedAgain: string[];
  added: string[];
  removed: string[];
  /** How the two versions differ, as `remand diff` says. */
  changes: Change[];
  dryRun: boolean;
}
