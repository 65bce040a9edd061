import { html } from 'hono/html';
import type { Manifest } from '../../../../schemas/manifest/manifest.js';
import type { Run } from '../../../../schemas/run/views.js';
import { parseArgument } from '../../../engine/values/parse.js';
import type { Links } from '../../../presentation/links.js';
import { doubtText, isRetryOffered } from '../../../presentation/problems.js';
import { cancelBody, resolveBody, sendBody } from '../../api/contract.js';
import { HttpError } from '../../http-error.js';
import { mayCancel } from '../../rights.js';
import type { ViewerEngine } from '../../viewer-engine.js';
import type { Shown } from '../../visibility.js';
import { type Html, inline } from '../text.js';
import { type Action, type ActionField, textField } from './action.js';

const sendPath = (label: string): string => `/send/${encodeURIComponent(label)}`;
const resolvePath = (label: string): string => `/resolve/${encodeURIComponent(label)}`;

/** A link to each thing that this person can do to the run as it stands. */
export function runActionLinks(links: Links, { viewer, operations }: ViewerEngine, run: Run, manifest: Manifest): Html {
  const isGoing = !run.ended && !run.ending;
  const over = new Set(
    run.nodes.filter(({ status }) => status === 'passed' || status === 'skipped').map(({ label }) => label),
  );
  const waits = manifest.nodes.filter(
    (node) =>
      isGoing && node.kind === 'wait' && node.message && !over.has(node.label) && operations.maySend(run, node.label),
  );
  const failures = viewer.operator ? run.failures : [];
  const doubted = new Set(failures.filter(({ inDoubt }) => inDoubt).map(({ label }) => label));
  const mayRetry = viewer.operator && isRetryOffered(run);
  const link = (path: string, words: string): Html =>
    html`<a class="button" href="${links.run(run.id, path)}">${words}</a>`;
  const offered = [
    ...[...doubted].map((label) => link(resolvePath(label), `Resolve ${label}`)),
    ...(mayRetry ? [link('/retry', 'Retry')] : []),
    ...waits.map(({ label }) => link(sendPath(label), `Send to ${label}`)),
    ...(mayCancel(viewer, run) && (isGoing || (viewer.operator && !run.ended)) ? [link('/cancel', 'Cancel run')] : []),
  ];
  return offered.length > 0 ? html`<nav class="operations" aria-label="Act on this run">${offered}</nav>` : html``;
}

function onRun(links: Links, { id, workflow }: Run, path: string): Pick<Action, 'subject' | 'address' | 'back'> {
  const back = links.run(id);
  return {
    subject: html`${inline(workflow)} · <a href="${back}">${inline(id)}</a>`,
    address: links.run(id, path),
    back,
  };
}

export async function sendAction(links: Links, { operations }: ViewerEngine, run: Run, label: string): Promise<Action> {
  operations.requireSender(run, label);
  const node = (await operations.manifest(run.id)).nodes.find((each) => each.label === label);
  if (node?.kind !== 'wait' || !node.message) throw new HttpError(404, 'not-found', 'this run has no such wait');
  return {
    ...onRun(links, run, sendPath(label)),
    title: `Send to ${label}`,
    explanation: inline(node.description ?? 'If the run is not waiting for this message yet, it is kept until then.'),
    fields: [
      node.key !== undefined && textField('key', 'Key', `The value of ${node.key} that this message is for`),
      { name: 'message', schema: node.message },
    ],
    button: 'Send the message',
    // A message without fields has no control.
    async perform({ key, message: value = node.message?.type === 'object' ? {} : undefined }, id) {
      await operations.send(run.id, parseArgument(sendBody, { label, value, key, id }, 'option-invalid'));
      return links.run(run.id);
    },
  };
}

export function cancelAction(links: Links, { viewer, operations }: ViewerEngine, run: Run): Action {
  operations.requireCanceller(run);
  const abandon = { type: 'boolean', default: false, title: 'Skip its undos and finally steps' };
  return {
    ...onRun(links, run, '/cancel'),
    title: 'Cancel this run',
    explanation: run.ending
      ? `This run is already ending as ${run.ending}. If it cannot clean up, an operator can skip what is left.`
      : 'This ends the run for good and closes its requests. Its undos and finally steps still run.',
    fields: [
      textField('note', 'Note', 'Why, for the log', true),
      viewer.operator && run.ending !== undefined && { name: 'abandon', schema: abandon },
    ],
    button: 'Cancel the run',
    ends: true,
    async perform(values) {
      await operations.cancel(run.id, parseArgument(cancelBody, values, 'option-invalid'));
      return links.run(run.id);
    },
  };
}

export function retryAction(links: Links, { operations }: ViewerEngine, run: Run): Action {
  operations.requireOperator('retry a run');
  return {
    ...onRun(links, run, '/retry'),
    title: 'Retry this run',
    explanation: 'What has failed is tried again. What has passed stands.',
    fields: [],
    button: 'Retry the run',
    perform: async () => links.run((await operations.retry(run.id)).id),
  };
}

export async function resolveAction(
  links: Links,
  { operations }: ViewerEngine,
  run: Shown<Run>,
  label: string,
): Promise<Action> {
  operations.requireOperator('resolve a step');
  const node = (await operations.manifest(run.id)).nodes.find((each) => each.label === label);
  if (node?.kind !== 'step' || !node.irreversible)
    throw new HttpError(404, 'not-found', 'this run has no such irreversible step');
  const doubts = run.failures.filter((failure) => failure.inDoubt && failure.label === label);
  const [only] = doubts.length === 1 ? doubts : [];
  // A blank output normally means "use what the step returned". If it returned nothing, send `{}` instead, so that the
  // errors name the fields that are missing.
  const isBlankEmpty = node.output?.type === 'object' && !run.withheld && !doubts.some(({ returned }) => returned);
  const outputHint = node.output ? ' Give its output only if it took effect.' : '';
  return {
    ...onRun(links, run, resolvePath(label)),
    title: `Resolve ${label}`,
    explanation: inline(
      doubts.length === 0 ? `${label} is not in doubt.` : `${doubtText(only ?? { label })}${outputHint}`,
    ),
    fields: [
      node.scope !== undefined && itemField(doubts.flatMap(({ item }) => item ?? [])),
      {
        name: 'done',
        schema: { type: 'boolean', title: 'Did it take effect?', description: 'After a no, it runs again' },
      },
      node.output && { name: 'output', schema: node.output, optional: true },
    ],
    button: 'Resolve the step',
    async perform({ output, ...values }) {
      const given = output === undefined && values.done === true && isBlankEmpty ? {} : output;
      await operations.resolve(
        run.id,
        parseArgument(resolveBody, { ...values, label, output: given }, 'option-invalid'),
      );
      return links.run(run.id);
    },
  };
}

/** An outline has no keys to pick from. */
function itemField(keys: string[]): ActionField {
  if (keys.length === 0) return textField('item', 'Item', 'The key of the item or call');
  return { name: 'item', schema: { type: 'string', title: 'Item', enum: keys } };
}
