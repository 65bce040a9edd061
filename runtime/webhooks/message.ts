import { z } from 'zod';
import { type Ending, endingSchema, type Manifest } from '../../schemas/manifest/manifest.js';
import { declineSchema, type EventOf, failureSchema, type Place, takenAnswerSchema } from '../../schemas/run/events.js';
import { type Request, type Run, requestSchema, runSchema } from '../../schemas/run/views.js';
import type { Engine, LoggedEvent, PrunedRun } from '../engine/api.js';
import { toolLayout } from '../presentation/calls.js';
import type { Links } from '../presentation/links.js';
import { awaitedApprovers } from '../presentation/people.js';
import { type EndingProgress, OBSTACLE_CODES } from './obstacles.js';
import { isCurrentReminder } from './reminders.js';

const timestamp = z.string().describe('When it happened, in ISO 8601.');
const url = z.string().describe('The page for it. Opening it changes nothing.');
const { runId, workflow, kind, label, item, round, question, approvers, within, quorum, expiresAt, state } =
  requestSchema.shape;
const tool = z.string().optional().describe('For a node in a tool, that tool. Its `item` is the key of the call.');
const aboutRequest = { requestId: z.string(), runId, workflow, kind, label, item, tool, round, question, url };
const ending = endingSchema.optional().describe('The status to come, once a person has mended what holds it up.');
const asking = z.object({ ...aboutRequest, approvers, within, quorum, expiresAt });
const to = z.array(z.string()).describe('Whom to tell.');

function message<Type extends string, Data extends z.ZodType>(type: Type, data: Data) {
  return z.object({ type: z.literal(type), timestamp, data });
}

/** Parsing drops every other field, which is what keeps subjects, notes and values from a receiver. */
export const webhookMessageSchema = z.discriminatedUnion('type', [
  message('request.opened', asking),
  message('request.escalated', asking.extend({ to })),
  message('request.reminded', asking.extend({ to: to.optional() })),
  message(
    'request.delegated',
    asking.extend({ to, from: z.string(), by: z.string(), delegable: requestSchema.shape.delegable }),
  ),
  message(
    'request.closed',
    z.object({
      ...aboutRequest,
      state,
      answers: z.array(takenAnswerSchema.pick({ by: true, onBehalfOf: true, approved: true }).strip()),
    }),
  ),
  message(
    'run.ended',
    z.object({
      runId,
      workflow,
      status: endingSchema,
      ending,
      failure: failureSchema.pick({ code: true, label: true, item: true }).extend({ tool }).strip().optional(),
      declined: declineSchema.pick({ label: true, by: true }).strip().optional(),
      abandoned: z.literal(true).optional().describe('It was cancelled without its undos and `finally` steps.'),
      inDoubt: z.array(z.string()).optional().describe('Irreversible steps that may have taken effect.'),
      inDoubtItems: z
        .array(z.object({ label, item, tool }))
        .optional()
        .describe('The items of those that are in a scope.'),
      seq: z.int().describe('The event that ended it.'),
      digest: z.string().optional().describe('Of its log up to that event. Absent if it had been pruned by then.'),
      url,
    }),
  ),
  message(
    'run.warning',
    z.object({
      runId,
      workflow,
      code: z.enum([...runSchema.shape.warnings.element.shape.code.options, ...OBSTACLE_CODES]),
      label,
      item,
      tool,
      ending,
      url,
    }),
  ),
]);

export type WebhookMessage = z.infer<typeof webhookMessageSchema>;

/** For a run that was pruned before its end had been announced. */
export function messageForPruned(run: PrunedRun, links: Links): WebhookMessage {
  const data = { ...run, runId: run.id, url: links.run(run.id) };
  return webhookMessageSchema.parse({ type: 'run.ended', timestamp: run.endedAt, data });
}

/** None for an event that is not announced. `progress` is given if the run was ending at that event. */
export async function messagesFor(
  event: LoggedEvent,
  engine: Engine,
  links: Links,
  progress: EndingProgress | undefined,
): Promise<WebhookMessage[]> {
  const { runId } = event;
  const announce = (data: object, type = event.type.replace('-', '.')): WebhookMessage =>
    webhookMessageSchema.parse({ type, timestamp: event.at, data });
  const warn = async (warnings: readonly (Place & { code: string })[]): Promise<WebhookMessage[]> => {
    if (warnings.length === 0) return [];
    const manifest = await engine.manifest(runId);
    const about = { runId, workflow: manifest.name, ending: progress?.ending, url: links.run(runId) };
    return withTools(warnings, manifest).map((warning) => announce({ ...warning, ...about }, 'run.warning'));
  };
  // The request may have moved on, so what the event says comes first.
  const announceRequest = (request: Request, more?: { to: string[] | undefined }): WebhookMessage[] => [
    announce({ ...request, ...event, ...more, url: links.request(request.id) }),
  ];
  switch (event.type) {
    case 'request-opened':
    case 'request-escalated':
    case 'request-closed':
      return announceRequest(await engine.request(event.requestId));
    case 'request-delegated':
      return announceRequest(await engine.request(event.requestId), { to: [event.to] });
    case 'request-reminded': {
      const request = await engine.request(event.requestId);
      return isCurrentReminder(request, event.at) ? announceRequest(request, { to: awaitedApprovers(request) }) : [];
    }
    case 'run-passed':
    case 'run-declined':
    case 'run-failed':
    case 'run-cancelled': {
      const outcome = outcomeOf(event, await engine.get(runId), await engine.manifest(runId));
      const digest = (await engine.digests(runId))[event.seq - 1];
      return [announce({ ...event, ...outcome, ending: progress?.ending, digest, url: links.run(runId) }, 'run.ended')];
    }
    case 'late-success':
      return warn([{ ...event, code: 'ran-twice' }]);
    default:
      return warn(progress?.obstacles ?? []);
  }
}

function outcomeOf(event: EventOf<`run-${Ending}`>, { workflow, failures }: Run, manifest: Manifest): object {
  const abandoned = event.type === 'run-cancelled' ? event.abandoned : undefined;
  const doubts = abandoned ? (abandoned.inDoubt ?? []) : failures.filter(({ inDoubt }) => inDoubt);
  const inItems = doubts.filter(({ item }) => item !== undefined);
  return {
    workflow,
    status: event.type.replace('run-', ''),
    declined: event.type === 'run-declined' ? event : undefined,
    abandoned: abandoned && true,
    inDoubt: doubts.length > 0 ? [...new Set(doubts.map(({ label }) => label))] : undefined,
    inDoubtItems: inItems.length > 0 ? withTools(inItems, manifest) : undefined,
    failure: event.type === 'run-failed' && event.failure ? withTools([event.failure], manifest)[0] : undefined,
  };
}

function withTools(places: readonly Place[], manifest: Manifest): object[] {
  const { toolOf } = toolLayout([manifest]);
  return places.map((place) => ({ ...place, tool: toolOf.get(place.label) }));
}
