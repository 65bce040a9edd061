import { html } from 'hono/html';
import { parseArgument } from '../../../engine/values/parse.js';
import type { Links } from '../../../presentation/links.js';
import { startBody } from '../../api/contract.js';
import type { Site } from '../../environment.js';
import type { ViewerEngine } from '../../viewer-engine.js';
import { layout } from '../layout.js';
import { type Html, inline, notice } from '../text.js';
import { type Action, textField } from './action.js';

function startAddress(links: Links, name: string): string {
  return links.to(`/new-run/${encodeURIComponent(name)}`);
}

export function workflowsPage(site: Site, { viewer, operations }: ViewerEngine): Html {
  const rows = operations
    .startable()
    .map(
      ({ name, description }) =>
        html`<li><div><a href="${startAddress(site.links, name)}">${inline(name)}</a>${description && html`<p>${inline(description)}</p>`}</div></li>`,
    );
  const list =
    rows.length > 0 ? html`<ul class="rows">${rows}</ul>` : notice('quiet', 'There is no workflow that you may start.');
  return layout(
    site,
    { title: 'Start a run', viewer, tab: 'start' },
    html`<div class="title"><h1>Start a run</h1></div>${list}`,
  );
}

export function startAction(links: Links, { operations }: ViewerEngine, workflow: string): Action {
  const { description, input } = operations.requireStartable(workflow);
  return {
    title: `Start ${workflow}`,
    subject: html`A new run`,
    explanation: inline(description ?? 'The run is started in your name.'),
    fields: [
      { name: 'input', schema: input },
      textField('id', 'Run id', 'Everyone who is signed in can see it. Without one, an id is made up', true),
    ],
    button: 'Start the run',
    address: startAddress(links, workflow),
    back: links.to('/new-run'),
    async perform(values, once) {
      const body = parseArgument(startBody, { workflow, id: `run-${once}`, ...values }, 'option-invalid');
      return links.run((await operations.start(body)).id);
    },
  };
}
