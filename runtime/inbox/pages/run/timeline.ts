import { html } from 'hono/html';
import { counted } from '../../../../schemas/values/text.js';
import { describeEvent, type EventDescription } from '../../../presentation/event.js';
import type { Links } from '../../../presentation/links.js';
import { placeText } from '../../../presentation/places.js';
import { FAILURES } from '../../../presentation/problems.js';
import { localTime, timeZone } from '../../../presentation/time.js';
import type { Entry, Replay } from '../../replay/replay.js';
import { type Html, inline, quote } from '../text.js';
import { valueView } from '../value.js';
import type { RunAddresses } from './addresses.js';

/** A quote is cut short unless its event is the current one. */
const QUOTE_CHARACTERS = { current: 200_000, other: 400 };

export function timelineView(addresses: RunAddresses, { entries, current = 0, earlier, later }: Replay): Html {
  const { links, runId } = addresses;
  const rows = entries.map((entry, index) => {
    const { event } = entry;
    const { seq, at } = event;
    const { tone, mark, quote: said } = describeEntry(entry) ?? {};
    const { day, clock } = localTime(at);
    const before = entries[index - 1]?.event;
    const isCurrent = seq === current;
    const output =
      isCurrent &&
      !isSummary(entry) &&
      event.type === 'node-passed' &&
      event.output !== undefined &&
      valueView(event.output, links.run(runId, `/events/${seq}`));
    return html`${(!before || localTime(before.at).day !== day) && html`<li class="day">${day} ${timeZone(at)}</li>`}
      <li id="event-${seq}" class="${seq > current ? 'ahead' : ''}" aria-current="${isCurrent ? 'step' : 'false'}">
        <span class="mark ${tone}" aria-hidden="true">${mark}</span>
        <div>
          <a href="${addresses.event(seq)}">${wordsOf(entry)}</a>
          ${requestLink(links, entry)}
          ${said && quote(said, QUOTE_CHARACTERS[isCurrent ? 'current' : 'other'])}${output}
        </div>
        <time datetime="${at}">${clock}</time>
      </li>`;
  });
  const more = (seq: number | undefined, words: string): Html =>
    html`${seq !== undefined && html`<p><a href="${addresses.event(seq, `event-${seq}`)}">${words}</a></p>`}`;
  return html`${more(earlier, 'Earlier events')}<ol class="timeline">${rows}</ol>${more(later, 'Later events')}`;
}

export function requestLink(links: Links, entry: Entry): Html | undefined {
  const { event } = entry;
  if (event.type !== 'request-opened' || isSummary(entry)) return undefined;
  return html`<a class="aside" href="${links.request(event.requestId)}">see the request</a>`;
}

/** As the terminal says it, but for those who do not know its marks and codes. */
export function describeEntry({ event, ...context }: Entry): EventDescription | undefined {
  const description = describeEvent(event, context);
  if (!description) return undefined;
  switch (event.type) {
    case 'node-started':
      return { ...description, aside: 'starts' };
    case 'node-passed':
      return event.kept ? description : { ...description, aside: 'passes' };
    case 'node-failed': {
      const { code, round, noEffect, retryAt } = event;
      const sentence = `${placeText(event)}${round > 1 ? ` (round ${round})` : ''} ${FAILURES[code]}`;
      const remarks = [noEffect && 'it had no effect', retryAt && 'it will be tried again'].filter(Boolean);
      return { ...description, sentence, aside: remarks.length > 0 ? `(${remarks.join(', and ')})` : undefined };
    }
    default:
      return description;
  }
}

export function wordsOf(entry: Entry): Html {
  const { person, sentence = '', aside } = describeEntry(entry) ?? {};
  const rest = [aside, entry.hiddenItems && `(${counted(entry.hiddenItems, 'item')})`].filter(Boolean).join(' ');
  return html`${person && html`<strong>${inline(person)}</strong> `}${inline(sentence)}${rest && html` <span class="faint">${inline(rest)}</span>`}`;
}

function isSummary({ items = [], hiddenItems = items.length }: Entry): boolean {
  return hiddenItems > 1;
}
