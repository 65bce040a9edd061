import { klona } from 'klona/json';
import { digest } from '../../../schemas/values/digest.js';
import type { Context, FinallyContext, ItemContext, SuspendContext, UndoContext } from '../../workflow.js';
import { lazy } from '../lazy.js';
import { describeFile } from '../values/files.js';
import type { ExecutionContext } from './execution.js';
import { copyFor, copyOutputs } from './outputs.js';

type AnyContext = Context<unknown, unknown, unknown> & SuspendContext<unknown, unknown>;
type Extras =
  ItemContext<unknown> | FinallyContext | Pick<UndoContext<unknown, unknown, unknown>, 'output' | 'reason' | 'runKey'>;

/** Every value is the handler's own copy, made when it is first read: most handlers read little of a long run. */
export function createContext(
  execution: ExecutionContext,
  controller: AbortController,
  suspend: AnyContext['suspend'],
): AnyContext {
  const { workflow, state, label, item, round, attempt, findings, history, replies, isReplied, undo, outcome } =
    execution;
  const { runId } = state.started;
  const input = lazy(() => copyFor(execution, 'input', execution.input));
  const outputs = lazy(() => copyOutputs(execution));
  const previous = lazy(() => klona(execution.previous));
  const keyOf = (...purpose: string[]): string =>
    digest([workflow.name, runId, label, round, ...(item === undefined ? [] : [{ item }]), ...purpose]).slice(0, 32);
  const context: AnyContext = {
    get input() {
      return input();
    },
    get outputs() {
      return outputs();
    },
    get previous() {
      return previous();
    },
    get idempotencyKey() {
      return undo ? keyOf('undo') : keyOf();
    },
    // Node makes a signal when it is first asked for, which takes longer than the rest of the context.
    get signal() {
      return controller.signal;
    },
    findings: findings.map((finding) => ({ ...finding })),
    history: history.map((finding) => ({ ...finding })),
    label,
    runId,
    round,
    attempt,
    artifact: describeFile,
    suspend,
    replies: replies.map(({ detail, value, by }) => klona({ detail, value, by })),
    resumed: isReplied ? klona(replies.at(-1)?.value) : undefined,
  };
  const add = (extras: Extras): unknown => Object.assign(context, extras);
  if (item !== undefined) add({ item: klona(execution.itemValue), key: item });
  if (undo) add({ output: klona(undo.output), reason: undo.reason, runKey: keyOf() });
  if (outcome) add({ outcome: klona(outcome) });
  return context;
}
