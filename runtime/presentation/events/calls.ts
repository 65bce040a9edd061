import type { EventOf } from '../../../schemas/run/events.js';
import { type CallOutcome, callText } from '../calls.js';
import { valueText } from '../subject.js';
import { listed } from '../terms.js';
import { described, type EventAbout, type EventContext, type EventDescription } from './description.js';

const SKIPS: Record<EventOf<'call-skipped'>['status'], string> = {
  invalid: 'with an input that does not fit, and is told why',
  exhausted: 'and is told that it has no calls left',
  repeated: 'as in an earlier round, and gets that result',
};

export function describeCallEvent(event: EventAbout<'call'>, { outcome }: EventContext): EventDescription {
  switch (event.type) {
    case 'call-started':
      // An outline has neither a key nor an input.
      return described('news', '→', `${event.caller} calls ${callText(event)}`, event.item && valueText(event.input));
    case 'call-skipped': {
      const sentence = `${event.caller} calls ${callText({ label: event.label, item: event.key })} ${SKIPS[event.status]}`;
      return described('caution', '⇄', sentence, event.status === 'invalid' ? event.note : undefined);
    }
    case 'call-ended':
      return describeResult(event, outcome);
  }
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
