import { describeCondition } from '../../schemas/manifest/condition-text.js';
import { conditionOf, isGate, isIrreversible } from '../../schemas/manifest/nodes.js';
import { isSameName } from '../../schemas/manifest/people.js';
import type { EventOf, Place, RunEvent } from '../../schemas/run/events.js';
import { namePlace } from '../../schemas/run/place.js';
import type { Request } from '../../schemas/run/views.js';
import { barOf, findRequest, mayRecall, type Plan, type RunState, statusOf, viewRequest } from '../machine/index.js';
import { voterText } from '../presentation/people.js';
import { byLabel } from '../presentation/places.js';
import { BAR_REASONS } from '../presentation/terms.js';
import type { AuditRow } from './row.js';

/** What a row says of its own. The time, the run, the node and the digest are added for every event alike. */
export type Act = Omit<AuditRow, 'workflow'>;

/** What an auditor wants to know of an event, if anything. The state is that of the run just after it. */
export function actOf(event: RunEvent, state: RunState): Act | undefined {
  const node = 'label' in event ? state.plan.graph.find(event.label) : undefined;
  const condition = node && conditionOf(node);
  switch (event.type) {
    case 'run-started':
      return { type: 'started', by: event.by };
    case 'run-ending': {
      const { status, failure, declined, by = declined?.by ?? undefined, note = declined?.note } = event;
      const label = (declined ?? failure)?.label;
      return { type: 'ending', status, label, item: failure?.item, by, note, detail: failure?.code };
    }
    case 'run-passed':
      return { type: 'ended', status: statusOf(state) };
    case 'run-declined':
      return { type: 'ended', status: statusOf(state), by: event.by ?? undefined, note: event.note };
    case 'run-failed': {
      const { label, item, code } = event.failure ?? {};
      return { type: 'ended', status: statusOf(state), label, item, detail: code };
    }
    case 'run-cancelled':
      if (event.abandoned) return { ...abandonment(event.abandoned), by: event.by, note: event.note };
      return { type: 'cancelled', status: statusOf(state), by: event.by, note: event.note };
    case 'run-retried': {
      const { by, labels, inItems = [], undos = [] } = event;
      const retried = [...labels, ...inItems.map(namePlace), ...undos.map((undo) => `the undo of ${namePlace(undo)}`)];
      return { type: 'retried', by, detail: retried.join(', ') };
    }
    case 'run-migrated':
      return migration(event);
    case 'node-resolved':
      return { type: 'resolved', by: event.by, detail: event.done ? 'it took effect' : 'it did not take effect' };

    case 'request-opened':
      return { type: 'asked', ...asked(state, event), detail: event.expiresAt && `expires at ${event.expiresAt}` };
    case 'request-answered': {
      const { by, onBehalfOf, groups, via, note, approved, target, items, form, value = form, rules } = event;
      const type = approved === undefined ? 'replied' : approved ? 'approved' : 'refused';
      const request = asked(state, event);
      const detail =
        [approved === false && isRecall(state, event) && 'recalled by the starter', target && `back to ${target}`]
          .filter(Boolean)
          .join(', ') || undefined;
      return {
        type,
        ...request,
        by,
        onBehalfOf,
        groups,
        via,
        note,
        items,
        value,
        detail,
        rules: rules ?? request.rules,
      };
    }
    case 'late-no': {
      const { by, groups, via, note, items } = event;
      return by === null ? undefined : { type: 'late-no', by, groups, via, note, items };
    }
    case 'answer-barred':
      return { type: 'barred', ...terms(state, event), by: event.by, via: event.via, detail: BAR_REASONS[event.why] };
    case 'request-escalated':
      return { type: 'escalated', ...terms(state, event), detail: `to ${event.to.join(', ')}` };
    case 'request-delegated':
      return {
        type: 'delegated',
        ...terms(state, event),
        by: event.by,
        via: event.via,
        detail: isSameName(event.from, event.to)
          ? `the seat of ${event.from} is taken back`
          : `the seat of ${event.from} to ${event.to}`,
      };
    case 'request-claimed':
      return { type: 'claimed', ...terms(state, event), by: event.by, detail: `until ${event.expiresAt}` };
    case 'request-released':
      return { type: 'released', ...terms(state, event), detail: event.expired ? 'expired' : undefined };
    case 'request-closed': {
      const detail = event.reason === undefined ? event.state : `${event.state}: ${event.reason}`;
      return event.state === 'answered' ? undefined : { type: 'closed', ...terms(state, event), detail };
    }

    case 'call-started':
      return { type: 'called', value: event.input, detail: `by the step ${event.caller}` };
    case 'call-skipped':
      return {
        type: 'called',
        item: event.key,
        detail: `by the step ${event.caller}; ${event.status}, so nothing started`,
      };
    case 'item-declined':
      return { type: 'declined', by: event.by ?? undefined, note: event.note };
    case 'message-received': {
      const { by, value, id, key } = event;
      const marks = Object.entries({ key, id }).flatMap(([name, text]) =>
        text === undefined ? [] : `${name} ${text}`,
      );
      return { type: 'message', by, value, detail: marks.join(', ') || undefined };
    }
    case 'undo-passed':
      return { type: 'undone' };
    case 'undo-failed':
      return event.retryAt === undefined ? { type: 'undo-failed', detail: event.code } : undefined;

    case 'approval-waived':
      return { type: 'waived', detail: condition && `waived when ${describeCondition(condition)}` };
    case 'node-skipped':
      if (!node || !isGate(node)) return undefined;
      return { type: 'skipped', detail: condition && `runs when ${describeCondition(condition)}` };
    case 'node-passed': {
      const { kept, requestId } = event;
      if (kept && requestId !== undefined) {
        const people = findRequest(state, requestId).answers.map(voterText);
        return { type: 'kept', requestId, detail: `the yes of ${people.join(', ')}` };
      }
      return isIrreversible(node) ? { type: 'took-effect' } : undefined;
    }
    case 'node-failed':
      return isIrreversible(node) && !event.noEffect ? { type: 'in-doubt', detail: event.code } : undefined;
    case 'kickback':
      if (event.paidBy === undefined) return undefined;
      return { type: 'kickback-paid', by: event.paidBy, items: event.items, detail: `back to ${event.target}` };
    case 'rule-violated':
      return { type: 'rule-violated', by: event.authorisedBy, rules: [event.rule] };
    case 'late-success':
      return { type: 'ran-twice' };

    // No person acts in these, and no control is passed by. A person's `gate-refused` follows their answer.
    case 'run-updated':
    case 'node-started':
    case 'node-suspended':
    case 'node-resumed':
    case 'node-interrupted':
    case 'backoff-ended':
    case 'result-dropped':
    case 'gate-refused':
    case 'run-dequeued':
    case 'request-reminded':
    case 'once-stored':
    case 'call-ended':
    case 'node-let-go':
    case 'each-started':
    case 'wait-started':
    case 'undo-started':
    case 'undo-interrupted':
      return undefined;
  }
}

