import type { Span } from '@opentelemetry/api';
import { hasHandler, isIrreversible } from '../../../schemas/manifest/nodes.js';
import { messageOf } from '../../errors.js';
import { type Failed, GRACE_MS, type Outcome } from '../../machine/index.js';
import { SUSPENSION, type Suspension } from '../../workflow.js';
import { warn } from '../listener.js';
import { endAttempt, startAttempt, withinSpan } from '../telemetry/spans.js';
import { createContext } from './context.js';
import type { ExecutionContext } from './execution.js';
import { isolated } from './isolation.js';
import { Journal } from './journal.js';
import { type Asked, parseReturned, parseSuspension } from './results.js';
import { addServices } from './services.js';
import { describeThrown, outline } from './thrown.js';

interface Result {
  readonly outcome: Outcome;
  /** The true outcome of an irreversible step that outlasted its timeout. It must be sent too, if it ever comes. */
  readonly late?: Promise<Outcome>;
}

/** Runs one attempt of a handler, within its timeout. It never rejects. */
export function runHandler(execution: ExecutionContext, controller: AbortController): Promise<Result> {
  const span = startAttempt(execution);
  const result = runInTime(execution, controller, span);
  if (span.isRecording()) void result.then(({ outcome }) => endAttempt(span, outcome));
  return result;
}

function runInTime(execution: ExecutionContext, controller: AbortController, span: Span): Promise<Result> {
  const { label, plan, undo } = execution;
  const node = plan.graph.get(label);
  const timeoutMs = hasHandler(node) ? node.timeoutMs : undefined;
  if (timeoutMs === undefined) return call(execution, controller, span).then((outcome) => ({ outcome }));

  const message = `${undo ? 'the undo of ' : ''}"${label}" timed out after ${timeoutMs % 1000 ? `${timeoutMs}ms` : `${timeoutMs / 1000}s`}`;
  const timedOut = (text: string, more?: Failed): Outcome => ({
    ...more,
    kind: 'failed',
    code: 'timed-out',
    message: text,
  });
  return new Promise((resolve) => {
    let isLate = false;
    let cancel = after(timeoutMs, () => {
      isLate = true;
      if (isIrreversible(node)) {
        const outcome = timedOut(`${message}, and had not ended ${GRACE_MS / 1000}s later`);
        cancel = after(GRACE_MS, () => resolve({ outcome, late: running }));
      } else resolve({ outcome: timedOut(message) });
      controller.abort(new DOMException(message, 'TimeoutError'));
    });
    const running = call(execution, controller, span);
    void running.then((outcome) => {
      cancel();
      const hasGivenUp = isLate && outcome.kind === 'failed' && outcome.code === 'threw';
      resolve({ outcome: hasGivenUp ? timedOut(`${message}: ${outcome.message}`, outcome) : outcome });
    });
  });
}

/** The first of these decides: the handler ends, awaits its suspension, is let go, or leaves a stray error. */
function call(execution: ExecutionContext, controller: AbortController, span: Span): Promise<Outcome> {
  const { workflow, plan, label, state } = execution;
  return new Promise((resolve) => {
    let hasEnded = false;
    let hasReturned = false;
    /** An irreversible step is not stopped by a stray error, which is logged with its outcome instead. */
    let stray: string | undefined;
    let asked: Asked | undefined;
    // Once it has called `suspend` it pauses, whatever it goes on to return or throw.
    const end = (outcome?: Outcome): void => {
      if (!hasEnded) resolve(asked || !outcome ? parseSuspension(execution, asked) : withStray(outcome, stray));
      hasEnded = true;
      journal?.close();
    };
    const stop = (outcome: Outcome, reason: string): void => {
      end(outcome);
      controller.abort(new DOMException(reason, 'AbortError'));
    };
    let journal: Journal | undefined;
    const getJournal = (): Journal => {
      journal ??= new Journal(execution, {
        signal: controller.signal,
        isIrreversible: isIrreversible(plan.graph.get(label)),
        stop,
      });
      if (hasEnded || hasReturned) journal.close();
      return journal;
    };
    const counts = (): boolean => !hasEnded && !hasReturned && !controller.signal.aborted;
    const suspend = (detail: unknown, options?: { prefill?: unknown }): Suspension => {
      asked ??= { detail, prefill: options?.prefill };
      const then = (): Promise<never> => new Promise(() => end());
      const suspension = { [SUSPENSION]: true, then } as const;
      return suspension;
    };
    const onStray = (error: unknown): void => {
      if (hasEnded || asked || isIrreversible(plan.graph.get(label))) {
        stray ??= `it left an error unhandled: ${outline(error)}`;
        warn(`"${label}" of run ${state.started.runId} left an error unhandled: ${messageOf(error)}`);
        return;
      }
      const failed = describeThrown(error);
      const message = `"${label}" left an error unhandled: ${failed.message}`;
      stop({ kind: 'failed', ...failed, message }, 'this step left an error unhandled');
    };
    const run = async (): Promise<void> => {
      try {
        const handler = (execution.undo ? workflow.undos : workflow.handlers)?.get(label);
        if (!handler) throw new Error(`"${label}" has no handler`);
        const context = createContext(execution, controller, { suspend, getJournal, counts });
        const providing = addServices(context, execution, controller);
        if (providing) await providing;
        const returned = await Reflect.apply(handler, undefined, [context]);
        hasReturned = true;
        if (journal?.hasOpenCalls) end({ kind: 'passed', hasOpenCalls: true });
        journal?.checkReturn();
        journal?.close();
        const parsing = hasEnded || asked ? undefined : parseReturned(execution, returned);
        end(parsing instanceof Promise ? await parsing : parsing);
      } catch (thrown) {
        end({ kind: 'failed', ...describeThrown(thrown) });
      }
    };
    void isolated(() => withinSpan(span, run), onStray);
  });
}

function withStray(outcome: Outcome, stray: string | undefined): Outcome {
  if (stray === undefined) return outcome;
  if (outcome.kind === 'failed') return { ...outcome, causes: [...(outcome.causes ?? []), stray] };
  return outcome.kind === 'passed' ? { ...outcome, note: stray } : outcome;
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
