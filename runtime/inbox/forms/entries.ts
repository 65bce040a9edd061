import type { Json } from '../../../schemas/values/json.js';
import { printableLines } from '../../../schemas/values/text.js';
import { type Control, looksEmpty } from './controls.js';
import { dateTimeText } from './date-time.js';

/** The text in the controls of a form: as it was posted, or as it is at first. Drawing and reading both go by this. */
export class Entries {
  readonly #posted: URLSearchParams | undefined;

  constructor(posted?: URLSearchParams) {
    this.#posted = posted;
  }

  /** One text for each ticked checkbox, and at most one for any other control. */
  textsOf(control: Control): string[] {
    const { key, kind, initial } = control;
    // A browser posts nothing for checkboxes that are not ticked. Any other control that is missing was not changed.
    if (this.#posted && (kind === 'checkboxes' || this.#posted.has(key))) return this.#posted.getAll(key);
    return initial === undefined || looksEmpty(control, initial) ? [] : textsFor(control, initial);
  }

  /** Whether the control holds anything, or for one with a toggle, whether that is ticked. */
  isGiven(control: Control): boolean {
    const { initial, hasToggle } = control;
    if (hasToggle) return this.#posted?.has(toggleKey(control)) ?? (initial !== undefined && initial !== null);
    if (control.kind === 'group') return control.members.some((member) => this.isGiven(member));
    return this.textsOf(control).some((text) => (control.kind === 'text' ? text : text.trim()) !== '');
  }
}

/** No other key has a colon, since the names of fields are percent-encoded. */
export function toggleKey({ key }: Control): string {
  return `${key}:given`;
}

function textsFor(control: Control, value: Json): string[] {
  const items = Array.isArray(value) ? value : [];
  switch (control.kind) {
    case 'group':
      return [];
    case 'choice':
      return [JSON.stringify(value)];
    case 'checkboxes':
      return items.map((item) => JSON.stringify(item));
    case 'lines':
      return [items.join('\n')];
    case 'date-time':
      return [dateTimeText(value, control) ?? String(value)];
    case 'text':
    case 'number':
      return [String(value)];
    case 'json':
      return [printableLines(JSON.stringify(value, null, 2)).join('\n')];
  }
}
