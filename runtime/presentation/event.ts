import type { Change } from '../../schemas/changes/change.js';
import type { EventOf, FilledValue, RequestKind, RunEvent } from '../../schemas/run/events.js';
import { counted, printable } from '../../schemas/values/text.js';
import { failureText } from './problems.js';
import { valueText } from './subject.js';
import { listed } from './terms.js';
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

const ASKS: Record<RequestKind, string> = {
  approval: 'asks for approval',
  hold: 'is held by a rule',
  budget: 'has no kickbacks left, and asks for one more',
  suspend: 'pauses to ask',
};

const BARS: Record<EventOf<'answer-barred'>['why'], string> = {
  'not-listed': 'not one of its approvers',
  starter: 'started the run',
  'earlier-approver': 'approved an earlier gate',
};

/** Gives nothing for an event that would only repeat what its neighbour in the log says. */
export function describeEvent(event: RunEvent): EventDescription | undefined {
  switch (event.type) {
    case 'run-started':
      return described('news', '●', `started${by(event.by)}`);
    case 'run-passed':
      return described('good', '●', 'the run passed');
    case 'run-dequeued':
      return described('news', '●', 'its turn has come');
    case 'run-ending':
      return described('caution', '●', `the run is ending as ${event.status}${by(event.by)}`, event.note);
    case 'run-declined':
      return described('caution', '●', `the run was declined at ${event.label}`);
    case 'each-started':
      return described('quiet', '…', `${node(event)} starts ${counted(event.items, 'item')}`);
    case 'item-declined':
      return described('caution', '–', `${event.item} is declined at ${event.label}`);
    case 'wait-started':
      return described('news', '…', `${node(event)} waits ${event.until ? `until ${event.until}` : 'for a message'}`);
    case 'message-received':
      return described('news', '»', `a message is sent to ${event.label}${by(event.by)}`, valueText(event.value));
    case 'undo-started':
      return described('quiet', '…', `${node(event)} is being undone`);
    case 'undo-passed':
      return described('caution', '↶', `${node(event)} is undone`);
    case 'undo-failed':
      return described('bad', '✗', `the undo of ${node(event)} failed (${event.code})`, failureText(event));
    case 'undo-interrupted':
      return described('caution', '!', `the undo of ${node(event)} was interrupted`);
    case 'run-failed':
      return described('bad', '●', 'the run failed');
    case 'run-cancelled':
      return described('bad', '●', `cancelled${by(event.by)}`, event.note);
    case 'run-retried':
      return described('news', '↻', `${listed(event.labels)} retried${by(event.by)}`);
    case 'run-migrated': {
      const allowed = event.allowWeaker ? ' (who allowed weaker controls)' : '';
      const voided = event.voided.length > 0 ? `, which voids ${listed(event.voided)}` : '';
      return described(
        event.allowWeaker ? 'caution' : 'news',
        '⇢',
        `migrated to the current workflow${by(event.by)}${allowed}${voided}`,
        [...(event.changes ?? []).map((change) => `${changeLine(change)}\n`), filledText(event.filled)].join(''),
      );
    }
    case 'node-started':
      return described('quiet', '…', `${node(event)}${event.attempt > 1 ? `, attempt ${event.attempt}` : ''}`);
    case 'node-resumed':
      return described('quiet', '…', `${node(event)} goes on with the reply`);
    case 'node-passed':
      return described(
        'good',
        '✓',
        `${node(event)}${event.kept ? ' keeps its yes: nothing has changed' : ''}`,
        event.note,
      );
    case 'node-skipped':
      return described('quiet', '–', `${node(event)} is skipped`);
    case 'approval-waived':
      return described('quiet', '–', `${node(event)} is waived`);
    case 'node-failed': {
      const retry = event.retryAt === undefined ? '' : ', and will be tried again';
      const effect = event.noEffect ? ' and had no effect' : '';
      const returned = event.returned?.value === undefined ? '' : `\nIt returned:\n${valueText(event.returned.value)}`;
      return described(
        'bad',
        '✗',
        `${node(event)} failed (${event.code})${effect}${retry}`,
        `${failureText(event)}${returned}`,
      );
    }
    case 'node-interrupted':
      return described('caution', '!', `${node(event)} was interrupted${event.crashed ? ': its process died' : ''}`);
    case 'result-dropped':
      return event.message === undefined
        ? described('quiet', '–', `${event.label} ended after it was voided, so its result is dropped`)
        : described(
            'caution',
            '!',
            `an attempt of ${event.label} reported back after it was resolved`,
            `${event.message}\n${valueText(event.output)}`.trim(),
          );
    case 'gate-refused':
      // A person's no is described by their `request-answered`.
      return event.by === null ? described('bad', '✗', `${node(event)} says no`, event.note) : undefined;
    case 'kickback': {
      const cost =
        event.paidBy === undefined ? `${counted(event.left, 'kickback')} left` : `paid for${by(event.paidBy)}`;
      return { ...described('caution', '↩', `back to ${event.target}`), aside: `(${cost})` };
    }
    case 'late-no': {
      const source = `a late no${by(event.by)} at ${event.label}`;
      const fate =
        event.target === undefined
          ? 'changes nothing; its note is logged'
          : `costs nothing; its note goes to ${event.target}`;
      return described('caution', '↩', `${source} ${fate}`, event.note);
    }
    case 'rule-violated': {
      const authority = event.authorisedBy === undefined ? '' : `, authorised${by(event.authorisedBy)}`;
      return described('caution', '!', `${node(event)} breaks rule ${event.rule}${authority}`);
    }
    case 'request-opened':
      return described('news', '?', `${node(event)} ${ASKS[event.kind]}`);
    case 'request-answered':
      return { ...describeAnswer(event), person: event.by };
    case 'answer-barred':
      return { ...described('caution', '!', `is turned away at ${event.label}: ${BARS[event.why]}`), person: event.by };
    case 'request-escalated':
      return described('caution', '↑', `${event.label} is escalated to ${listed(event.to)}`);
    case 'request-claimed':
      return described('quiet', '·', `${event.label} is claimed${by(event.by)}, ending ${fromNow(event.expiresAt)}`);
    case 'request-released':
      return described('quiet', '·', `the claim on ${event.label} ${event.expired ? 'expired' : 'is released'}`);
    case 'request-closed':
      if (event.state === 'answered') return undefined;
      return described(
        'caution',
        '–',
        `the request at ${event.label} ${event.state === 'expired' ? 'has' : 'is'} ${event.state}`,
        event.reason,
      );
    case 'run-updated':
      return event.filled?.length
        ? described('news', '⇢', 'stored values are brought up to date with their schemas', filledText(event.filled))
        : undefined;
    case 'node-resolved':
      return {
        ...described('news', '»', `says that ${event.label} ${event.done ? 'took' : 'did not take'} effect`),
        person: event.by,
      };
    case 'late-success':
      return described(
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
  if (approved === undefined) return described('news', '»', `replies to ${label}`, valueText(value));
  if (!approved) return described('bad', '✗', `says no at ${label}`, note);
  return described('good', '»', `says yes at ${label}`, `${valueText(form)}${note ?? ''}`);
}

/** One change between two versions, as `diff`, `migrate` and a timeline show it. */
export function changeLine({ effect, message }: Change, paint = (text: string): string => text): string {
  return `${paint(effect.padEnd('stricter'.length))}  ${printable(message)}`;
}

function filledText(filled: readonly FilledValue[] = []): string {
  return filled
    .map(({ label, part, value }) => {
      const name = part === 'input' ? 'The input' : `The ${part === 'value' ? 'reply' : part} of ${label}`;
      return value === undefined ? '' : `${name} is now:\n${valueText(value)}`;
    })
    .join('');
}

function described(tone: Tone, mark: string, sentence: string, quote?: string): EventDescription {
  return { tone, mark, sentence, quote };
}

function node({ label, round }: { label: string; round: number }): string {
  return round > 1 ? `${label} (round ${round})` : label;
}

function by(person: string | null | undefined): string {
  return person ? ` by ${person}` : '';
}
