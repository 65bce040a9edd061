import ms from 'ms';
import { counted } from '../../compiler/diagnostics/formats/proof.js';
import type { LoggedEvent } from '../../runtime/engine.js';
import type { EventOf, RunEvent } from '../../schemas/events.js';
import { printable } from '../../schemas/printable.js';
import { colours } from '../output.js';
import { listed, quoted, valueText } from './text.js';
import { fromNow } from './time.js';

const { bold, cyan, dim, green, red, yellow } = colours;

/** One line of ours, and the users' text that goes under it. */
type Entry = readonly [line: string, quote?: string];

/** Tells events in order. It remembers when each node started, to say how long it took. */
export class Narrator {
  readonly #startedAt = new Map<string, string>();

  /** The lines for an event, the first after `prefix` and the rest after `indent`; none if another event says it. */
  tell(event: LoggedEvent, prefix: string, indent: string): string[] {
    const key = 'label' in event ? `${event.label} ${event.runId}` : '';
    const startedAt = event.type === 'node-passed' ? this.#startedAt.get(key) : undefined;
    if (event.type === 'node-started' || event.type === 'node-resumed') this.#startedAt.set(key, event.at);
    else this.#startedAt.delete(key);
    const entry = describe(event);
    if (!entry) return [];
    const [line, quote] = entry;
    const elapsed = startedAt === undefined ? 0 : Date.parse(event.at) - Date.parse(startedAt);
    const took = elapsed >= 100 ? dim(`  ${ms(elapsed)}`) : '';
    return [`${prefix}${line}${took}`, ...(quote ? quoted(quote, `${indent}  `) : [])];
  }
}

function describe(event: RunEvent): Entry | undefined {
  switch (event.type) {
    case 'run-started':
      return [`${cyan('●')} started${by(event.by)}`];
    case 'run-passed':
      return [`${green('●')} the run passed`];
    case 'run-failed':
      return [`${red('●')} the run failed`];
    case 'run-cancelled':
      return [`${red('●')} cancelled${by(event.by)}`, event.note];
    case 'run-retried':
      return [`${cyan('↻')} ${listed(event.labels)} retried${by(event.by)}`];
    case 'run-migrated': {
      const voided = event.voided.length > 0 ? `, which voids ${listed(event.voided)}` : '';
      return [`${cyan('⇢')} migrated to the current workflow${by(event.by)}${voided}`];
    }
    case 'node-started':
      return [dim(`… ${node(event)}${event.attempt > 1 ? `, attempt ${event.attempt}` : ''}`)];
    case 'node-resumed':
      return [dim(`… ${node(event)} goes on with the reply`)];
    case 'node-passed':
      return [`${green('✓')} ${node(event)}${event.kept ? ' keeps its yes: nothing has changed' : ''}`, event.note];
    case 'node-skipped':
      return [dim(`– ${node(event)} is skipped`)];
    case 'approval-waived':
      return [dim(`– ${node(event)} is waived`)];
    case 'node-failed': {
      const retry = event.retryAt === undefined ? '' : ', and will be tried again';
      return [`${red('✗')} ${node(event)} failed (${event.code})${retry}`, event.message];
    }
    case 'node-interrupted':
      return [`${yellow('!')} ${node(event)} was interrupted`];
    case 'result-dropped':
      return [dim(`– ${printable(event.label)} ended after it was voided, so its result is dropped`)];
    case 'gate-refused':
      // A person's no has been told as their answer.
      return event.by === null ? [`${red('✗')} ${node(event)} says no`, event.note] : undefined;
    case 'kickback': {
      const cost =
        event.paidBy === undefined ? `${counted(event.left, 'kickback')} left` : `paid for${by(event.paidBy)}`;
      return [`${yellow('↩')} back to ${bold(printable(event.target))} ${dim(`(${cost})`)}`];
    }
    case 'late-no': {
      const source = `a late no${by(event.by)} at ${printable(event.label)}`;
      return [`${yellow('↩')} ${source} costs nothing; its note goes to ${printable(event.target)}`, event.note];
    }
    case 'rule-violated': {
      const authority = event.authorisedBy === undefined ? '' : `, authorised${by(event.authorisedBy)}`;
      return [`${yellow('!')} ${node(event)} breaks rule ${printable(event.rule)}${authority}`];
    }
    case 'request-opened':
      return [`${cyan('?')} ${node(event)} ${ASKS[event.kind]} ${dim(`· request ${printable(event.requestId)}`)}`];
    case 'request-answered':
      return describeAnswer(event);
    case 'request-escalated':
      return [`${yellow('↑')} ${printable(event.label)} is escalated to ${listed(event.to)}`];
    case 'request-claimed':
      return [dim(`· ${printable(event.label)} is claimed${by(event.by)}, ending ${fromNow(event.expiresAt)}`)];
    case 'request-released':
      return [dim(`· the claim on ${printable(event.label)} ${event.expired ? 'expired' : 'is released'}`)];
    case 'request-closed':
      if (event.state === 'answered') return undefined;
      return [
        `${yellow('–')} the request at ${printable(event.label)} ${event.state === 'expired' ? 'has' : 'is'} ${event.state}`,
      ];
    case 'node-suspended':
      return undefined;
  }
}

const ASKS = {
  approval: 'asks for approval',
  hold: 'is held by a rule',
  budget: 'has no kickbacks left, and asks for one more',
  suspend: 'pauses to ask',
} as const;

function describeAnswer(event: EventOf<'request-answered'>): Entry {
  const [person, label] = [bold(printable(event.by)), printable(event.label)];
  if (event.approved === undefined) return [`${cyan('»')} ${person} replies to ${label}`, valueText(event.value)];
  if (!event.approved) return [`${red('✗')} ${person} says no at ${label}`, event.note];
  const form = event.form === undefined ? '' : valueText(event.form);
  return [`${green('»')} ${person} says yes at ${label}`, `${form}${event.note ?? ''}`];
}

function node({ label, round }: { label: string; round: number }): string {
  return round > 1 ? `${printable(label)} (round ${round})` : printable(label);
}

function by(person: string | null | undefined): string {
  return person ? ` by ${printable(person)}` : '';
}
