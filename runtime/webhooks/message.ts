import { z } from 'zod';
import { failureSchema, takenAnswerSchema } from '../../schemas/run/events.js';
import { requestSchema, runSchema, runStatusSchema } from '../../schemas/run/views.js';
import type { Engine, LoggedEvent, PrunedRun } from '../engine/api.js';
import type { Links } from '../presentation/links.js';

const timestamp = z.string().describe('When it happened, in ISO 8601.');
const url = z.string().describe('The page for it. Opening it changes nothing.');
const { runId, workflow, kind, label, round, question, approvers, quorum, expiresAt, state } = requestSchema.shape;
const aboutRequest = { requestId: z.string(), runId, workflow, kind, label, round, question, url };
const asking = z.object({ ...aboutRequest, approvers, quorum, expiresAt });

function message<Type extends string, Data extends z.ZodType>(type: Type, data: Data) {
  return z.object({ type: z.literal(type), timestamp, data });
}

/** Parsing drops every other field, which is what keeps subjects, notes and values from a receiver. */
export const webhookMessageSchema = z.discriminatedUnion('type', [
  message('request.opened', asking),
  message('request.escalated', asking.extend({ to: z.array(z.string()) })),
  message(
    'request.closed',
    z.object({
      ...aboutRequest,
      state,
      answers: z.array(takenAnswerSchema.pick({ by: true, approved: true }).strip()),
    }),
  ),
  message(
    'run.ended',
    z.object({
      runId,
      workflow,
      status: runStatusSchema.extract(['passed', 'failed', 'cancelled']),
      failure: failureSchema.pick({ code: true, label: true }).strip().optional(),
      inDoubt: z.array(z.string()).optional().describe('Irreversible steps that may have taken effect.'),
      seq: z.int().describe('The event that ended it.'),
      digest: z.string().optional().describe('Of its log up to that event. Absent if it had been pruned by then.'),
      url,
    }),
  ),
  message('run.warning', z.object({ runId, workflow, code: runSchema.shape.warnings.element.shape.code, label, url })),
]);

export type WebhookMessage = z.infer<typeof webhookMessageSchema>;

/** For a run that was pruned before its end had been announced. */
export function messageForPruned(run: PrunedRun, links: Links): WebhookMessage {
  const data = { ...run, runId: run.id, url: links.run(run.id) };
  return webhookMessageSchema.parse({ type: 'run.ended', timestamp: run.endedAt, data });
}

/** Nothing for an event that is not announced. */
export async function messageFor(
  event: LoggedEvent,
  engine: Engine,
  links: Links,
): Promise<WebhookMessage | undefined> {
  const announce = (data: object, type = event.type.replace('-', '.')): WebhookMessage =>
    webhookMessageSchema.parse({ type, timestamp: event.at, data });
  switch (event.type) {
    case 'request-opened':
    case 'request-escalated':
    case 'request-closed': {
      // The request may have moved on, so what the event says comes first.
      const request = await engine.request(event.requestId);
      return announce({ ...request, ...event, url: links.request(event.requestId) });
    }
    case 'run-passed':
    case 'run-failed':
    case 'run-cancelled': {
      const run = await engine.get(event.runId);
      const status = event.type.replace('run-', '');
      const doubts = run.failures.filter(({ inDoubt }) => inDoubt).map(({ label }) => label);
      const inDoubt = doubts.length > 0 ? doubts : undefined;
      const digest = (await engine.digests(event.runId))[event.seq - 1];
      const data = { ...event, workflow: run.workflow, status, inDoubt, digest, url: links.run(event.runId) };
      return announce(data, 'run.ended');
    }
    case 'late-success': {
      const run = await engine.get(event.runId);
      return announce(
        { ...event, workflow: run.workflow, code: 'ran-twice', url: links.run(event.runId) },
        'run.warning',
      );
    }
    default:
      return undefined;
  }
}
