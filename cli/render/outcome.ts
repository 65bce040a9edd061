import type { Failure } from '../../schemas/run/events.js';
import { isOver, type Request, type Run, type RunStatus } from '../../schemas/run/views.js';
import { counted, printable } from '../../schemas/values/text.js';
import type { StoreOptions } from '../options/common.js';
import { colours } from '../process/output.js';
import { command } from './command.js';
import { answerLines, requestLines } from './request.js';
import { paragraphs, quoted } from './text.js';

const { bold, cyan, green, red, yellow } = colours;

const STATUS_COLOURS = { running: cyan, paused: yellow, passed: green, failed: red, cancelled: red };
const STANDINGS = {
  running: 'has work to do',
  paused: 'is paused',
  passed: 'passed',
  failed: 'failed',
  cancelled: 'was cancelled',
};

const FAILURES: Record<Failure['code'], string> = {
  threw: 'threw an error',
  'timed-out': 'timed out',
  interrupted: 'was interrupted',
  'output-invalid': 'returned a value that does not fit its schema',
  'artifact-changed': 'did not start, as an approved file has changed',
  refused: 'was refused',
  'budget-exhausted': 'was refused with no kickbacks left',
  'rule-violated': 'was stopped by a rule',
  unanswerable: 'has nobody who can answer it',
  'irreversible-rework': 'was refused after an irreversible step had started',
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
    return [
      yellow('The run cannot go on under the schemas as they are now:'),
      ...quoted(incompatible),
      ...advice('See what a migration would redo:', command(store, 'migrate', runId, '--dry-run')),
    ];
  }
  const sentence = 'The workflow has changed since this run started. It takes answers, but needs migration to go on:';
  return needsMigration ? advice(yellow(sentence), command(store, 'migrate', runId)) : [];
}

/** Where a run stands and what can be done about it. */
export function outcomeLines(run: Run, store: StoreOptions, length: 'short' | 'whole' = 'short'): string[] {
  const { id, status, failures, requests, warnings } = run;
  const waiting = requests.length > 1 ? ` with ${counted(requests.length, 'open request')}` : '';
  const changedCode = changedCodeAdvice(run, id, store);
  const canRetry = status === 'failed' && !isOver(run) && !failures.some(({ inDoubt }) => inDoubt);
  const canResume = status === 'running' && changedCode.length === 0;
  return paragraphs([
    [`The run ${bold(STATUS_COLOURS[status](STANDINGS[status]))}${waiting}.`],
    ...warnings.map(({ message }) => [`${red('!')} ${bold('Warning:')} ${printable(message)}`]),
    ...failures.flatMap((failure) => [failureLines(failure), failure.inDoubt ? doubtLines(run, failure, store) : []]),
    ...requests.flatMap((request) => [requestLines(request, store, length), answerLines(request, store)]),
    changedCode,
    canRetry ? advice('Once that is mended, go on with:', command(store, 'retry', id)) : [],
    canResume ? advice('Unless a worker has it, drive it with:', command(store, 'resume', id)) : [],
  ]);
}

/** The commands that settle a step that is in doubt. One that is known to have taken effect can only be done. */
export function resolveCommands(runId: string, { label, returned }: Failure, store: StoreOptions): string[] {
  const resolve = (...flags: string[]): string => command(store, 'resolve', [runId, label], ...flags);
  if (!returned) return [resolve('--done'), resolve('--not-done')];
  return [returned.value === undefined ? resolve('--done') : resolve('--done', '--output', '<JSON>')];
}

function failureLines({ code, label, message, causes = [] }: Failure): string[] {
  const reasons = [message, ...causes.map((cause) => `caused by: ${cause}`)];
  return [`${red('✗')} ${bold(printable(label))} ${FAILURES[code]}:`, ...quoted(reasons.join('\n'))];
}

function doubtLines(run: Run, failure: Failure, store: StoreOptions): string[] {
  const name = bold(printable(failure.label));
  const commands = resolveCommands(run.id, failure, store);
  const { returned } = failure;
  if (!returned) return advice(`${name} may have taken effect. Find out whether it did, then say so:`, ...commands);
  const sentence = `${name} has taken effect, and will not be called again.`;
  if (returned.value === undefined) return advice(`${sentence} Pass it with:`, ...commands);
  return [
    `${sentence} It returned:`,
    ...quoted(JSON.stringify(returned.value, null, 2)),
    ...advice('Give the output that it should have:', ...commands),
    ...(isOver(run)
      ? []
      : advice('Or mend the schema, and have that value parsed again:', command(store, 'retry', run.id))),
  ];
}

function advice(sentence: string, ...commands: string[]): string[] {
  return [sentence, ...commands.map((line) => `  ${cyan(line)}`)];
}
