import type { Context } from 'hono';
import { html } from 'hono/html';
import { digest } from '../../../../schemas/values/digest.js';
import { hasArtifacts } from '../../../../schemas/values/find-artifacts.js';
import { isJsonObject, type JsonObject } from '../../../../schemas/values/json.js';
import { randomId } from '../../../engine/ids.js';
import { type Environment, shownError } from '../../environment.js';
import { ENTER_TRAP, problemRows } from '../../forms/answer-form.js';
import { type Control, namedControl } from '../../forms/controls.js';
import { controlsView } from '../../forms/controls-view.js';
import { Entries } from '../../forms/entries.js';
import { problemsOf } from '../../forms/problems.js';
import { DIGEST_FIELD, formChanged, readControl, sendMended } from '../../forms/submit.js';
import type { HttpError } from '../../http-error.js';
import { keepForBack, postedForm } from '../../posted.js';
import { layout } from '../layout.js';
import { type Html, inline, notice, sentence } from '../text.js';

// Each thing that can be done to a run has a page of its own: GET shows its form, and POST to the same address does it.

export interface ActionField {
  /** As the engine's errors name it. */
  name: string;
  schema: JsonObject;
  optional?: boolean;
}

export interface Action {
  title: string;
  /** What it is done to. */
  subject: Html;
  explanation: Html | string;
  fields: (ActionField | false | undefined)[];
  button: string;
  /** It ends something for good. */
  ends?: boolean;
  /** The page's own address, and where to go instead of doing it. */
  address: string;
  back: string;
  /** Gives the address to go on to. `once` is the same when the same form is sent twice, as by a double click. */
  perform: (values: JsonObject, once: string) => Promise<string>;
}

const NONCE_FIELD = 'formNonce';

export function textField(name: string, title: string, description: string, optional = false): ActionField {
  return { name, schema: { type: 'string', title, description }, optional };
}

export async function serveAction(context: Context<Environment>, action: Action): Promise<Response> {
  const fields = action.fields.flatMap((field) => field || []);
  const members = fields
    .map(({ name, schema, optional }) => namedControl(name, schema, { optional }))
    .filter((control) => control.kind !== 'group' || control.members.length > 0 || control.hasToggle);
  const root: Control = { ...namedControl('', { type: 'object' }), kind: 'group', members };
  const form: Form = { action, fields, root };
  if (context.req.method !== 'POST') return context.html(actionPage(context, form));

  const posted = await postedForm(context.req);
  try {
    if ((posted.get(DIGEST_FIELD) ?? digest(fields)) !== digest(fields)) throw formChanged();
    const nonce = posted.get(NONCE_FIELD) ?? randomId();
    const next = await sendMended(
      (refused) => readControl(root, posted, refused),
      (values) => action.perform(isJsonObject(values) ? values : {}, digest([nonce, values]).slice(0, 16)),
    );
    return context.redirect(next, 303);
  } catch (thrown) {
    const error = shownError(context, thrown);
    keepForBack(context);
    return context.html(actionPage(context, form, { posted, error }), error.status);
  }
}

interface Form {
  action: Action;
  fields: ActionField[];
  root: Control;
}

function actionPage(
  { var: { site, engine } }: Context<Environment>,
  { action, fields, root }: Form,
  attempt?: { posted: URLSearchParams; error: HttpError },
): Html {
  const { title, subject, explanation, button, ends, address, back } = action;
  const entries = new Entries(attempt?.posted);
  const problems = problemsOf(root, entries, attempt?.error.details.issues ?? []);
  const outcome = attempt?.error.code === 'outcome-unknown' ? 'This may not have arrived.' : 'Nothing was done.';
  const refusal =
    attempt &&
    html`<p><strong>${outcome}</strong> ${problems.length === 0 && sentence(attempt.error.message)}</p>${problems.length > 0 && problemRows(problems)}`;
  const files =
    fields.some(({ schema }) => hasArtifacts(schema)) &&
    notice('caution', 'A file of the server cannot be given here. If one is needed, use the command line there.');
  const content = html`<div class="stack action">
    <div class="title"><p class="faint">${subject}</p><h1>${inline(title)}</h1></div>
    ${refusal && notice('bad', refusal)}${files}
    <form class="card answer" method="post" action="${address}">
      ${ENTER_TRAP}
      <p>${explanation}</p>
      <input type="hidden" name="${DIGEST_FIELD}" value="${digest(fields)}">
      <input type="hidden" name="${NONCE_FIELD}" value="${attempt?.posted.get(NONCE_FIELD) ?? randomId()}">
      ${controlsView(root, entries, problems)}
      <div class="actions"><button class="${ends ? 'ends' : 'primary'}">${button}</button><a class="button" href="${back}">Go back</a></div>
    </form>
  </div>`;
  return layout(site, { title, viewer: engine.viewer }, content);
}
