import { html } from 'hono/html';
import { isSameName } from '../../../schemas/manifest/people.js';
import type { Request, Run } from '../../../schemas/run/views.js';
import { barOf, whyNotApprover } from '../../machine/index.js';
import type { Links } from '../../presentation/links.js';
import { isStopped } from '../../presentation/problems.js';
import { listed } from '../../presentation/terms.js';
import { personOf, type Viewer } from '../identity.js';
import type { Sequel } from '../viewer-engine.js';
import { exactly, type Html, inline, notice } from './text.js';

const MOST_NAMED = 4;

/** Why there is no form. For a request that has closed, also what has become of its run, and the way on. */
export function outcomeView(
  links: Links,
  request: Request,
  viewer: Viewer,
  { sequel, bar }: { sequel?: Sequel; bar?: string },
): Html {
  const { state, answers, claim, kind } = request;
  const onward = onwardView(links, request, sequel);
  const [last, people] = [answers.at(-1), inline(listed(answers.map(({ by }) => by)))];
  switch (state) {
    case 'answered':
      if (last?.approved && kind === 'budget')
        return notice('caution', html`<p><strong>Sent back for one more round by ${people}.</strong></p>${onward}`);
      if (last?.approved === false)
        return notice(
          'caution',
          html`<p><strong>${sequel?.declined ? 'Declined' : 'Refused'} by ${inline(last.by)}.</strong></p>${onward}`,
        );
      return notice(
        'good',
        html`<p><strong>${last?.approved ? 'Approved' : 'Answered'} by ${people}.</strong></p>${onward}`,
      );
    case 'superseded': {
      const why = sequel?.reason && html`: ${inline(sequel.reason)}`;
      if (!sequel?.successor && (sequel?.run.ended || sequel?.run.ending))
        return notice('quiet', html`<p>This no longer needs an answer${why}.</p>${onward}`);
      const later = !sequel?.successor && ' Once it is asked again, this page links to the new request.';
      return notice('caution', html`<p><strong>This question has changed</strong>${why}.${later}</p>${onward}`);
    }
    case 'cancelled': {
      const words = sequel?.reason
        ? html`This no longer needs an answer: ${inline(sequel.reason)}.`
        : 'The run ended before this was decided.';
      return notice('quiet', html`<p>${words}</p>${onward}`);
    }
    case 'expired':
      return notice('quiet', html`<p>The deadline passed before this was decided.</p>${onward}`);
    case 'pending':
    case 'claimed': {
      const person = personOf(viewer);
      const seat = request.delegations?.find(({ from }) => isSameName(from, viewer.name));
      if (seat && barOf(request, person) === 'delegated')
        return notice('good', html`Your seat is with ${inline(seat.to)}, who answers instead of you.`);
      const why = bar ?? whyNotApprover(request, person);
      if (why) return notice('quiet', inline(`${why}.`));
      if (!claim) return notice('good', 'Your part is done. This waits for other approvers.');
      return notice(
        'caution',
        html`${inline(claim.by)} has claimed this, so nobody else can answer until ${exactly(claim.expiresAt)}.`,
      );
    }
  }
}

function onwardView(links: Links, { id, runId, state, round }: Request, sequel: Sequel | undefined): Html {
  const { run, successor } = sequel ?? {};
  const words = state === 'superseded' || successor?.round === round ? 'the new request' : `round ${successor?.round}`;
  const next = successor && html`<a class="button" href="${links.request(successor.id)}">Go to ${words}</a>`;
  const again = run?.status === 'running' && html`<a href="${links.request(id)}">Look again</a>`;
  return html`${run && html`<p>${runText(run)}</p>`}<p class="onward">${next}${again}<a href="${links.run(runId)}">Follow the run</a></p>`;
}

/** How a run stands, in words that are within its outline. */
export function runText(run: Run): string {
  const { status, ending, failures, nodes } = run;
  const at = (labels: readonly string[]): string =>
    labels.length > 0 ? ` at ${listed([...new Set(labels)].slice(0, MOST_NAMED))}` : '';
  const where = (wanted: string): string =>
    at(nodes.filter((node) => node.status === wanted && !node.items).map(({ label }) => label));
  const failed = at(failures.map(({ label }) => label));
  if (isStopped(run)) return 'The run is stopped.';
  if (ending && status !== 'failed') return `The run is ending as ${ending}.`;
  const others = failed && ` It has failed${failed}.`;
  switch (status) {
    case 'running':
      return `The run is going on${where('running')}.${others}`;
    case 'paused':
      return `The run now waits${where('waiting')}.${others}`;
    case 'passed':
      return 'The run has passed.';
    case 'failed':
      return `The run has failed${failed}.`;
    case 'declined':
    case 'cancelled':
      return `The run was ${status}.`;
  }
}
