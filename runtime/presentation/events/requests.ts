import type { EventOf, RequestKind } from '../../../schemas/run/events.js';
import { placeText } from '../places.js';
import { valueText } from '../subject.js';
import { BAR_REASONS, delegationText, listed } from '../terms.js';
import { fromNow } from '../time.js';
import { by, described, type EventAbout, type EventContext, type EventDescription, namesIn } from './description.js';

const ASKS: Record<RequestKind, string> = {
  approval: 'asks for approval',
  hold: 'is held by a rule',
  budget: 'has no kickbacks left, and asks for one more',
  suspend: 'pauses to ask',
};

export function describeRequestEvent(event: EventAbout<'request' | 'answer'>, context: EventContext): EventDescription {
  const { place, node } = namesIn(context);
  switch (event.type) {
    case 'request-opened':
      return described('news', '?', `${node(event)} ${ASKS[event.kind]}`);
    case 'request-answered':
      return { ...describeAnswer(event, context), person: event.by };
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
      return described(
        'caution',
        '–',
        `the request at ${place(event)} ${event.state === 'expired' ? 'has' : 'is'} ${event.state}`,
        event.reason,
      );
    case 'answer-barred':
      return {
        ...described('caution', '!', `is turned away at ${place(event)}: ${BAR_REASONS[event.why]}`),
        person: event.by,
      };
  }
}

function describeAnswer(event: EventOf<'request-answered'>, { asked, isInCall }: EventContext): EventDescription {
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
