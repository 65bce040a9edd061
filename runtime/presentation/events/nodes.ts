import type { EventOf } from '../../../schemas/run/events.js';
import { counted } from '../../../schemas/values/text.js';
import { declineText, UNDO_REASONS } from '../endings.js';
import { keysText, keyText } from '../places.js';
import { failureText } from '../problems.js';
import { valueText } from '../subject.js';
import { dayAndTime } from '../time.js';
import { messageText } from '../waits.js';
import {
  by,
  type DescribedEvent,
  described,
  type EventAbout,
  type EventContext,
  type EventDescription,
  namesIn,
} from './description.js';

type NodeEvent = Exclude<DescribedEvent, EventAbout<'run' | 'request' | 'answer' | 'call'>>;

export function describeNodeEvent(event: NodeEvent, context: EventContext): EventDescription {
  const { place, node } = namesIn(context);
  const isMany = (context.items?.length ?? 0) > 1;
  switch (event.type) {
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
    case 'node-resolved':
      return {
        ...described('news', '»', `says that ${place(event)} ${event.done ? 'took' : 'did not take'} effect`),
        person: event.by,
      };
    case 'approval-waived':
      return described('quiet', '–', `${node(event)} is waived`);
    case 'result-dropped':
      return event.message === undefined
        ? described('quiet', '–', `${place(event)} ended after it was voided, so its result is dropped`)
        : described(
            'caution',
            '!',
            `an attempt of ${place(event)} reported back after it was resolved`,
            `${event.message}\n${valueText(event.output)}`.trim(),
          );
    case 'late-success':
      return described(
        'bad',
        '!',
        `${place(event)} ran twice: an attempt that was said to have had no effect has succeeded`,
        valueText(event.output),
      );
    case 'gate-refused':
      return described('bad', '✗', `${node(event)} says no`, event.note);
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
  }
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