/** Whether this no was let in by `recall` alone. */
function isRecall(state: RunState, event: EventOf<'request-answered'>): boolean {
  const request = briefRequest(state, event.requestId);
  return mayRecall(request, event) && barOf(request, event) !== undefined;
}

function abandonment({ undos, steps, inDoubt }: NonNullable<EventOf<'run-cancelled'>['abandoned']>): Act {
  const line = (words: string, places: readonly Place[] = []): string[] =>
    places.length > 0 ? [`${words}: ${places.map(namePlace).join(', ')}`] : [];
  const skipped = steps?.map((label) => ({ label }));
  const lines = [...line('not undone', undos), ...line('not run', skipped), ...line('in doubt', inDoubt)];
  return { type: 'abandoned', status: 'cancelled', detail: lines.join('\n') || undefined };
}

function migration({
  by,
  voided: outside,
  voidedInItems = [],
  changes = [],
  allowWeaker,
}: EventOf<'run-migrated'>): Act {
  const lines = changes.map(({ effect, message }) => `${effect}: ${message}`);
  const voided = [...outside, ...voidedInItems.map(namePlace)];
  if (voided.length > 0) lines.push(`voids ${voided.join(', ')}`);
  return { type: allowWeaker ? 'migrated-weaker' : 'migrated', by, detail: lines.join('\n') || undefined };
}

/** Each row about a request repeats its terms, so that it can be read alone once the others are filtered out. */
function terms(state: RunState, { requestId }: { requestId: string }): Omit<Act, 'type'> {
  const request = briefRequest(state, requestId);
  const { label, round, kind, question, approvers, within, barred, quorum } = request;
  const rules = kind === 'approval' ? rulesProvedBy(state.plan, label) : request.rules;
  return { requestId, round, kind, question, approvers, within, barred, quorum, rules };
}

/** A whole view has the notes of every round, which would make the export of a run grow with the square of its rounds. */
function briefRequest(state: RunState, requestId: string): Request {
  return viewRequest(state, findRequest(state, requestId), true);
}

const proofs = new WeakMap<Plan, Map<string, { id: string }[]>>();

function rulesProvedBy(plan: Plan, gate: string): string[] {
  const known =
    proofs.get(plan) ??
    byLabel(plan.manifest.rules.flatMap(({ id, provedBy }) => provedBy.map((label) => ({ label, id }))));
  proofs.set(plan, known);
  return known.get(gate)?.map(({ id }) => id) ?? [];
}

function asked(state: RunState, event: { requestId: string }): Omit<Act, 'type'> {
  return { ...terms(state, event), subject: findRequest(state, event.requestId).subject };
}
