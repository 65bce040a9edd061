import type { Answer } from '../schemas/run/answers.js';
import type { Request, Run } from '../schemas/run/views.js';
import type { EngineOptions } from './engine/api.js';
import type { App, NeedsServices, ServicesOption } from './services.js';
import { IN_MEMORY } from './stores/sqlite/database.js';
import { createEngine } from './stores/sqlite/index.js';
import type { Workflow } from './workflow.js';

type Unsigned<Given> = Given extends Answer ? Omit<Given, 'by'> & { by?: string } : never;

/** An answer whose `by` defaults to `'tester'`. */
export type TestAnswer = Unsigned<Answer>;

export interface TestOptions extends Pick<EngineOptions, 'onEvent'> {
  /** Decides each request in place, and is asked again while a quorum is short. Returning nothing is silence. */
  answer?: (request: Request) => TestAnswer | undefined | Promise<TestAnswer | undefined>;
  /** Who starts the run. */
  by?: string;
}

/** Runs a workflow in memory, on the real engine, until it ends or no request gets a new answer. */
export function run<Input, Outputs, Services extends object = object>(
  workflow: Workflow<Input, Outputs> & NeedsServices<Services>,
  input: NoInfer<Input>,
  options?: TestOptions & { services?: ServicesOption<NoInfer<Services>> },
): Promise<Run<Outputs>>;
export async function run(
  workflow: Workflow,
  input: unknown,
  options: TestOptions & Pick<App, 'services'> = {},
): Promise<Run<unknown>> {
  const { answer, by = 'starter', onEvent, services } = options;
  const engine = createEngine({ workflows: [workflow], db: IN_MEMORY, onEvent, services });
  try {
    let current: Run<unknown> = await engine.start(workflow, input, { by });
    const silent = new Set<string>();
    for (;;) {
      const request = current.requests.find(({ id }) => !silent.has(id));
      if (!request) return current;
      const given = await answer?.(request);
      if (given !== undefined) await engine.answer(request.id, { ...given, by: given.by ?? 'tester' });
      if ((await engine.request(request.id)).answers.length === request.answers.length) silent.add(request.id);
      current = await engine.resume(current.id);
    }
  } finally {
    await engine.close();
  }
}
