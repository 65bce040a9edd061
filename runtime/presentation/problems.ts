import type { Failure } from '../../schemas/run/events.js';
import type { Run } from '../../schemas/run/views.js';
import { placeText } from './places.js';

/** A command that gets a failed run moving again, ends it, or puts on record what a step in doubt did. */
export interface Remedy {
  /** When it is the right one, as the start of a sentence. */
  when: string;
  command: 'cancel' | 'resolve' | 'retry';
  /** These are not yet quoted for a shell. */
  operands: string[];
  flags: string[];
}

/** Each kind of failure, as the rest of a sentence that starts with its node. */
export const FAILURES: Record<Failure['code'], string> = {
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
  'list-invalid': 'could not start its items',
  'wait-invalid': 'could not begin to wait',
  'undo-failed': 'could not be undone',
  'call-mismatch': 'made a call again with another input',
  'calls-open': 'returned while its calls were open',
  'calls-exhausted': 'went on calling a tool that had no calls left',
  'once-limit': 'stored too many results',
};

/** A retry alone meets these again, since the handler gets the same stored results. */
export const MENDS: Partial<Record<Failure['code'], string>> = {
  'call-mismatch':
    'The handler is called again from the top after each pause, and must then make the same calls. This run keeps the first input, which its timeline shows, and a new once() would not remember it. Have the handler give that input again, or cancel the run. Another key makes another call.',
  'calls-open': 'Have the handler wait for all of its calls before it returns, also after one has been declined.',
  'calls-exhausted':
    'Have the handler stop when a call gives the status "exhausted", or raise maxCalls and migrate the run.',
  'once-limit': 'The stored results stay for the whole round. Have the handler end its loop sooner, or cancel the run.',
};

/** The message of a failure, then each of its causes on a line of its own. */
export function failureText({ message, causes = [] }: Pick<Failure, 'message' | 'causes'>): string {
  return [message, ...causes.map((cause) => `caused by: ${cause}`)].join('\n');
}

/** Why a failure that is in doubt needs a person. */
export function doubtText({ returned, ...place }: Pick<Failure, 'label' | 'item' | 'returned'>): string {
  const label = placeText(place);
  return returned
    ? `${label} is irreversible and has taken effect, but has given no output that fits its schema. It will not be run again.`
    : `${label} is irreversible and may have taken effect. Find out whether it did: until someone says, it is not run again.`;
}

/** Whether a failure comes of values that the run has stored, so that a plain retry can only repeat it. */
export function isOfStoredValues({ code }: Failure): boolean {
  return code === 'list-invalid' || code === 'wait-invalid';
}

/** Nothing can be retried until those in doubt are resolved, so they are told first. */
export function doubtsFirst(failures: readonly Failure[]): Failure[] {
  return failures.toSorted((one, other) => Number(other.inDoubt ?? 0) - Number(one.inDoubt ?? 0));
}

/** Whether `remediesFor` offers a retry for any failure of the run. */
export function isRetryOffered(run: Run): boolean {
  const doubts = run.failures.filter(({ inDoubt }) => inDoubt);
  // While a step is in doubt the others have no remedy, and asking about each would search the failures each time.
  const asked = doubts.length > 0 ? doubts : run.failures;
  return asked.some((failure) => remediesFor(run, failure).some(({ command }) => command === 'retry'));
}

/** What can be done about one failure of a run. A step in doubt is never simply retried. */
export function remediesFor(
  run: Pick<Run, 'id' | 'status' | 'ended' | 'ending' | 'failures'>,
  failure: Failure,
): Remedy[] {
  const retry = (when: string): Remedy[] =>
    run.ended ? [] : [{ when, command: 'retry', operands: [run.id], flags: [] }];
  const operands = [run.id, failure.label];
  const item = failure.item === undefined ? [] : ['--item', failure.item];
  const resolve = (when: string, ...flags: string[]): Remedy => ({
    when,
    command: 'resolve',
    operands,
    flags: [...item, ...flags],
  });
  // A run that is ending takes a retry only for an undo or a `finally` step, which leaves it failed.
  const isEnding = run.ending !== undefined && run.status !== 'failed';
  if (!failure.inDoubt) {
    if (run.ended || isEnding || run.failures.some(({ inDoubt }) => inDoubt)) return [];
    if (!isOfStoredValues(failure)) return retry('To try it again');
    const when = 'A retry reads the same values. If they are wrong, end this run and start another';
    return [
      { when, command: 'cancel', operands: [run.id], flags: [] },
      ...retry('If the workflow is wrong, mend it and migrate the run. Then'),
    ];
  }
  const asDone = failure.needsOutput ? ['--done', '--output', '<JSON>'] : ['--done'];
  if (!failure.returned) return [resolve('If it took effect', ...asDone), resolve('If it did not', '--not-done')];
  const done = resolve('To pass it with an output that fits', ...asDone);
  if (failure.returned.value === undefined) return [done];
  return [done, ...retry('Or mend the schema, and have the value parsed again')];
}

/** Whether a run has work to do that the code as it is now may not do. */
export function isStopped({ status, needsMigration, incompatible }: Run): boolean {
  return status === 'running' && (needsMigration || incompatible !== undefined);
}

/** The headline of each kind of warning. Its `message` has the details. */
export const WARNINGS: Record<Run['warnings'][number]['code'], string> = { 'ran-twice': 'ran twice' };
