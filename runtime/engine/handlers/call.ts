import { verdictSchema } from '../../../schemas/run/answers.js';
import { LIMITS } from '../../../schemas/values/limits.js';
import { messageOf } from '../../errors.js';
import { GRACE_MS, isIrreversible, type Outcome } from '../../machine/index.js';
import { SUSPENSION } from '../../workflow.js';
import { describeIssues, type Issue, issuesOf, parseValue } from '../values/parse.js';
import { createContext } from './context.js';
import type { Task } from './task.js';

interface Result {
  readonly outcome: Outcome;
  /** The true outcome of an irreversible step that outlasted its timeout. It must be sent too, if it ever comes. */
  readonly late?: Promise<Outcome>;
}

/** Runs one attempt of a handler, within its timeout. It never rejects. */
export function runHandler(task: Task, controller: AbortController): Promise<Result> {
  const { label } = task.job;
  const node = task.code.plan.graph.get(label);
  const { timeoutMs } = node;
  if (timeoutMs === undefined) return call(task, controller.signal).then((outcome) => ({ outcome }));

  const message = `"${label}" timed out after ${timeoutMs % 1000 ? `${timeoutMs}ms` : `${timeoutMs / 1000}s`}`;
  const timedOut = (text: string): Outcome => ({ kind: 'failed', code: 'timed-out', message: text });
  return new Promise((resolve) => {
    let isLate = false;
    let cancel = after(timeoutMs, () => {
      isLate = true;
      if (isIrreversible(node)) {
        const outcome = timedOut(`${message} and may still take effect: find out before you retry the run`);
        cancel = after(GRACE_MS, () => resolve({ outcome, late: running }));
      } else resolve({ outcome: timedOut(message) });
      controller.abort(new DOMException(message, 'TimeoutError'));
    });
    const running = call(task, controller.signal);
    void running.then((outcome) => {
      cancel();
      resolve({ outcome: isLate && outcome.kind === 'failed' ? timedOut(`${message}: ${outcome.message}`) : outcome });
    });
  });
}

async function call(task: Task, signal: AbortSignal): Promise<Outcome> {
  try {
    const handler = task.code.workflow.handlers?.get(task.job.label);
    if (!handler) throw new Error(`"${task.job.label}" has no handler`);
    return await interpret(task, await Reflect.apply(handler, undefined, [createContext(task, signal)]));
  } catch (thrown) {
    const stack =
      thrown instanceof Error && typeof thrown.stack === 'string' ? thrown.stack.slice(0, STACK_CHARACTERS) : undefined;
    return { kind: 'failed', code: 'threw', message: messageOf(thrown).slice(0, LIMITS.noteCharacters), stack };
  }
}

const STACK_CHARACTERS = 4000;

async function interpret({ code, job: { label } }: Task, returned: unknown): Promise<Outcome> {
  const invalid = (what: string, issues: Issue[]): Outcome => ({
    kind: 'failed',
    code: 'output-invalid',
    message: `"${label}" returned an invalid ${what}: ${describeIssues(issues)}`.slice(0, LIMITS.noteCharacters),
  });
  if (code.plan.graph.get(label).kind === 'check') {
    const { data, error } = verdictSchema.safeParse(returned);
    if (!data) return invalid('verdict', issuesOf(error));
    const { approved, note, target } = data;
    return approved ? { kind: 'passed', note } : { kind: 'refused', note: note ?? '', target };
  }
  const schemas = code.workflow.schemas.nodes.get(label);
  if (typeof returned === 'object' && returned !== null && SUSPENSION in returned) {
    if (!schemas?.detail) return { kind: 'suspended' };
    const parsed = await parseValue(schemas.detail, Reflect.get(Object(returned[SUSPENSION]), 'detail'), 'detail');
    return parsed.issues ? invalid('suspension', parsed.issues) : { kind: 'suspended', detail: parsed.value };
  }
  if (!schemas?.output) return { kind: 'passed' };
  const parsed = await parseValue(schemas.output, returned, 'output');
  return parsed.issues ? invalid('value', parsed.issues) : { kind: 'passed', output: parsed.value };
}

/** `setTimeout` fires at once when given more than 24 days. Returns a function that cancels. */
function after(milliseconds: number, action: () => void): () => void {
  const LONGEST = 2 ** 31 - 1;
  let timer: NodeJS.Timeout;
  const wait = (left: number): void => {
    timer = left > LONGEST ? setTimeout(wait, LONGEST, left - LONGEST) : setTimeout(action, left);
    timer.unref();
  };
  wait(milliseconds);
  return () => clearTimeout(timer);
}
