import { declineText } from '../../runtime/presentation/endings.js';
import { awaitedApprovers } from '../../runtime/presentation/people.js';
import { placesText, placeText, placeTexts, requestPlace } from '../../runtime/presentation/places.js';
import { isStopped, WARNINGS } from '../../runtime/presentation/problems.js';
import { tellingValues } from '../../runtime/presentation/telling-values.js';
import { joined, listed } from '../../runtime/presentation/terms.js';
import { fromNow } from '../../runtime/presentation/time.js';
import { waitRemarks } from '../../runtime/presentation/waits.js';
import type { RequestKind } from '../../schemas/run/events.js';
import type { Request, Run } from '../../schemas/run/views.js';
import { printable } from '../../schemas/values/text.js';
import { colours } from '../process/output.js';
import { countLines } from './items.js';
import { statusWord } from './status.js';
import { columns, runName } from './text.js';

const { bold, cyan, dim, red, yellow } = colours;

/** A request of this kind says so in a listing. An approval is the usual one. */
const KIND_REMARKS: Record<RequestKind, string | undefined> = {
  approval: undefined,
  hold: 'hold',
  budget: 'budget',
  suspend: 'suspend',
};

export function runTable(runs: readonly Run[]): string[] {
  const rows = runs.map((run) => [
    printable(run.id),
    printable(run.workflow),
    run.damaged === undefined ? (isStopped(run) ? yellow('stopped') : statusWord(run.status)) : red('damaged'),
    run.damaged === undefined ? fromNow(run.startedAt) : '',
    printable(run.startedBy ?? ''),
    remarks(placeOf(run), ...standingOf(run), ...cautions(run), changedCodeMark(run)),
  ]);
  return columns([['RUN', 'WORKFLOW', 'STATUS', 'STARTED', 'BY', ''].map(heading), ...rows]);
}

function placeOf({ damaged, requests, failures, nodes }: Run): string | undefined {
  if (damaged !== undefined) return printable(damaged);
  const running = nodes.filter(({ status, items }) => status === 'running' && !items);
  const places = placeTexts([...requests, ...failures, ...running]);
  if (places.length === 0) return undefined;
  return `at ${joined(places.length > 4 ? [...places.slice(0, 3), `${places.length - 3} more`] : places)}`;
}

/** How a run is ending, or how far it has come and what it waits for. */
function standingOf(run: Run): (string | false | undefined)[] {
  const { ended, ending, declined, undos, nodes } = run;
  return [
    ending ? `ending as ${ending}` : declined && printable(declineText(declined)),
    undos.length > 0 && `to undo: ${placesText(undos)}`,
    ...(ended || ending ? [] : countLines(nodes.filter(({ status }) => status !== 'passed'))),
    ...waitRemarks(run).map(printable),
  ];
}

/** Runs that wait for a time, a message or their turn. */
export function waitingList(runs: readonly Run[]): string[] {
  return columns(
    runs.map((run) => [cyan(printable(run.id)), printable(run.workflow), remarks(...waitRemarks(run).map(printable))]),
  );
}

/**
 * Two lines for each request, so that a long question does not push the rest off the screen. A call gets a third, with
 * its arguments, since its key says nothing of what is asked.
 */
export function requestList(requests: readonly Request[]): string[] {
  const telling = tellingValues(requests.filter(({ tool }) => tool !== undefined));
  return requests.flatMap((request) => {
    const { id, question, workflow, round, runId, quorum, answers, claim, expiresAt } = request;
    const approvers = awaitedApprovers(request)?.join(', ');
    const { within, delegations = [], recall, startedBy } = request;
    const details = remarks(
      printable(`${workflow} › ${requestPlace(request)}${round > 1 ? `, round ${round}` : ''}`),
      KIND_REMARKS[request.kind],
      runName(runId),
      `asked ${fromNow(request.openedAt)}`,
      approvers && `for ${printable(approvers)}`,
      within && `approvers must match ${listed(within, 'or')}`,
      ...delegations.map(({ from, to }) => printable(`${to} stands in for ${from}`)),
      recall && startedBy && `${printable(startedBy)} may recall it`,
      quorum > 1 && `${answers.length} of ${quorum} yeses`,
      claim && `claimed by ${printable(claim.by)}`,
      expiresAt && `due ${fromNow(expiresAt)}`,
    );
    const values = (telling.get(id) ?? []).map(({ name, text }) => printable(`${name}: ${text}`));
    return [
      `${cyan(printable(id))}  ${bold(printable(question))}`,
      ...(values.length > 0 ? [`${' '.repeat(id.length)}  ${remarks(...values)}`] : []),
      `${' '.repeat(id.length)}  ${remarks(dim(details), changedCodeMark(request))}`,
    ];
  });
}

function cautions({ failures, warnings }: Run): string[] {
  return [
    ...placeTexts(failures.filter(({ inDoubt }) => inDoubt)).map((place) => yellow(`${printable(place)} is in doubt`)),
    ...warnings.map((warning) => red(`${printable(placeText(warning))} ${WARNINGS[warning.code]}`)),
  ];
}

function changedCodeMark({ needsMigration, incompatible }: Run | Request): string | undefined {
  if (incompatible !== undefined) return yellow(`incompatible: ${printable(incompatible)}`);
  return needsMigration ? yellow('needs migration') : undefined;
}

function heading(title: string): string {
  return title && dim(title);
}

function remarks(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(' · ');
}
