import { fieldsOf, kindOf, templateOf } from '../../runtime/presentation/form-fields.js';
import { keysText, keyText, placeText } from '../../runtime/presentation/places.js';
import { ANSWERED_BY, byLatestRound, listed, whatANoDoes, whoMayAnswer } from '../../runtime/presentation/terms.js';
import { moment } from '../../runtime/presentation/time.js';
import { includesName, isApprover, isGroup } from '../../schemas/manifest/people.js';
import { isOpen, type Request } from '../../schemas/run/views.js';
import { printable } from '../../schemas/values/text.js';
import { osUser, type StoreOptions } from '../options/common.js';
import { colours } from '../process/output.js';
import { command } from './command.js';
import type { Length } from './items.js';
import { changeLines, subjectLines } from './subject.js';
import { abridged, columns, paragraphs, quoted } from './text.js';

const { bold, cyan, dim } = colours;
const SHORT_BLOCK = 60;
const SHORT_KEYS = 12;

/** What a yes does, where the question does not say it. */
const YES_EFFECTS: Record<Request['kind'], string | undefined> = {
  approval: undefined,
  hold: undefined,
  budget: 'pays for one more kickback',
  suspend: undefined,
};

/** All that a person needs to decide: the question, its subject, what was said before and what an answer does. */
export function requestLines(request: Request, store: StoreOptions, length: Length = 'short'): string[] {
  const most = length === 'short' ? SHORT_BLOCK : Number.POSITIVE_INFINITY;
  const rest = command(store, 'show', request.id);
  const round = request.round > 1 ? `, round ${request.round}` : '';
  const facts = [...factsOf(request), ...itemFacts(request, length)].flatMap(([name, fact]) =>
    fact ? [[dim(name), fact]] : [],
  );
  return paragraphs([
    [`${cyan('?')} ${bold(printable(request.question))} ${dim(`(${printable(placeText(request))}${round})`)}`],
    abridged(subjectLines(request), most, rest),
    abridged(noteLines(request), most, rest),
    abridged(changeLines(request), most, rest),
    columns(facts, '  '),
  ]);
}

/** The commands that answer a request. */
export function answerLines(request: Request, store: StoreOptions): string[] {
  const answer = (name: string, ...flags: string[]): string =>
    `  ${cyan(command(store, name, request.id, ...flags, ...identityFlags(request)))}`;
  if (ANSWERED_BY[request.kind] === 'reply') return [answer('reply', '--value', templateOf(request.form))];
  const needsForm = fieldsOf(request.form)?.some(({ required }) => required);
  const [target, ...others] = request.targets;
  const refuse = (home: string | undefined, ...flags: string[]): string =>
    answer(
      'refuse',
      '--note',
      home ? 'what to fix' : 'why not',
      ...(home && others.length > 0 ? ['--target', home] : []),
      ...flags,
    );
  return [
    answer('approve', ...(needsForm ? ['--form', templateOf(request.form)] : [])),
    refuse(target),
    ...request.routes.flatMap((route) =>
      pickableKeys(route).length > 0 ? [refuse(route.target, '--item', 'KEY')] : [],
    ),
  ];
}

/** The keys among which a no on this route has a choice. */
export function pickableKeys({ items = [] }: Partial<Request['routes'][number]> = {}): string[] {
  return items.length > 1 ? items.map(({ key }) => key) : [];
}

function itemFacts({ routes }: Request, length: Length): [name: string, fact: string][] {
  const keys = [...new Set(routes.flatMap((route) => pickableKeys(route)))];
  const named = length === 'short' ? keys.slice(0, SHORT_KEYS) : keys;
  const more = named.length < keys.length ? ` and ${keys.length - named.length} more` : '';
  return keys.length === 0 ? [] : [['Items', `${printable(named.map(keyText).join(', '))}${more}`]];
}

/** `--as` gets a placeholder, not an approver's name, so that pasting the command cannot answer as someone else. */
function identityFlags({ approvers, barred, answers }: Request): string[] {
  const user = osUser() ?? '';
  const used = [...barred, ...answers.map(({ by }) => by)];
  if (approvers === undefined || (isApprover(approvers, { by: user }) && !includesName(used, user))) return [];
  const [group] = approvers.filter(isGroup);
  return group && approvers.every(isGroup) ? ['--group', group.replace('@', '')] : ['--as', 'NAME'];
}

function noteLines({ notes }: Request): string[] {
  return byLatestRound(notes).flatMap(({ from, by, note, round, items }) => {
    const speaker = by === null ? printable(from) : `${printable(by)} at ${printable(from)}`;
    return [`  In round ${round}, ${speaker} said no${items ? ` to ${keysText(items)}` : ''}:`, ...quoted(note)];
  });
}

function factsOf(request: Request): [name: string, fact: string | undefined][] {
  const { holds, answers, escalation, expiresAt, claim, state } = request;
  const open = isOpen(request);
  const said = answers.map(
    ({ by, approved }) => `${printable(by)} ${approved === undefined ? 'replied' : `said ${approved ? 'yes' : 'no'}`}`,
  );
  return [
    ['State', open ? undefined : state],
    ...holds.map(({ id, description, approvers, authorisedBy }): [string, string] => {
      const owner = approvers ? ` (for ${approvers.join(', ')} to authorise)` : '';
      return [
        'Held by',
        printable(`${id}: ${description}${authorisedBy ? ` (authorised by ${authorisedBy})` : owner}`),
      ];
    }),
    ['Approvers', whoMayAnswer(request)],
    [open ? 'So far' : 'Answers', said.join(', ')],
    ...(fieldsOf(request.form) ?? []).map((field, index): [string, string] => {
      const kind = `${kindOf(field)}${field.required ? '' : ', optional'}`;
      const name = ANSWERED_BY[request.kind] === 'reply' ? 'Reply' : 'Form';
      return [
        index === 0 ? name : '',
        printable(`${field.name} (${kind})${field.description ? `: ${field.description}` : ''}`),
      ];
    }),
    [
      'Escalates',
      open && escalation && !escalation.done ? `to ${listed(escalation.to)} at ${moment(escalation.at)}` : undefined,
    ],
    ['Deadline', open && expiresAt ? moment(expiresAt) : undefined],
    ['Claimed', claim && `by ${printable(claim.by)} until ${moment(claim.expiresAt)}`],
    ['A yes', open ? YES_EFFECTS[request.kind] : undefined],
    ['A no', open ? whatANoDoes(request) : undefined],
  ];
}
