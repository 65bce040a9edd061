import { klona } from 'klona/json';
import type { CallResult } from '../../../schemas/run/views.js';
import { digest } from '../../../schemas/values/digest.js';
import { historyOf } from '../../machine/index.js';
import type {
  Context,
  FinallyContext,
  ItemContext,
  SuspendContext,
  Tool,
  ToolsContext,
  UndoContext,
} from '../../workflow.js';
import { describeFile } from '../values/files.js';
import { describeIssues, storedForm } from '../values/parse.js';
import { type AttemptControl, CONTROL } from './control.js';
import type { ExecutionContext } from './execution.js';
import type { Journal } from './journal.js';
import { lazyFields } from './lazy-fields.js';
import { copyFor, copyOutputs } from './outputs.js';

type AnyContext = Context<unknown, unknown, unknown> & SuspendContext<unknown, unknown>;
type Extras =
  | ItemContext<unknown>
  | ToolsContext
  | FinallyContext
  | Pick<UndoContext<unknown, unknown, unknown>, 'output' | 'reason' | 'runKey'>;

interface AttemptAccess {
  readonly suspend: AnyContext['suspend'];
  readonly getJournal: () => Journal;
  /** Whether what the handler does still counts. */
  readonly counts: () => boolean;
}

type LazyFields = Pick<AnyContext, 'input' | 'outputs' | 'previous' | 'history' | 'idempotencyKey' | 'signal'>;

/** What the lazy fields are read from, with the copies that have been made so far. */
interface Source {
  readonly execution: ExecutionContext;
  readonly controller: AbortController;
  input?: unknown;
  outputs?: unknown;
  previous?: unknown;
  history?: AnyContext['history'];
}

const addLazyFields = lazyFields<Source, LazyFields>({
  input: (source) => (source.input ??= copyFor(source.execution, 'input', source.execution.input)),
  outputs: (source) => (source.outputs ??= copyOutputs(source.execution)),
  previous: (source) => (source.previous ??= klona(source.execution.previous)),
  history: (source) => (source.history ??= klona(historyOf(source.execution))),
  idempotencyKey: ({ execution }) => (execution.undo ? keyOf(execution, 'undo') : keyOf(execution)),
  // Node makes a signal when it is first asked for, which takes longer than the rest of the context.
  signal: ({ controller }) => controller.signal,
});

function keyOf({ workflow, state, label, round, item }: ExecutionContext, ...purpose: string[]): string {
  const place = [workflow.name, state.started.runId, label, round, ...(item === undefined ? [] : [{ item }])];
  return digest([...place, ...purpose]).slice(0, 32);
}

/** Every value is the handler's own copy, made when it is first read: most handlers read little of a long run. */
export function createContext(
  execution: ExecutionContext,
  controller: AbortController,
  { suspend, getJournal, counts }: AttemptAccess,
): AnyContext {
  const { state, label, item, round, attempt, findings, replies, isReplied, undo, outcome } = execution;
  const { runId } = state.started;
  const fields: Omit<AnyContext, keyof LazyFields> & { readonly [CONTROL]: () => AttemptControl } = {
    findings: findings.map((finding) => ({ ...finding })),
    label,
    runId,
    round,
    attempt,
    artifact: describeFile,
    once: (key, work) => getJournal().once(key, work),
    emit(given) {
      const chunk = storedForm(given, 'the chunk of emit()');
      if (chunk.issues) throw new TypeError(describeIssues(chunk.issues));
      const from = item === undefined ? { label } : { label, item };
      if (counts())
        execution.channel.emit(
          { type: 'chunk', runId, ...from, round, attempt, chunk: chunk.value ?? null },
          execution.execution,
        );
    },
    [CONTROL]: getJournal,
    suspend,
    replies: replies.map(({ detail, value, by }) => klona({ detail, value, by })),
    resumed: isReplied ? klona(replies.at(-1)?.value) : undefined,
  };
  const context = addLazyFields(fields, { execution, controller });
  const add = (extras: Extras): unknown => Object.assign(context, extras);
  if (item !== undefined) add({ item: klona(execution.itemValue), key: item });
  if (execution.node.tools.length > 0) {
    add({ tools: toolsOf(execution, getJournal), calls: klona([...execution.facts]) });
  }
  if (undo) add({ output: klona(undo.output), reason: undo.reason, runKey: keyOf(execution) });
  if (outcome) add({ outcome: klona(outcome) });
  return context;
}

/** With no prototype, so that `tools[name]` is nothing for a name that a model made up. */
function toolsOf({ plan, label }: ExecutionContext, getJournal: () => Journal): Record<string, Tool> {
  const tools: Record<string, Tool> = Object.create(null);
  for (const declared of plan.graph.tools(label)) {
    if (declared.kind !== 'tool') continue;
    const call = (key: string | number, input: unknown): Promise<CallResult> =>
      getJournal().call(declared.label, key, input);
    tools[declared.label] = Object.assign(call, {
      description: declared.description,
      inputSchema: klona(declared.input),
    });
  }
  return tools;
}
