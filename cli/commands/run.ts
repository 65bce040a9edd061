import type { Command } from 'commander';
import type { Workflow } from '../../runtime/workflow.js';
import { addPersonOptions, type PersonOptions, personOf } from '../options/common.js';

interface RunOptions extends PersonOptions {
  input?: string;
  id?: string;
  drive: boolean;
}

export function addRun(program: Command): void {
  const command = program
    .command('run')
    .description('compile, start a run, and drive it until it pauses or ends')
    .argument('<workflow>', 'the name of a workflow, or the path of its declaration')
    .option('--input <json|@file>', 'the input (default: {})')
    .option('--id <id>', 'an id for the run; the same id and input again finds that run')
    .option('--no-drive', 'start the run and leave it to a worker');
  addPersonOptions(command).action(run);
}

async function run(name: string, options: RunOptions): Promise<void> {
  const { readJsonOption, suggestOption } = await import('../options/json.js');
  const { openCode } = await import('../project/open-code.js');
  const { missingDatabase } = await import('../store/engine.js');
  const { exitCodeOf, Progress } = await import('../runs/drive.js');
  const { templateOf } = await import('../../runtime/presentation/form-fields.js');
  const input = await readJsonOption('--input', options.input);
  const { workflow, ...loaded } = await (await openCode(options)).toStart(name);
  const suggestInput = suggestOption(input, '--input', templateOf(workflow.manifest.input));
  if (await missingDatabase(options)) await checkInput(workflow, input).catch(suggestInput);
  const progress = new Progress(options, workflow.manifest);
  const started = await progress.drive({ ...loaded, create: true }, (engine) =>
    engine.start(workflow, input, { id: options.id, by: personOf(options), drive: options.drive }).catch(suggestInput),
  );
  progress.finish(started);
  process.exitCode = exitCodeOf(started);
}

/** Opening the engine makes the database, which a wrong input must not leave behind. */
async function checkInput(workflow: Workflow, input: unknown): Promise<void> {
  const { WorkflowRegistry } = await import('../../runtime/engine/registry.js');
  const { parseStart } = await import('../../runtime/engine/values/starts.js');
  await parseStart(new WorkflowRegistry([]).add(workflow), input, {});
}
