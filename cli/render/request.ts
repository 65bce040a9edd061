import { fieldsOf, kindOf } from '../../runtime/presentation/form-fields.js';
import { peopleFacts, voterText } from '../../runtime/presentation/people.js';
import { keysText, keyText, requestPlace } from '../../runtime/presentation/places.js';
import {
  ANSWERED_BY,
  answerVerb,
  byLatestRound,
  holdOwnerText,
  listed,
  whatANoDoes,
  whoMayAnswer,
} from '../../runtime/presentation/terms.js';
import { moment } from '../../runtime/presentation/time.js';
import { isOpen, type Request } from '../../schemas/run/views.js';
import { printable } from '../../schemas/values/text.js';
import { formFlags } from '../answering/prefill.js';
import type { StoreOptions } from '../options/common.js';
import { colours } from '../process/output.js';
import { earlierCallLines, irreversibleCallLines } from './calls.js';
import { command } from './command.js';
import type { Length } from './items.js';
import { identityFlags } from './people.js';
import { changeLines, prefillLines, subjectLines } from './subject.js';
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
    [`${cyan('?')} ${bold(printable(request.question))} ${dim(`(${printable(requestPlace(request))}${round})`)}`],
    abridged(subjectLines(request), most, rest),
    earlierCallLines(request, length, rest),
    irreversibleCallLines(request, length, rest),
    abridged(prefillLines(request), most, rest),
    abridged(noteLines(request), most, rest),
    abridged(changeLines(request), most, rest),
    columns(facts, '  '),
  ]);
}

/** The commands that answer a request. */
export function answerLines(request: Request, store: StoreOptions): string[] {
  const answer = (name: string, ...flags: string[]): string =>
    `  ${cyan(command(store, name, request.id, ...flags, ...identityFlags(request)))}`;
  if (ANSWERED_BY[request.kind] === 'reply')
    return formFlags(request, '--value').map((flags) => answer('reply', ...flags));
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
    ...formFlags(request, '--form').map((flags) => answer('approve', ...flags)),
    refuse(target),
    ...request.routes.flatMap((route) =>
      pickableKeys(route).length > 0 ? [refuse(route.target, '--item', 'KEY')] : [],
    ),
    ...(request.delegable
      ? [`  ${cyan(command(store, 'delegate', request.id, '--from', 'NAME', '--to', 'NAME'))}`]
      : []),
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

function noteLines({ notes }: Request): string[] {
  return byLatestRound(notes).flatMap(({ from, by, note, round, items }) => {
    const speaker = by === null ? printable(from) : `${printable(by)} at ${printable(from)}`;
    return [`  In round ${round}, ${speaker} said no${items ? ` to ${keysText(items)}` : ''}:`, ...quoted(note)];
  });
}

function factsOf(request: Request): [name: string, fact: string | undefined][] {
  const { holds, answers, escalation, expiresAt, claim, state } = request;
  const open = isOpen(request);
  const said = answers.map((answer) => `${voterText(answer)} ${answerVerb(answer, request.kind)}`);
  return [
    ['State', open ? undefined : state],
    ...holds.map((hold): [string, string] => [
      'Held by',
      printable(`${hold.id}: ${hold.description} (${holdOwnerText(hold)})`),
    ]),
    ['Approvers', whoMayAnswer(request)],
    [open ? 'So far' : 'Answers', said.join(', ')],
    ...peopleFacts(request),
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
