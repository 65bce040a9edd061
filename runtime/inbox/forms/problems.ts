import { counted, printable } from '../../../schemas/values/text.js';
import type { Issue } from '../../engine/values/parse.js';
import { type Control, titleOf } from './controls.js';
import type { Entries } from './entries.js';

export const NEEDED = 'This is needed.';

/** What is wrong with a form that was sent, at one of its controls or, without a `key`, as a whole. */
export interface Problem {
  key?: string;
  title?: string;
  words: string;
}

/** One for each control that has any, in the order of the form, and then those that belong to no control. */
export function problemsOf(root: Control | undefined, entries: Entries, issues: readonly Issue[]): Problem[] {
  const isAt = ({ path, kind }: Control, issue: Issue): boolean =>
    issue.path === path || (kind !== 'group' && issue.path.startsWith(`${path}.`));
  // The outermost group has no box of its own.
  const controls = root
    ? within(root).filter((control) => control !== root || root.kind !== 'group' || root.hasToggle)
    : [];
  const placed = controls.flatMap((control) => {
    const issue = issues.find((each) => isAt(control, each));
    return issue ? [{ key: control.key, title: titleOf(control), words: wordsFor(control, issue, entries) }] : [];
  });
  const others = issues.filter((issue) => !controls.some((control) => isAt(control, issue)));
  return [...placed, ...others.map(unplaced)];
}

function within(control: Control): Control[] {
  return control.kind === 'group' ? [control, ...control.members.flatMap(within)] : [control];
}

function unplaced({ path, message }: Issue): Problem {
  const words = printable(plainWords(message));
  if (path.split('.')[0] === 'items') return { title: 'Items', words };
  return path === 'note' ? { key: 'note', title: 'Note', words } : { words };
}

function wordsFor(control: Control, { path, message }: Issue, entries: Entries): string {
  if (control.kind !== 'group' && !control.blank && !entries.isGiven(control)) return NEEDED;
  return printable(`${placeIn(control, path.slice(control.path.length + 1))}${plainWords(message)}`);
}

/** People count the entries of a list from 1. */
function placeIn({ type }: Control, path: string): string {
  const [, index, rest] = (type === 'array' && /^(\d+)(?:\.(.+))?$/s.exec(path)) || [];
  if (index === undefined) return path && `At ${path}: `;
  return `Entry ${Number(index) + 1}${rest === undefined ? '' : `, at ${rest}`}: `;
}

const BOUNDS: Record<string, string> = {
  '<=': 'at most',
  '<': 'below',
  '>=': 'at least',
  '>': 'above',
  'exactly ': 'exactly',
};

const EXPECTED: Record<string, string> = {
  int: 'a whole number',
  number: 'a number',
  string: 'text',
  boolean: 'true or false',
  array: 'a list, in [ ]',
  tuple: 'a list, in [ ]',
  object: 'an object, in { }',
  record: 'an object, in { }',
  URL: 'a web address, such as https://example.com',
  'email address': 'an email address, such as name@example.com',
  'ISO date': 'a date, such as 2030-12-31',
  'ISO time': 'a time, such as 09:30',
  'ISO datetime': 'a date and a time, such as 2030-12-31T09:30:00Z',
};

/** Zod's own messages are for programmers. Any other was written by the workflow's author, and stays as it is. */
const REWORDINGS: [RegExp, (...parts: string[]) => string][] = [
  [/^Too \w+: expected \w+ to be ([<>]=?|exactly )(\S+)$/, (sign, limit) => `Must be ${BOUNDS[sign]} ${limit}.`],
  [
    /^Too \w+: expected \w+ to have ([<>]=?|exactly )(\d+) (character|item)s$/,
    (sign, limit, unit) => `Must have ${BOUNDS[sign]} ${counted(Number(limit), unit)}.`,
  ],
  [/^Invalid input: expected \w+, received undefined$/, () => NEEDED],
  [/^Invalid input: expected (\w+), received \w+$/, (type) => `Must be ${EXPECTED[type] ?? type}.`],
  [/^Invalid input: expected (.+)$/, (value) => `Must be ${value}.`],
  [/^Invalid option: expected one of (.+)$/, (values) => `Must be one of ${values.replaceAll('|', ', ')}.`],
  [/^Invalid string: must match pattern (.+)$/, (pattern) => `Is not in the expected form, ${pattern}.`],
  [/^Invalid (?:string|number): must (.+)$/, (demand) => `Must ${demand}.`],
  [/^Invalid (URL|email address|ISO (?:date|time|datetime))$/, (format) => `Must be ${EXPECTED[format]}.`],
  [/^Invalid (UUID|GUID|ULID|IPv\d \w+|ISO duration)$/, (format) => `Must be a valid ${format}.`],
  [/^Unrecognized keys?: (.+)$/, (names) => `Must not have ${names}.`],
  [/^Invalid input$/, () => 'Is not a value that this takes.'],
];

function plainWords(message: string): string {
  for (const [pattern, reword] of REWORDINGS) {
    const match = pattern.exec(message);
    if (match) return reword(...match.slice(1));
  }
  return message;
}
