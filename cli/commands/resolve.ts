import { type Command, Option } from 'commander';
import type { Run } from '../../schemas/run/views.js';
import { addPersonOptions, type PersonOptions, personOf } from '../options/common.js';
import { CommandError, usageError } from '../process/exit.js';

interface ResolveOptions extends PersonOptions {
  done?: boolean;
  notDone?: boolean;
  output?: string;
  item?: string;
  drive: boolean;
}

export function addResolve(program: Command): void {
  const command = program
    .command('resolve')
    .description('say whether an irreversible step that is in doubt took effect, and resume the run')
    .argument('<run>', 'the id of a run')
    .argument('<label>', 'the step')
    .option('--item <key>', 'its item, if it is in a list (asked for at a terminal)')
    .option('--done', 'it took effect: pass it, and never call it again')
    .option('--output <json|@file>', 'with --done, the output of the step, if it has one')
    .addOption(new Option('--not-done', 'it had no effect: let it run again').conflicts(['done', 'output']))
    .option('--no-drive', 'record this and leave the run to a worker');
  addPersonOptions(command).action(resolve);
}

async function resolve(runId: string, label: string, options: ResolveOptions): Promise<void> {
  const { done = false, notDone, drive } = options;
  if (!done && !notDone) throw usageError('say whether the step took effect, with --done or --not-done');
  const { readJsonOption, suggestOption } = await import('../options/json.js');
  const { withEngine } = await import('../store/engine.js');
  const { recordThenDrive } = await import('../runs/record.js');
  const { templateOf } = await import('../../runtime/presentation/form-fields.js');
  const { storedSchemaOf } = await import('../../schemas/manifest/stored-schemas.js');
  const output = await readJsonOption('--output', options.output);
  const manifest = await withEngine(options, { workflows: [] }, (engine) => engine.manifest(runId));
  const node = manifest.nodes.find((each) => each.label === label);
  const schema = storedSchemaOf(manifest, node, 'output');

  await recordThenDrive(options, {
    kind: 'resolution',
    runId,
    manifest,
    needs: done && schema ? { label, part: 'output' } : undefined,
    drive,
    record: async (engine, missing) => {
      if (missing !== undefined) {
        const message = `nothing is recorded, because the output of "${label}" cannot be checked until this is mended: ${missing}`;
        throw new CommandError('load-failed', message);
      }
      const item =
        options.item ?? (node?.scope === undefined ? undefined : await askForItem(await engine.get(runId), label));
      return engine
        .resolve(runId, label, { by: personOf(options), done, output, item })
        .catch(suggestOption(output, '--output', templateOf(schema)));
    },
  });
}

/** Even if only one item is in doubt it must be named: it may not be the one that the person has looked into. */
async function askForItem({ failures }: Run, label: string): Promise<string | undefined> {
  const { atTerminal, Prompts } = await import('../answering/prompts.js');
  const { keysText } = await import('../../runtime/presentation/places.js');
  const keys = failures.flatMap((failure) => (failure.inDoubt && failure.label === label ? (failure.item ?? []) : []));
  if (keys.length === 0) return undefined;
  const doubt = `${label} is in doubt for ${keysText(keys)}`;
  if (!atTerminal()) throw usageError(`${doubt}: say which item you mean, with --item`);
  const prompts = new Prompts(() => [`${doubt}.`]);
  return prompts.oneItem('Which item', keys).finally(() => prompts.close());
}
