import type { RunEvent } from '../../schemas/run/events.js';
import { describeCallEvent } from './events/calls.js';
import { type EventAbout, type EventContext, type EventDescription, isDescribed } from './events/description.js';
import { describeNodeEvent } from './events/nodes.js';
import { describeRequestEvent } from './events/requests.js';
import { describeRunEvent } from './events/run.js';

export { type EventDescription, isDescribed, type Tone } from './events/description.js';

/** Gives nothing for an event that would only repeat its neighbour in the log. With `items`, the words are about them all. */
export function describeEvent(event: RunEvent, context: EventContext = {}): EventDescription | undefined {
  if (!isDescribed(event)) return undefined;
  if (isAbout(event, 'run')) return describeRunEvent(event);
  if (isAbout(event, 'request') || isAbout(event, 'answer')) return describeRequestEvent(event, context);
  return isAbout(event, 'call') ? describeCallEvent(event, context) : describeNodeEvent(event, context);
}

function isAbout<Topic extends string>(event: RunEvent, topic: Topic): event is EventAbout<Topic> {
  return event.type.startsWith(`${topic}-`);
}
