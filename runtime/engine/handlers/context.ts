import { klona } from 'klona/json';
import { digest } from '../../../schemas/values/digest.js';
import type { Context, SuspendContext } from '../../workflow.js';
import { lazy } from '../lazy.js';
import { describeFile } from '../values/files.js';
import type { ExecutionContext } from './execution.js';
import { copyOutputs } from './outputs.js';

type AnyContext = Context<unknown, unknown, unknown> & SuspendContext<unknown, unknown>;

/** Every value is the handler's own copy, made when it is first read: most handlers read little of a long run. */
export function createContext(
  execution: ExecutionContext,
  controller: AbortController,
  suspend: AnyContext['suspend'],
): AnyContext {
  const { workflow, state, label, round, attempt, findings, history, replies, isReplied } = execution;
  const { runId } = state.started;
  const input = lazy(() => klona(execution.input));
  const outputs = lazy(() => copyOutputs(execution));
  const previous = lazy(() => klona(execution.previous));
  return {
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
      return digest([workflow.name, runId, label, round]).slice(0, 32);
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
}
