import { isStopped, WARNINGS } from '../../runtime/presentation/problems.js';
import { eligibleApprovers, listed } from '../../runtime/presentation/terms.js';
import { fromNow } from '../../runtime/presentation/time.js';
import type { RequestKind } from '../../schemas/run/events.js';
import type { Request, Run } from '../../schemas/run/views.js';
import { printable } from '../../schemas/values/text.js';
import { colours } from '../process/output.js';
import { statusWord } from './outcome.js';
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
    remarks(placeOf(run), ...cautions(run), changedCodeMark(run)),
  ]);
  return columns([['RUN', 'WORKFLOW', 'STATUS', 'STARTED', 'BY', ''].map(heading), ...rows]);
}

function placeOf({ damaged, requests, failures, nodes }: Run): string | undefined {
  if (damaged !== undefined) return printable(damaged);
  const running = nodes.filter(({ status }) => status === 'running');
  const labels = [...requests, ...failures, ...running].map(({ label }) => label);
  if (labels.length === 0) return undefined;
  return `at ${listed(labels.length > 4 ? [...labels.slice(0, 3), `${labels.length - 3} more`] : labels)}`;
}

/** Two lines for each request, so that a long question does not push the rest off the screen. */
export function requestList(requests: readonly Request[]): string[] {
  return requests.flatMap((request) => {
    const { id, question, workflow, label, round, runId, quorum, answers, claim, expiresAt } = request;
    const approvers = eligibleApprovers(request)?.join(', ');
    const details = remarks(
      printable(`${workflow} › ${label}${round > 1 ? `, round ${round}` : ''}`),
      KIND_REMARKS[request.kind],
      runName(runId),
      `asked ${fromNow(request.openedAt)}`,
      approvers && `for ${printable(approvers)}`,
      quorum > 1 && `${answers.length} of ${quorum} yeses`,
      claim && `claimed by ${printable(claim.by)}`,
      expiresAt && `due ${fromNow(expiresAt)}`,
    );
    return [
      `${cyan(printable(id))}  ${bold(printable(question))}`,
      `${' '.repeat(id.length)}  ${remarks(dim(details), changedCodeMark(request))}`,
    ];
  });
}

function cautions({ failures, warnings }: Run): string[] {
  return [
    ...failures.filter(({ inDoubt }) => inDoubt).map(({ label }) => yellow(`${printable(label)} is in doubt`)),
    ...warnings.map(({ code, label }) => red(`${printable(label)} ${WARNINGS[code]}`)),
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
