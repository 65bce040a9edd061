import type { Change } from '../../schemas/changes/change.js';
import type { EventOf, FilledValue, Place, RequestKind, RunEvent } from '../../schemas/run/events.js';
import { counted, printable } from '../../schemas/values/text.js';
import { type CallOutcome, callText } from './calls.js';
import { abandonedLines, declineText, UNDO_REASONS } from './endings.js';
import type { TimelineEntry } from './items.js';
import { keysText, keyText, placeText, placeTexts } from './places.js';
import { failureText } from './problems.js';
import { valueText } from './subject.js';
import { delegationText, joined, listed } from './terms.js';
import { dayAndTime, fromNow } from './time.js';
import { messageText } from './waits.js';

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
  outside: 'not among the people and groups that it is limited to',
  delegated: 'had handed their seat on',
};

const SKIPS: Record<EventOf<'call-skipped'>['status'], string> = {
  invalid: 'with an input that does not fit, and is told why',
  exhausted: 'and is told that it has no calls left',
  repeated: 'as in an earlier round, and gets that result',
};

/** What `sumUpItems` knows of an event, and for an answer the kind of its request. */
type Context = Omit<TimelineEntry<RunEvent>, 'event'> & { asked?: RequestKind };

/** Gives nothing for an event that would only repeat its neighbour in the log. With `items`, the words are about them all. */
export function describeEvent(event: RunEvent, context: Context = {}): EventDescription | undefined {
  const { items, outcome } = context;
  const isMany = items !== undefined && items.length > 1;
  const place = (at: Place): string => (items ? `${at.label} for ${keysText(items)}` : placeText(at));
  const node = (at: Place & { round: number }): string => `${place(at)}${at.round > 1 ? ` (round ${at.round})` : ''}`;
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
      return described('caution', '●', `the run was ${declineText(event)}`);
    case 'each-started':
      // In a later round, the items that were not sent back do not start again.
      return described(
        'quiet',
        '…',
        `${node(event)} ${event.round > 1 ? 'has' : 'starts'} ${counted(event.items, 'item')}`,
      );
    case 'item-declined':
      // An outline has no keys.
      return described(
        'caution',
        '–',
        `${event.item === '' ? 'an item' : keyText(event.item)} is ${declineText(event)}`,
      );
    case 'call-started':
      // An outline has neither a key nor an input.
      return described('news', '→', `${event.caller} calls ${callText(event)}`, event.item && valueText(event.input));
    case 'call-skipped': {
      const sentence = `${event.caller} calls ${callText({ label: event.label, item: event.key })} ${SKIPS[event.status]}`;
      return described('caution', '⇄', sentence, event.status === 'invalid' ? event.note : undefined);
    }
    case 'call-ended':
      return describeResult(event, outcome);
    case 'wait-started':
      return described('news', '…', `${node(event)} waits ${awaited(event, isMany)}`);
    case 'message-received':
      return described(
        'news',
        '»',
        `${messageText(event.key)} is sent to ${event.label}${by(event.by)}`,
        valueText(event.value),
      );
    case 'undo-started': {
      const attempt = event.attempt > 1 ? `, attempt ${event.attempt}` : '';
      return described('quiet', '…', `${node(event)} is being undone because ${UNDO_REASONS[event.reason]}${attempt}`);
    }
    case 'undo-passed':
      return described('caution', '↶', `${node(event)} is undone`);
    case 'undo-failed': {
      const code = event.code === 'undo-failed' ? '' : ` (${event.code})`;
      return described('bad', '✗', `the undo of ${node(event)} failed${code}${retried(event)}`, failureText(event));
    }
    case 'undo-interrupted':
      return described('caution', '!', `the undo of ${node(event)} ${interrupted(event)}`);
    case 'run-failed':
      return described('bad', '●', `the run failed${event.final ? ' for good' : ''}`);
    case 'run-cancelled': {
      const { note, abandoned } = event;
      if (!abandoned) return described('bad', '●', `cancelled${by(event.by)}`, note);
      const lines = [...abandonedLines(abandoned), ...(note ? [note] : [])];
      return described('bad', '●', `cancelled and abandoned${by(event.by)}`, lines.join('\n'));
    }
    case 'run-retried': {
      const undos = placeTexts(event.undos ?? []).map((text) => `the undo of ${text}`);
      const all = [...event.labels, ...placeTexts(event.inItems ?? []), ...undos];
      return described('news', '↻', `${joined(all)} retried${by(event.by)}`);
    }
    case 'run-migrated': {
      const allowed = event.allowWeaker ? ' (who allowed weaker controls)' : '';
      const places = [...event.voided, ...placeTexts(event.voidedInItems ?? [])];
      const voided = places.length > 0 ? `, which voids ${joined(places)}` : '';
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
      return described('quiet', '…', `${node(event)} goes on`);
    case 'node-passed':
      return described(
        'good',
        '✓',
        `${node(event)}${event.kept ? ' keeps its yes: nothing has changed' : ''}`,
        isMany ? undefined : event.note,
      );
    case 'node-skipped':
      return described('quiet', '–', `${node(event)} is skipped`);
    case 'approval-waived':
      return described('quiet', '–', `${node(event)} is waived`);
    case 'node-failed': {
      const effect = event.noEffect ? ' and had no effect' : '';
      const returned = event.returned?.value === undefined ? '' : `\nIt returned:\n${valueText(event.returned.value)}`;
      return described(
        'bad',
        '✗',
        `${node(event)} failed (${event.code})${effect}${retried(event)}`,
        `${failureText(event)}${returned}`,
      );
    }
    case 'node-interrupted':
      return described('caution', '!', `${node(event)} ${interrupted(event)}`);
    case 'result-dropped':
      return event.message === undefined
        ? described('quiet', '–', `${place(event)} ended after it was voided, so its result is dropped`)
        : described(
            'caution',
            '!',
            `an attempt of ${place(event)} reported back after it was resolved`,
            `${event.message}\n${valueText(event.output)}`.trim(),
          );
    case 'gate-refused':
      // A person's no is described by their `request-answered`.
      return event.by === null ? described('bad', '✗', `${node(event)} says no`, event.note) : undefined;
    case 'kickback': {
      const cost =
        event.paidBy === undefined ? `${counted(event.left, 'kickback')} left` : `paid for${by(event.paidBy)}`;
      const keys = event.items ?? (event.item === undefined ? undefined : [event.item]);
      return {
        ...described('caution', '↩', `back to ${event.target}${keys ? ` for ${keysText(keys)}` : ''}`),
        aside: `(${cost})`,
      };
    }
    case 'late-no': {
      const source = `a late no${by(event.by)} at ${place(event)}`;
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
      return { ...describeAnswer(event, context), person: event.by };
    case 'answer-barred':
      return {
        ...described('caution', '!', `is turned away at ${place(event)}: ${BARS[event.why]}`),
        person: event.by,
      };
    case 'request-escalated':
      return described('caution', '↑', `${place(event)} is escalated to ${listed(event.to)}`);
    case 'request-delegated':
      return { ...described('news', '⇢', delegationText(event, place(event))), person: event.by };
    case 'request-reminded':
      // The log cannot say whether any webhook passes it on.
      return described('quiet', '·', `a reminder falls due for ${place(event)}`);
    case 'request-claimed':
      return described('quiet', '·', `${place(event)} is claimed${by(event.by)}, ending ${fromNow(event.expiresAt)}`);
    case 'request-released':
      return described('quiet', '·', `the claim on ${place(event)} ${event.expired ? 'expired' : 'is released'}`);
    case 'request-closed':
      if (event.state === 'answered') return undefined;
      return described(
        'caution',
        '–',
        `the request at ${place(event)} ${event.state === 'expired' ? 'has' : 'is'} ${event.state}`,
        event.reason,
      );
    case 'run-updated':
      return event.filled?.length
        ? described('news', '⇢', 'stored values are brought up to date with their schemas', filledText(event.filled))
        : undefined;
    case 'node-resolved':
      return {
        ...described('news', '»', `says that ${place(event)} ${event.done ? 'took' : 'did not take'} effect`),
        person: event.by,
      };
    case 'late-success':
      return described(
        'bad',
        '!',
        `${place(event)} ran twice: an attempt that was said to have had no effect has succeeded`,
        valueText(event.output),
      );
    case 'backoff-ended':
    case 'node-suspended':
    case 'once-stored':
    case 'node-let-go':
      return undefined;
  }
}

function describeAnswer(event: EventOf<'request-answered'>, { asked, isInCall }: Context): EventDescription {
  const { approved, note, form, value, onBehalfOf } = event;
  const label = `${placeText(event)}${onBehalfOf ? ` on behalf of ${onBehalfOf}` : ''}`;
  if (approved === undefined) return described('news', '»', `replies to ${label}`, valueText(value));
  // A yes here approves nothing: it sends the work back.
  if (asked === 'budget')
    return described('caution', '»', `${approved ? 'allows one more' : 'allows no further'} round at ${label}`, note);
  // In a call, a no is one of the results that the caller expects.
  if (!approved) return described(isInCall ? 'caution' : 'bad', isInCall ? '»' : '✗', `says no at ${label}`, note);
  return described('good', '»', `says yes at ${label}`, `${valueText(form)}${note ?? ''}`);
}

function describeResult(event: EventOf<'call-ended'>, outcome: CallOutcome | undefined): EventDescription {
  if (event.status === 'declined') return described('caution', '←', `${callText(event)} returns the no to its caller`);
  const { outputs = [], waived = [] } = outcome ?? {};
  const result = Object.fromEntries(outputs);
  return {
    ...described(
      'good',
      '←',
      `${callText(event)} returns`,
      Object.keys(result).length > 0 ? valueText(result) : undefined,
    ),
    aside: waived.length > 0 ? `(${listed(waived)} ${waived.length > 1 ? 'were' : 'was'} waived)` : undefined,
  };
}

/** One change between two versions, as `diff`, `migrate` and a timeline show it. */
export function changeLine({ effect, message }: Change, paint = (text: string): string => text): string {
  return `${paint(effect.padEnd('stricter'.length))}  ${printable(message)}`;
}

function filledText(filled: readonly FilledValue[] = []): string {
  return filled
    .map(({ part, value, ...place }) => {
      const name = part === 'input' ? 'The input' : `The ${part === 'value' ? 'reply' : part} of ${placeText(place)}`;
      return value === undefined ? '' : `${name} is now:\n${valueText(value)}`;
    })
    .join('');
}

function described(tone: Tone, mark: string, sentence: string, quote?: string): EventDescription {
  return { tone, mark, sentence, quote };
}

function awaited({ until, key }: EventOf<'wait-started'>, isMany: boolean): string {
  if (until === undefined) return `for ${messageText(isMany ? undefined : key)}`;
  return isMany ? 'for a time' : `until ${dayAndTime(until)}`;
}

function retried({ retryAt }: { retryAt?: string }): string {
  return retryAt === undefined ? '' : ', and will be tried again';
}

function interrupted({ crashed }: { crashed?: true }): string {
  return `was interrupted${crashed ? ': its process died' : ''}`;
}

function by(person: string | null | undefined): string {
  return person ? ` by ${person}` : '';
}
