import { z } from 'zod';
import { type Duration, durationSchema } from '../../../schemas/declaration/duration.js';
import { jsonSchemaSchema } from '../../../schemas/manifest/manifest.js';
import {
  decisionFields,
  identifierSchema,
  keySchema,
  noteSchema,
  personSchema,
  replyFields,
} from '../../../schemas/run/answers.js';
import { eventSchema } from '../../../schemas/run/events.js';
import { requestSchema, runSchema, runStatusSchema } from '../../../schemas/run/views.js';
import { PAGE_SIZE } from '../../engine/api.js';

const MOST_ITEMS = 500;

const withheld = z
  .literal(true)
  .optional()
  .describe('This is an outline: its values, keys, notes and messages are left out.');
const limit = z.coerce.number().int().min(1).max(MOST_ITEMS).default(PAGE_SIZE);
const page = { limit, after: z.string().optional().describe('The `next` of the page before.') };
const workflow = z.string().optional();

export const requestsQuery = z.strictObject({
  ...page,
  workflow,
  runId: z.string().optional(),
  all: z.stringbool().optional().describe('`true` lists every open request, whoever it waits for.'),
});
export const runsQuery = z.strictObject({
  ...page,
  workflow,
  status: runStatusSchema.optional(),
  startedBy: z.string().optional(),
});
export const eventsQuery = z.strictObject({ limit, after: z.coerce.number().int().min(0).optional() });
export const streamQuery = eventsQuery.pick({ after: true });

/** Strict, so that a body which names a `by` or `groups` is refused, not quietly overruled. */
export const decisionBody = z.strictObject(decisionFields).describe('For an approval, a hold or a budget request.');
export const replyBody = z.strictObject(replyFields).describe('For a suspend request.');
export type AnswerBody = z.infer<typeof decisionBody> | z.infer<typeof replyBody>;

const duration = z
  .custom<Duration>((text) => durationSchema.safeParse(text).success, "expected a duration, such as '5m'")
  .meta({ type: 'string', description: 'A duration. Default: `5m`.' });
export const claimBody = z.strictObject({ for: duration.optional() });
export const releaseBody = z.strictObject({ claim: z.string().describe('The token of the claim.') });

export const startBody = z.strictObject({
  workflow: z.string(),
  input: z.unknown().optional(),
  id: identifierSchema.optional().describe('Starting it again with the same input gives the same run.'),
});
export const sendBody = z.strictObject({
  label: z.string().describe('The wait.'),
  value: z.unknown().optional(),
  key: keySchema.optional().describe('Required if the wait has a `key`.'),
  id: identifierSchema.optional().describe('Sending the same id again does nothing.'),
});
export const cancelBody = z.strictObject({
  note: noteSchema.optional(),
  abandon: z.boolean().optional().describe('Skips undos and `finally` steps. Only for an operator.'),
});
export const retryBody = z.strictObject({});
export const resolveBody = z.strictObject({
  label: z.string().describe('The step that is in doubt.'),
  item: keySchema.optional().describe('For a step in a scope, the key of its item.'),
  done: z.boolean().describe('`true` passes the step with `output`, and `false` lets it run again.'),
  output: z.unknown().optional(),
});
export const delegateBody = z.strictObject({
  to: personSchema.describe("Naming the seat's own approver takes it back."),
  from: personSchema.optional().describe('The approver whose seat it is, or its holder. Default: the caller.'),
});
export type StartBody = z.infer<typeof startBody>;
export type SendBody = z.infer<typeof sendBody>;
export type CancelBody = z.infer<typeof cancelBody>;
export type ResolveBody = z.infer<typeof resolveBody>;
export type DelegateBody = z.infer<typeof delegateBody>;

export const shownRequest = requestSchema.extend({ withheld });
export const shownRun = runSchema.extend({ requests: z.array(shownRequest), withheld });
export const shownEvent = z.union(
  eventSchema.options.map((event) => z.object({ ...event.shape, runId: z.string(), withheld })),
);

const next = z.string().nullable().describe('The `after` of the next page, or null on the last.');
export const requestPage = z.object({ requests: z.array(shownRequest), next });
export const runPage = z.object({ runs: z.array(shownRun), next });
export const eventPage = z.object({ events: z.array(shownEvent), next });
export const workflowList = z.object({
  workflows: z.array(z.object({ name: z.string(), description: z.string().optional(), input: jsonSchemaSchema })),
});
export const claimResult = z.object({ token: z.string(), expiresAt: z.string() });

export const errorBody = z.object({
  error: z.object({
    code: z.string(),
    message: z.string(),
    issues: z.array(z.object({ path: z.string(), message: z.string() })).optional(),
    request: shownRequest.optional().describe('For a call that lost a race: the request, with the answers that won.'),
    noteKept: z.boolean().optional().describe('For a no that lost: its note still reached the step.'),
  }),
});
