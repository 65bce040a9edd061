import { inspect } from 'node:util';
import { klona } from 'klona/json';
import { digest } from '../../schemas/digest.js';
import { child, isJsonObject, type Json } from '../../schemas/json.js';
import type { Job } from '../machine/index.js';
import { type Context, SUSPENSION, type SuspendContext } from '../workflow.js';
import { describeFile } from './artifacts.js';
import type { Code } from './codebase.js';
import type { Reader } from './stored-values.js';

/** A job with all of its run that the handler may see. */
export interface Task {
  readonly code: Code;
  readonly runId: string;
  readonly job: Job;
  readonly input: Json | undefined;
  readonly outputs: () => Iterable<readonly [label: string, value: Json | undefined]>;
  readonly read: Reader;
}

/** Every value is the handler's own copy, made when it is first read: most handlers read little of a long run. */
export function createContext(
  task: Task,
  signal: AbortSignal,
): Context<unknown, unknown, unknown> & SuspendContext<unknown, unknown> {
  const { code, runId, job, read } = task;
  const { label, round, attempt, reply } = job;
  const input = once(() => klona(read('input', 'input', task.input)));
  const outputs = once(() => copyOutputs(task));
  const previous = once(() => klona(read(label, 'output', job.previous)));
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
    resumed: reply && klona(read(label, 'value', reply.value)),
  };
}

function copyOutputs(task: Task): object {
  const outputs: Record<string, unknown> = {};
  for (const [label, stored] of task.outputs()) {
    const value = readOutput(task, label, stored);
    if (typeof value === 'object' && value !== null) {
      const get = once(() => klona(value));
      Object.defineProperty(outputs, label, { enumerable: true, configurable: true, get });
      // A node without an output is left out, unless its label would then read as something inherited.
    } else if (value !== undefined || label in outputs) outputs[label] = value;
  }
  return Object.defineProperty(outputs, inspect.custom, { value: () => ({ ...outputs }) });
}

function readOutput({ code, read }: Task, label: string, stored: Json | undefined): Json | undefined {
  if (stored === undefined) return undefined;
  if (!isJsonObject(stored) || code.plan.graph.find(label)?.kind !== 'approval') return read(label, 'output', stored);
  const form = read(label, 'form', child(stored, 'form'));
  return form === undefined ? stored : { ...stored, form };
}

function once<Value>(make: () => Value): () => Value {
  let made: { value: Value } | undefined;
  return () => {
    made ??= { value: make() };
    return made.value;
  };
}
