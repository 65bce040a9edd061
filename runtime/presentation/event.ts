import type { EventOf, RunEvent } from '../../schemas/run/events.js';
import { counted } from '../../schemas/values/text.js';
import { listed } from './names.js';
import { valueText } from './subject.js';
import { fromNow } from './time.js';

export type Tone = 'news' | 'good' | 'bad' | 'caution' | 'quiet';

/** An event in words. Every part but the mark may hold users' text as it came. */
export interface EventDescription {
  tone: Tone;
  mark: string;
  /** Who did it, when the sentence starts with them. */
  person?: string;
  sentence: string;
  aside?: string;
  /** What was said or given. */
  quote?: string;
}

const ASKS = {
  approval: 'asks for approval',
  hold: 'is held by a rule',
  budget: 'has no kickbacks left, and asks for one more',
  suspend: 'pauses to ask',
} as const;

/** Nothing for an event that the one before or after it already tells. */
export function describeEvent(event: RunEvent): EventDescription | undefined {
  switch (event.type) {
    case 'run-started':
      return tell('news', '●', `started${by(event.by)}`);
    case 'run-passed':
      return tell('good', '●', 'the run passed');
    case 'run-failed':
      return tell('bad', '●', 'the run failed');
    case 'run-cancelled':
      return tell('bad', '●', `cancelled${by(event.by)}`, event.note);
    case 'run-retried':
      return tell('news', '↻', `${listed(event.labels)} retried${by(event.by)}`);
    case 'run-migrated': {
      const voided = event.voided.length > 0 ? `, which voids ${listed(event.voided)}` : '';
      return tell('news', '⇢', `migrated to the current workflow${by(event.by)}${voided}`);
    }
    case 'node-started':
      return tell('quiet', '…', `${node(event)}${event.attempt > 1 ? `, attempt ${event.attempt}` : ''}`);
    case 'node-resumed':
      return tell('quiet', '…', `${node(event)} goes on with the reply`);
    case 'node-passed':
      return tell('good', '✓', `${node(event)}${event.kept ? ' keeps its yes: nothing has changed' : ''}`, event.note);
    case 'node-skipped':
      return tell('quiet', '–', `${node(event)} is skipped`);
    case 'approval-waived':
      return tell('quiet', '–', `${node(event)} is waived`);
    case 'node-failed': {
      const retry = event.retryAt === undefined ? '' : ', and will be tried again';
      return tell('bad', '✗', `${node(event)} failed (${event.code})${retry}`, event.message);
    }
    case 'node-interrupted':
      return tell('caution', '!', `${node(event)} was interrupted`);
    case 'result-dropped':
      return tell('quiet', '–', `${event.label} ended after it was voided, so its result is dropped`);
    case 'gate-refused':
      // A person's no has been told as their answer.
      return event.by === null ? tell('bad', '✗', `${node(event)} says no`, event.note) : undefined;
    case 'kickback': {
      const cost =
        event.paidBy === undefined ? `${counted(event.left, 'kickback')} left` : `paid for${by(event.paidBy)}`;
      return { ...tell('caution', '↩', `back to ${event.target}`), aside: `(${cost})` };
    }
    case 'late-no': {
      const source = `a late no${by(event.by)} at ${event.label}`;
      return tell('caution', '↩', `${source} costs nothing; its note goes to ${event.target}`, event.note);
    }
    case 'rule-violated': {
      const authority = event.authorisedBy === undefined ? '' : `, authorised${by(event.authorisedBy)}`;
      return tell('caution', '!', `${node(event)} breaks rule ${event.rule}${authority}`);
    }
    case 'request-opened':
      return tell('news', '?', `${node(event)} ${ASKS[event.kind]}`);
    case 'request-answered':
      return { ...describeAnswer(event), person: event.by };
    case 'request-escalated':
      return tell('caution', '↑', `${event.label} is escalated to ${listed(event.to)}`);
    case 'request-claimed':
      return tell('quiet', '·', `${event.label} is claimed${by(event.by)}, ending ${fromNow(event.expiresAt)}`);
    case 'request-released':
      return tell('quiet', '·', `the claim on ${event.label} ${event.expired ? 'expired' : 'is released'}`);
    case 'request-closed':
      if (event.state === 'answered') return undefined;
      return tell(
        'caution',
        '–',
        `the request at ${event.label} ${event.state === 'expired' ? 'has' : 'is'} ${event.state}`,
      );
    case 'run-updated':
      return (
        event.filled &&
        tell('quiet', '·', `new defaults are filled in: ${listed(event.filled.map(({ label }) => label))}`)
      );
    case 'node-resolved':
      return {
        ...tell('news', '»', `says that ${event.label} ${event.done ? 'took' : 'did not take'} effect`),
        person: event.by,
      };
    case 'late-success':
      return tell(
        'bad',
        '!',
        `${event.label} ran twice: an attempt that was said to have had no effect has succeeded`,
        valueText(event.output),
      );
    case 'backoff-ended':
    case 'node-suspended':
      return undefined;
  }
}

function describeAnswer({ label, approved, note, form, value }: EventOf<'request-answered'>): EventDescription {
  if (approved === undefined) return tell('news', '»', `replies to ${label}`, valueText(value));
  if (!approved) return tell('bad', '✗', `says no at ${label}`, note);
  return tell('good', '»', `says yes at ${label}`, `${valueText(form)}${note ?? ''}`);
}

function tell(tone: Tone, mark: string, sentence: string, quote?: string): EventDescription {
  return { tone, mark, sentence, quote };
}

function node({ label, round }: { label: string; round: number }): string {
  return round > 1 ? `${label} (round ${round})` : label;
}

function by(person: string | null | undefined): string {
  return person ? ` by ${person}` : '';
}
