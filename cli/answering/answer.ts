import type { BuildResult } from '../../compiler/result.js';
import type { LoggedEvent } from '../../runtime/engine/api.js';
import { messageOf, RemandError } from '../../runtime/errors.js';
import { awaits } from '../../runtime/machine/index.js';
import type { Request, Run } from '../../schemas/run/views.js';
import { type AnswerOptions, personOf } from '../options/common.js';
import { CommandError } from '../process/exit.js';
import { printAside } from '../process/output.js';
import { buildProject, findWorkflow, requireSound } from '../project/build.js';
import { importHandlers } from '../project/workflows.js';
import { requestLines } from '../render/request.js';
import { Progress } from '../runs/drive.js';
import { withEngine } from '../store/engine.js';
import { atTerminal, Prompts } from './prompts.js';
import { answerSchemas } from './schemas.js';

type Content = { approved: boolean; note?: string; target?: string; form?: unknown } | { value: unknown };

interface Asking {
  request: Request;
  /** Absent without a terminal, and when the engine is sure to turn the answer down. */
  prompts: Prompts | undefined;
  submit: (content: Content) => Promise<Run>;
  /** Throws if the request has a form or a value that cannot be checked now, since a bad one would stop the run later. */
  requireSchema: () => void;
}

/** Records an answer before any handler is loaded, so that nothing wrong with the project can lose it. */
export async function answerRequest(
  requestId: string,
  options: AnswerOptions,
  decide: (asking: Asking) => Promise<Run>,
): Promise<void> {
  const person = { by: personOf(options), groups: options.group };
  const { stored, manifest } = await withEngine(options, { workflows: [] }, async (engine) => {
    const found = await engine.request(requestId);
    return { stored: found, manifest: await engine.manifest(found.runId) };
  });
  const building = buildProject([stored.workflow], { write: true });
  const { workflow, missing } = await answerSchemas(await building.catch(() => undefined), manifest, stored);

  const progress = new Progress(options, { workflow: stored.workflow, id: stored.runId });
  let isNew = false;
  const onEvent = (event: LoggedEvent): void => {
    isNew ||= event.type === 'request-answered';
    progress.onEvent(event);
  };
  const run = await withEngine(options, { workflows: [workflow], onEvent }, async (engine) => {
    const request = await engine.request(stored.id);
    const asks = atTerminal() && awaits(request, person);
    const prompts = asks ? new Prompts(() => requestLines(request, options)) : undefined;
    const submit = (content: Content): Promise<Run> =>
      engine.answer(request.id, { ...person, claim: options.claim, ...content });
    const requireSchema = (): void => {
      if (missing === undefined || (request.state !== 'pending' && request.state !== 'claimed')) return;
      const part = request.kind === 'suspend' ? 'value' : 'form';
      const message = `request ${request.id} stays open, because its ${part} cannot be checked until this is mended: ${missing}`;
      throw new CommandError('load-failed', message);
    };
    return decide({ request, prompts, submit, requireSchema }).finally(() => prompts?.close());
  });

  if (!isNew) printAside('note', 'this answer had already been recorded');
  progress.finish(options.resume && run.status === 'running' ? await resume(run, building, progress) : run);
}

async function resume(run: Run, building: Promise<BuildResult>, progress: Progress): Promise<Run> {
  try {
    const project = await building;
    requireSound(project);
    const workflows = [await importHandlers(findWorkflow(project, run.workflow))];
    return await progress.drive({ workflows }, (engine) => engine.resume(run.id));
  } catch (error) {
    printAside('warning', `the answer is recorded, but the run could not go on: ${messageOf(error)}`);
    return run;
  }
}

/** Turns down a command that does not fit the kind of request, and names the ones that do. */
export function expectKind({ id, kind }: Request, expected: 'decision' | 'reply'): void {
  if ((kind === 'suspend') === (expected === 'reply')) return;
  const message =
    kind === 'suspend'
      ? `request ${id} asks for a value, not a yes or a no: use "remand reply"`
      : `request ${id} asks for a yes or a no, not a value: use "remand approve" or "remand refuse"`;
  throw new RemandError('answer-invalid', message);
}
