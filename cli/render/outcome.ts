import { doubtText, FAILURES, failureText, isStopped, remediesFor } from '../../runtime/presentation/problems.js';
import type { Failure } from '../../schemas/run/events.js';
import type { Request, Run, RunStatus } from '../../schemas/run/views.js';
import { counted, printable } from '../../schemas/values/text.js';
import type { StoreOptions } from '../options/common.js';
import { colours } from '../process/output.js';
import { command, remedyCommand } from './command.js';
import { answerLines, requestLines } from './request.js';
import { paragraphs, quoted } from './text.js';

const { bold, cyan, green, red, yellow } = colours;

const STATUS_COLOURS = { running: cyan, paused: yellow, passed: green, declined: yellow, failed: red, cancelled: red };
const STANDINGS = {
  running: 'has work to do',
  paused: 'is paused',
  passed: 'passed',
  declined: 'was declined',
  failed: 'failed',
  cancelled: 'was cancelled',
};

export function statusWord(status: RunStatus): string {
  return STATUS_COLOURS[status](status);
}

/** What to do about a run that the current code cannot drive. Nothing if it can. */
export function changedCodeAdvice(
  { needsMigration, incompatible }: Run | Request,
  runId: string,
  store: StoreOptions,
): string[] {
  if (incompatible !== undefined) {
    return [yellow('The run cannot go on under the schemas as they are now:'), ...quoted(incompatible)];
  }
  const sentence = 'The workflow has changed since this run started. It takes answers, but needs migration to go on:';
  return needsMigration ? advice(yellow(sentence), command(store, 'migrate', runId)) : [];
}

/** Where a run stands and what can be done about it. */
export function outcomeLines(run: Run, store: StoreOptions, length: 'short' | 'whole' = 'short'): string[] {
  const { id, status, failures, requests, warnings } = run;
  const waiting = requests.length > 1 ? ` with ${counted(requests.length, 'open request')}` : '';
  const changedCode = changedCodeAdvice(run, id, store);
  const canRetry =
    status === 'failed' && !run.ended && !failures.some(({ inDoubt }) => inDoubt) && changedCode.length === 0;
  const canResume = status === 'running' && !isStopped(run);
  const standing = isStopped(run) ? yellow('is stopped') : STATUS_COLOURS[status](STANDINGS[status]);
  return paragraphs([
    [`The run ${bold(standing)}${waiting}.`],
    ...warnings.map(({ message }) => [`${red('!')} ${bold('Warning:')} ${printable(message)}`]),
    ...failures.flatMap((failure) => [failureLines(failure), failure.inDoubt ? doubtLines(run, failure, store) : []]),
    ...requests.flatMap((request) => [requestLines(request, store, length), answerLines(request, store)]),
    changedCode,
    canRetry ? advice('Once that is mended, go on with:', command(store, 'retry', id)) : [],
    canResume ? advice('Unless a worker has it, drive it with:', command(store, 'resume', id)) : [],
  ]);
}

function failureLines(failure: Failure): string[] {
  return [`${red('✗')} ${bold(printable(failure.label))} ${FAILURES[failure.code]}:`, ...quoted(failureText(failure))];
}

function doubtLines(run: Run, failure: Failure, store: StoreOptions): string[] {
  const { returned } = failure;
  const remedies = remediesFor(run, failure);
  return [
    yellow(printable(doubtText(failure))),
    ...(returned?.value === undefined ? [] : ['It returned:', ...quoted(JSON.stringify(returned.value, null, 2))]),
    ...remedies.flatMap((remedy) => advice(`${remedy.when}:`, remedyCommand(remedy, store))),
  ];
}

function advice(sentence: string, line: string): string[] {
  return [sentence, `  ${cyan(line)}`];
}
