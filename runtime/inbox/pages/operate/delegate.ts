import { html } from 'hono/html';
import { isGroup, isSameName } from '../../../../schemas/manifest/people.js';
import { isOpen, type Request } from '../../../../schemas/run/views.js';
import { parseArgument } from '../../../engine/values/parse.js';
import type { Links } from '../../../presentation/links.js';
import { anyOf } from '../../../presentation/terms.js';
import { delegateBody } from '../../api/contract.js';
import { HttpError } from '../../http-error.js';
import type { Viewer } from '../../identity.js';
import { ownSeat } from '../../rights.js';
import type { ViewerEngine } from '../../viewer-engine.js';
import { type Html, inline } from '../text.js';
import { type Action, type ActionField, textField } from './action.js';

export function delegateLink(links: Links, viewer: Viewer, request: Request): Html {
  if (!isOpen(request) || !request.delegable) return html``;
  const seat = ownSeat(viewer, request);
  const hasVote =
    seat !== undefined && !request.answers.some(({ by, onBehalfOf = by }) => isSameName(onBehalfOf, seat));
  if (!hasVote && !viewer.operator) return html``;
  return html`<a class="button" href="${links.request(request.id, '/delegate')}">Delegate</a>`;
}

export function delegateAction(links: Links, { viewer, operations }: ViewerEngine, request: Request): Action {
  operations.requireSeat(request);
  const { id, question, delegable, delegations = [] } = request;
  if (!delegable) throw new HttpError(404, 'not-found', 'the seats of this request cannot be handed on');
  const back = links.request(id);
  const held = delegations.map(({ from, to }) => ` The seat of ${from} is now with ${to}.`).join('');
  return {
    title: viewer.operator ? 'Hand a seat on' : 'Hand your seat on',
    subject: html`<a href="${back}">${inline(question)}</a>`,
    explanation: inline(
      `Someone else answers this one request instead. To take a seat back, name its own approver.${held}`,
    ),
    fields: [
      viewer.operator && seatField(request),
      textField('to', 'Hand it to', `The name that they sign in with. They must be ${anyOf(delegable)}`),
    ],
    button: 'Hand it on',
    address: links.request(id, '/delegate'),
    back,
    async perform(values) {
      await operations.delegate(id, parseArgument(delegateBody, values, 'option-invalid'));
      return back;
    },
  };
}

/** An outline has no computed approvers to pick from. */
function seatField({ approvers = [] }: Request): ActionField {
  const seats = [...new Set(approvers.filter((name) => !isGroup(name)))];
  if (seats.length === 0) return textField('from', 'Whose seat', 'The name of the approver');
  return { name: 'from', schema: { type: 'string', title: 'Whose seat', enum: seats } };
}
