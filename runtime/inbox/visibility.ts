import { type Decline, eventSchema, type Place, type RunEvent } from '../../schemas/run/events.js';
import type { Item, Request, Run } from '../../schemas/run/views.js';
import type { LoggedEvent } from '../engine/api.js';
import { barOf } from '../machine/index.js';
import { INCOMPATIBLE } from './http-error.js';
import { isStarterOf, personOf, type Viewer } from './identity.js';

/** Either whole, or an outline: who did what and when, without a value, a key, a note or a message. */
export type Shown<Whole> = Whole & { withheld?: true };

export function mayReadRun(viewer: Viewer, run: Pick<Run, 'startedBy'>): boolean {
  return viewer.admin || isStarterOf(run, viewer);
}

/** Someone who has handed their seat on may take it back, so they go on reading. */
export function mayReadRequest(viewer: Viewer, request: Request): boolean {
  const bar = barOf(request, personOf(viewer));
  return mayReadRun(viewer, request) || bar === undefined || bar === 'delegated';
}

/** Outlines name what they keep, so that a field added later stays private until someone decides otherwise. */
export function outlineRequest(request: Request): Shown<Request> {
  const { id, runId, workflow, kind, label, round, question, state, openedAt, startedBy, needsMigration } = request;
  const { barred, quorum, rules, holds, expiresAt, escalation, claim } = request;
  const { tool, within, delegable, recall, remindedAt } = request;
  // A list that was read from a path is a value of the run. It is emptied, since no list at all means anyone.
  const approvers = within ? [] : request.approvers;
  const delegations = within ? undefined : request.delegations;
  const { targets, kickbacksLeft, onExhausted, final } = request;
  const routes = request.routes.map(({ target, kickbacksLeft }) => ({ target, kickbacksLeft }));
  const answers = request.answers.map(({ by, approved, target, at }) => ({ by, approved, target, at }));
  return {
    ...{ id, runId, workflow, kind, label, round, question, state, openedAt, startedBy, needsMigration },
    ...{ approvers, barred, quorum, rules, holds, expiresAt, escalation, claim, answers },
    ...{ tool, within, delegable, delegations, recall, remindedAt },
    ...{ targets, routes, kickbacksLeft, onExhausted, final, incompatible: outlineIncompatible(request) },
    ...{ subject: null, unchanged: false, notes: [], artifacts: [], withheld: true },
  };
}

export function outlineRun(run: Run, requests: Shown<Request>[]): Shown<Run> {
  const { id, workflow, status, ended, ending, fingerprint, startedBy, startedAt, updatedAt, needsMigration } = run;
  const nodes = run.nodes.map(({ label, status, round, items, callsLeft }) => ({
    label,
    status,
    round,
    callsLeft,
    items: items?.map(outlineItem),
  }));
  const waits = run.waits.map(({ label, round, since, until, expiresAt }) => ({
    label,
    round,
    since,
    until,
    expiresAt,
  }));
  const undos = run.undos.map(({ label, round, status, reason }) => ({ label, round, status, reason }));
  const budgets = run.budgets.filter(({ item }) => item === undefined);
  const failures = run.failures.map(({ code, label, inDoubt }) => ({ code, label, inDoubt, message: '' }));
  const warnings = run.warnings.map(({ code, label }) => ({ code, label, message: '' }));
  return {
    ...{ id, workflow, status, nodes, budgets, fingerprint, startedBy, startedAt, updatedAt, needsMigration },
    ...{ ended, ending, declined: outlineDecline(run.declined), queued: run.queued && { behind: run.queued.behind } },
    ...{ waits, undos },
    ...{ requests, failures, warnings, incompatible: outlineIncompatible(run), outputs: {}, withheld: true },
  };
}

function outlineItem({ status, nodes, declined }: Item): Item {
  return { key: '', status, nodes, declined: outlineDecline(declined) };
}

