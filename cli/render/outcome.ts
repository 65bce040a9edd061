import { declineText } from '../../runtime/presentation/endings.js';
import { placesText, placeText } from '../../runtime/presentation/places.js';
import {
  doubtsFirst,
  doubtText,
  FAILURES,
  failureText,
  isOfStoredValues,
  isStopped,
  MENDS,
  remediesFor,
} from '../../runtime/presentation/problems.js';
import type { Manifest } from '../../schemas/manifest/manifest.js';
import type { Failure } from '../../schemas/run/events.js';
import type { Request, Run } from '../../schemas/run/views.js';
import { counted, printable } from '../../schemas/values/text.js';
import type { StoreOptions } from '../options/common.js';
import { colours } from '../process/output.js';
import { advice, command, remedyCommand } from './command.js';
import { countLines, fewOfEach, type Length } from './items.js';
import { answerLines, requestLines } from './request.js';
import { STATUS_COLOURS } from './status.js';
import { paragraphs, quoted } from './text.js';
import { messageSchemaOf, waitBlocks } from './waits.js';

const { bold, red, yellow } = colours;

const STANDINGS = {
  running: 'has work to do',
  paused: 'is paused',
  passed: 'passed',
  declined: 'was declined',
  failed: 'failed',
  cancelled: 'was cancelled',
};

/** What to do about a run that the current code cannot drive. Nothing if it can. */
export function changedCodeAdvice(marked: Run | Request, runId: string, store: StoreOptions): string[] {
  const { needsMigration, incompatible } = marked;
  if (incompatible !== undefined) {
    return [yellow('The run cannot go on under the schemas as they are now:'), ...quoted(incompatible)];
  }
  if (needsMigration && 'ending' in marked) {
    const sentence =
      'The workflow has changed, and a run that is ending cannot be migrated. Under the version that it began with:';
    return advice(yellow(sentence), command(store, marked.status === 'failed' ? 'retry' : 'resume', runId));
  }
  const sentence = 'The workflow has changed since this run started. It takes answers, but needs migration to go on:';
  return needsMigration ? advice(yellow(sentence), command(store, 'migrate', runId)) : [];
}

/** Where a run stands and what can be done about it. */
export function outcomeLines(run: Run, manifest: Manifest, store: StoreOptions, length: Length = 'short'): string[] {
  const { id, failures, requests, warnings } = run;
  const changedCode = changedCodeAdvice(run, id, store);
  return paragraphs([
    standingLines(run),
    countLines(run.nodes, run.ended || run.ending !== undefined),
    ...warnings.map(({ message }) => [`${red('!')} ${bold('Warning:')} ${printable(message)}`]),
    ...fewOfEach(doubtsFirst(failures), length, command(store, 'show', id, '--json'), (failure) => [
      failureLines(failure),
      failure.inDoubt ? doubtLines(run, failure, store) : [],
    ]),
    run.undos.length > 0 ? [`Still to be undone: ${placesText(run.undos)}`] : [],
    ...fewOfEach(requests, length, command(store, 'pending', [], '--run', id), (request) => [
      requestLines(request, store, length),
      answerLines(request, store),
    ]),
    ...waitBlocks(run, manifest, store, length),
    changedCode.length > 0 ? changedCode : nextSteps(run, manifest, store),
    turnLines(run, manifest, store),
    isStuckEnding(run)
      ? advice('To give up on its undos and finally steps instead:', command(store, 'cancel', id, '--abandon'))
      : [],
  ]);
}

function standingLines(run: Run): string[] {
  const { status, ending, declined, requests } = run;
  const paint = STATUS_COLOURS[status];
  const where = declined ? printable(declineText(declined)) : ending;
  const note = declined ? quoted(declined.note) : [];
  const end = declined ? ':' : '.';
  if (ending)
    return [
      `The run ${bold(paint(status === 'failed' ? 'failed while ending' : 'is ending'))} as ${where}${end}`,
      ...note,
    ];
  if (declined) return [`The run ${bold(paint(`was ${where}`))}:`, ...note];
  const waiting = requests.length > 1 ? ` with ${counted(requests.length, 'open request')}` : '';
  return [`The run ${bold(isStopped(run) ? yellow('is stopped') : paint(STANDINGS[status]))}${waiting}.`];
}

/** A step in doubt comes with its own commands, and an ending waits for it. */
function nextSteps(run: Run, manifest: Manifest, store: StoreOptions): string[] {
  const { id, status, ending, failures } = run;
  const hasDoubt = failures.some(({ inDoubt }) => inDoubt);
  if (status === 'running') {
    return ending && hasDoubt ? [] : advice('Unless a worker has it, drive it with:', command(store, 'resume', id));
  }
  const [first] = failures;
  if (!first || run.ended || hasDoubt) return [];
  if (!ending && failures.every(isOfStoredValues))
    return remediesFor(run, first).flatMap((remedy) => advice(`${remedy.when}:`, remedyCommand(remedy, store)));
  const retry = command(store, 'retry', id);
  if (failures.every(({ code, label }) => code === 'timed-out' && messageSchemaOf(manifest, label)))
    return advice('To wait again, or to use a message that came late:', retry);
  return advice(status === 'failed' ? 'Once that is mended, go on with:' : 'To try again what has failed:', retry);
}

/** Nothing else tells whoever leaves a failed run for later that it keeps other runs from starting. */
function turnLines(run: Run, { exclusive }: Manifest, store: StoreOptions): string[] {
  const { id, status, ended, ending, failures } = run;
  if (exclusive === undefined || status !== 'failed' || ended) return [];
  const sentence = `Until this run ends, later runs${exclusive === true ? '' : ` with the same ${printable(exclusive)}`} wait behind it.`;
  const hasOwnWayOut = ending || failures.some(({ inDoubt }) => inDoubt) || failures.every(isOfStoredValues);
  return hasOwnWayOut ? [sentence] : advice(`${sentence} To give way:`, command(store, 'cancel', id));
}

function isStuckEnding(run: Run): boolean {
  const { ending, status, failures } = run;
  return ending !== undefined && (status === 'failed' || isStopped(run) || failures.some(({ inDoubt }) => inDoubt));
}

function failureLines(failure: Failure): string[] {
  const mend = MENDS[failure.code];
  return [
    `${red('✗')} ${bold(printable(placeText(failure)))} ${FAILURES[failure.code]}:`,
    ...quoted(failureText(failure)),
    ...(mend ? [yellow(mend)] : []),
  ];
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
