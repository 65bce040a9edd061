import type { Failure } from '../../schemas/run/events.js';
import { isOver, type Run, type RunStatus } from '../../schemas/run/views.js';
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

export function migrationAdvice(runId: string, store: StoreOptions): string[] {
  const sentence = 'The workflow has changed since this run started. It takes answers, but needs migration to go on:';
  return [yellow(sentence), `  ${cyan(command(store, 'migrate', runId))}`];
}

/** Where a run stands and what can be done about it. */
export function outcomeLines(run: Run, store: StoreOptions, length: 'short' | 'whole' = 'short'): string[] {
  const next = (sentence: string, name: string): string[] => [sentence, `  ${cyan(command(store, name, run.id))}`];
  const waiting = run.requests.length > 1 ? ` with ${counted(run.requests.length, 'open request')}` : '';
  return paragraphs([
    [`The run ${bold(STATUS_COLOURS[run.status](STANDINGS[run.status]))}${waiting}.`],
    ...run.failures.map(({ code, label, message }) => [
      `${red('✗')} ${bold(printable(label))} ${FAILURES[code]}:`,
      ...quoted(message),
    ]),
    ...run.requests.flatMap((request) => [requestLines(request, store, length), answerLines(request, store)]),
    run.needsMigration ? migrationAdvice(run.id, store) : [],
    run.status === 'failed' && !isOver(run) ? next('Once that is mended, go on with:', 'retry') : [],
    run.status === 'running' && !run.needsMigration ? next('Unless a worker has it, drive it with:', 'resume') : [],
  ]);
}