function outlineDecline(declined: Decline | undefined): Decline | undefined {
  return declined && { label: declined.label, by: declined.by, note: '' };
}

export function outlineIncompatible({ incompatible }: Run | Request): string | undefined {
  return incompatible === undefined ? undefined : INCOMPATIBLE;
}

type FieldOf<Event> = Event extends RunEvent ? keyof Event : never;

const KEPT: ReadonlySet<string> = new Set<FieldOf<RunEvent>>([
  ...(['seq', 'at', 'type', 'formatVersion', 'runId', 'workflow', 'fingerprint', 'manifest', 'by'] as const),
  ...(['label', 'labels', 'round', 'attempt', 'execution', 'code', 'retryAt', 'kept', 'voided', 'revoked'] as const),
  ...(['target', 'spent', 'left', 'paidBy', 'rule', 'rules', 'authorisedBy', 'approved', 'state', 'expired'] as const),
  ...(['requestId', 'kind', 'question', 'about', 'approvers', 'barred', 'quorum', 'expiresAt'] as const),
  ...(['escalation', 'to', 'done', 'crashed', 'noEffect', 'via', 'why', 'changes', 'allowWeaker'] as const),
  ...(['status', 'final', 'until', 'undo', 'caller', 'resumes', 'within', 'delegable', 'recall'] as const),
]);

/** Some events require these, so they are emptied rather than left out. */
const EMPTIED: ReadonlySet<string> = new Set<FieldOf<RunEvent>>(['note', 'message', 'tokenDigest']);

export function outlineEvent(event: LoggedEvent): Shown<LoggedEvent> {
  const fields = Object.entries(event).flatMap(([name, value]): [string, unknown][] =>
    KEPT.has(name) ? [[name, value]] : EMPTIED.has(name) ? [[name, '']] : [],
  );
  const filled = 'filled' in event && event.filled;
  if (filled) fields.push(['filled', filled.map(({ label, part, reply }) => ({ label, part, reply }))]);
  // `runId` is part of the stored event only at the start of a run.
  const stored = fields.filter(([name]) => name !== 'runId' || event.type === 'run-started');
  const outline = eventSchema.parse({ ...Object.fromEntries(stored), ...partlyKept(event) });
  return { ...outline, runId: event.runId, withheld: true };
}

/** Fields that are kept only in part, or whose name means something private in another event. */
function partlyKept(event: RunEvent): object {
  const labels = (places: Place[] | undefined): Place[] | undefined => places?.map(({ label }) => ({ label }));
  switch (event.type) {
    case 'run-started':
      return { exclusive: event.exclusive === undefined ? undefined : true };
    case 'run-ending':
    case 'run-failed': {
      const failure = event.failure && { code: event.failure.code, label: event.failure.label, message: '' };
      return event.type === 'run-failed' ? { failure } : { failure, declined: outlineDecline(event.declined) };
    }
    case 'run-cancelled': {
      const { undos, steps, inDoubt } = event.abandoned ?? {};
      return { abandoned: event.abandoned && { undos: labels(undos), steps, inDoubt: labels(inDoubt) } };
    }
    case 'run-retried':
      return { inItems: labels(event.inItems), undos: labels(event.undos) };
    case 'run-migrated':
      return { voidedInItems: labels(event.voidedInItems) };
    case 'node-passed':
      return { message: event.message };
    case 'each-started':
      return { items: event.items };
    case 'item-declined':
      return { item: '' };
    case 'once-stored':
      return { key: '' };
    case 'call-started':
      return { key: '', item: '', givenDigest: '', input: null };
    case 'call-skipped':
      return { key: '', givenDigest: '' };
    case 'call-ended':
      return { item: '' };
    case 'request-opened':
      return event.within ? { approvers: [] } : {};
    case 'request-delegated':
      // Either may be an approver who was read from a path, which this event does not say.
      return { from: '', to: '' };
    case 'undo-started':
      return { reason: event.reason };
    default:
      return {};
  }
}
