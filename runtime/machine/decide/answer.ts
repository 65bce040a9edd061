import { nameKey } from '../../../schemas/manifest/people.js';
import { nameRules } from '../../../schemas/manifest/rule-text.js';
import type { TakenAnswer, Via } from '../../../schemas/run/events.js';
import type { Request } from '../../../schemas/run/views.js';
import { isOpen } from '../../../schemas/run/views.js';
import { same } from '../../../schemas/values/json.js';
import { RemandError } from '../../errors.js';
import type { Answerer, CommandOf, ParsedAnswer } from '../commands.js';
import type { RequestState } from '../state.js';
import { admittingGroups, awaits, barOfAnswer, rulesFor, seatHeldBy, whyNotApprover } from '../views/permission.js';
import { closedError, findRequest, viewRequest } from '../views/request.js';
import { passApproval } from './approvals.js';
import { checkClaim } from './claims.js';
import { closeRequest, failRun } from './ending.js';
import { changedFile } from './files.js';
import { keepLateNote } from './late-notes.js';
import { exhaust, kickBack, refuse, wrongRoute } from './refusal.js';
import type { Turn } from './turn.js';

export function answer(turn: Turn, { requestId, answer: given }: CommandOf<'answer'>): void {
  const { state } = turn;
  const request = findRequest(state, requestId);
  const view = viewRequest(state, request);
  const { by, approved, note, target, form, value, givenDigest } = given;
  const items = given.items && [...given.items];
  // While the request is open, a name spelt another way is a try at a second vote, and is told that it does not count.
  const isRepeat = request.answers.some(
    (taken) => (taken.by === by || !isOpen(request)) && isSameAnswer(request, taken, given),
  );
  // The same name can come back with a further group, and so authorise a further rule of a hold.
  if (isRepeat && !awaits(view, given)) return;
  requireApprover(turn, view, given);
  const admission = { groups: admittingGroups(state.plan, view, given), via: viaOf(given) };
  if (!isOpen(request)) throw lostError(turn, request, { ...given, items, ...admission });
  checkClaim(request, given.tokenDigest);
  if (approved === false) checkRoute(turn, request, given);
  else checkYes(view, given);

  const rules = view.kind === 'hold' && approved ? rulesFor(view, given) : undefined;
  const taken = {
    by,
    onBehalfOf: seatHeldBy(view, given),
    approved,
    note,
    target,
    items,
    form,
    value,
    rules,
    ...admission,
  };
  turn.emit({ type: 'request-answered', requestId, label: view.label, item: view.item, ...taken, givenDigest });
  if (approved === false) takeNo(turn, request, given);
  else takeYes(turn, request, by);
}

export function admit(turn: Turn, { requestId, person }: CommandOf<'admit'>): void {
  requireApprover(turn, viewRequest(turn.state, findRequest(turn.state, requestId)), person);
}

function requireApprover(turn: Turn, view: Request, person: Answerer & { approved?: boolean }): void {
  const [why, message] = [barOfAnswer(view, person), whyNotApprover(view, person)];
  if (!why || !message) return;
  const { id: requestId, label, item } = view;
  const isLogged = findRequest(turn.state, requestId).turnedAway?.has(nameKey(person.by));
  if (!isLogged) turn.emit({ type: 'answer-barred', requestId, label, item, by: person.by, via: viaOf(person), why });
  throw new RemandError('not-approver', message);
}

function viaOf({ via = 'library' }: Answerer): Via {
  return via;
}

function isSameAnswer({ givenDigest }: RequestState, taken: TakenAnswer, given: ParsedAnswer): boolean {
  const isGivenAlike = givenDigest !== undefined && givenDigest === given.givenDigest;
  const content = ({ by, approved, note, target, items, form, value }: TakenAnswer | ParsedAnswer): object => ({
    by: nameKey(by),
    approved,
    note,
    target,
    items: items?.toSorted(),
    parsed: isGivenAlike ? undefined : [form, value],
  });
  return same(content(taken), content(given));
}

function lostError(turn: Turn, request: RequestState, given: Omit<TakenAnswer, 'at'>): RemandError {
  const { approved, note } = given;
  const isNo = approved === false && note !== undefined;
  const targets = request.opened.kind === 'approval' ? request.targets : [];
  const reader = isNo
    ? keepLateNote(turn, { node: request.node, round: request.opened.round, targets }, { ...given, note })
    : undefined;
  return closedError(turn.state, request, isNo ? { reader } : undefined);
}

function checkRoute(turn: Turn, { opened: { kind }, node }: RequestState, no: ParsedAnswer): void {
  if (no.target === undefined && no.items === undefined) return;
  const path = no.target === undefined ? 'items' : 'target';
  const message = `a no to a ${kind} request ends the run, so it takes no ${path}`;
  const issue = kind === 'approval' ? wrongRoute(turn.state, node, no) : { path, message };
  if (issue) throw new RemandError('answer-invalid', `${issue.path}: ${issue.message}`, { issues: [issue] });
}

function checkYes(view: Request, given: ParsedAnswer): void {
  if (!awaits(view, given)) {
    const message =
      view.kind === 'hold' && view.quorum === 1
        ? `the rules that ${given.by} may authorise have their yes: "${view.label}" waits for other approvers`
        : `${given.by} has already said yes to "${view.label}": it needs ${view.quorum} different people`;
    throw new RemandError('already-answered', message, { request: view });
  }
  const change = changedFile(view.artifacts, given.files ?? []);
  if (change) throw new RemandError('artifact-changed', `the yes was not taken: ${change} since it was submitted`);
}

function takeYes(turn: Turn, request: RequestState, by: string): void {
  const { kind, quorum = 1, rules = [] } = request.opened;
  const authorised = request.answers.flatMap((taken) => taken.rules ?? []);
  if (request.answers.length < quorum || authorised.length < rules.length) return;
  closeRequest(turn, request, 'answered');
  switch (kind) {
    case 'approval':
      passApproval(turn, request);
      break;
    case 'budget':
      kickBack(turn, request.node, by);
      break;
    case 'hold':
    case 'suspend':
      // The step is ready again.
      break;
    default:
      kind satisfies never;
  }
}

function takeNo(turn: Turn, request: RequestState, { by, note = '', target, items }: ParsedAnswer): void {
  const { kind, label, item, rules = [] } = request.opened;
  closeRequest(turn, request, 'answered');
  switch (kind) {
    case 'approval':
      refuse(turn, request.node, { by, note, target, items });
      break;
    case 'budget':
      exhaust(turn, request.node);
      break;
    case 'hold': {
      const message = `${by} did not let "${label}" break ${nameRules(rules)}: ${note}`;
      failRun(turn, { code: 'rule-violated', label, item, message });
      break;
    }
    case 'suspend':
      throw new Error('a suspend request takes a value, not a no');
    default:
      kind satisfies never;
  }
}
