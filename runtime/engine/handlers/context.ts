import { klona } from 'klona/json';
import { digest } from '../../../schemas/values/digest.js';
import { type Context, SUSPENSION, type SuspendContext } from '../../workflow.js';
import { lazy } from '../lazy.js';
import { describeFile } from '../values/files.js';
import { copyOutputs } from './outputs.js';
import type { Task } from './task.js';

/** Every value is the handler's own copy, made when it is first read: most handlers read little of a long run. */
export function createContext(
  task: Task,
  signal: AbortSignal,
): Context<unknown, unknown, unknown> & SuspendContext<unknown, unknown> {
  const { code, state, job, read } = task;
  const { runId } = state.started;
  const { label, round, attempt, reply } = job;
  const input = lazy(() => klona(read('input', 'input', state.started.input)));
  const outputs = lazy(() => copyOutputs(task));
  const previous = lazy(() => klona(read(label, 'output', job.previous)));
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
      return digest([code.workflow.name, runId, label, round]).slice(0, 32);
    },
    findings: job.findings.map((finding) => ({ ...finding })),
    history: job.history.map((finding) => ({ ...finding })),
    label,
    runId,
    round,
    attempt,
    signal,
    artifact: describeFile,
    suspend: (detail) => ({ [SUSPENSION]: { detail } }),
    replies: [],
    resumed: reply && klona(read(label, 'value', reply.value)),
  };
}
