import type { FilledValue } from '../../../schemas/run/events.js';
import { changeLine } from '../changes.js';
import { abandonedLines, declineText } from '../endings.js';
import { placeText, placeTexts } from '../places.js';
import { valueText } from '../subject.js';
import { joined } from '../terms.js';
import { by, described, type EventAbout, type EventDescription } from './description.js';

export function describeRunEvent(event: EventAbout<'run'>): EventDescription {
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
    case 'run-updated':
      return described(
        'news',
        '⇢',
        'stored values are brought up to date with their schemas',
        filledText(event.filled),
      );
  }
}

function filledText(filled: readonly FilledValue[] = []): string {
  return filled
    .map(({ part, value, ...place }) => {
      const name = part === 'input' ? 'The input' : `The ${part === 'value' ? 'reply' : part} of ${placeText(place)}`;
      return value === undefined ? '' : `${name} is now:\n${valueText(value)}`;
    })
    .join('');
}
