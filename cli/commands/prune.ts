import type { Command } from 'commander';
import type { Pruning } from '../../runtime/engine/api.js';
import { groupBy } from '../../schemas/values/group-by.js';
import { counted, printable } from '../../schemas/values/text.js';
import { addStoreOptions, type OutputOptions, type StoreOptions } from '../options/common.js';
import { CommandError, usageError } from '../process/exit.js';
import { print, printJson } from '../process/output.js';
import { progressPrinter } from '../process/progress.js';

interface PruneOptions extends OutputOptions, StoreOptions {
  olderThan: string;
  dryRun?: boolean;
}

const MOST_IDS = 5;
const REASONS: Record<Pruning['kept'][number]['reason'], string> = {
  retryable: 'that could be retried ("remand cancel" ends one for good)',
  'in-doubt': 'with a step in doubt ("remand resolve" settles it)',
  running: 'with a handler that has not reported back',
  unreadable: 'whose log cannot be read',
};

export function addPrune(program: Command): void {
  const command = program
    .command('prune')
    .description('delete runs that ended for good long ago; their ids stay taken')
    .requiredOption('--older-than <duration>', 'how long ago, such as 90d')
    .option('--dry-run', 'count them, and delete nothing');
  addStoreOptions(command).action(prune);
}

async function prune(options: PruneOptions): Promise<void> {
  const { missingDatabase, withEngine } = await import('../store/engine.js');
  const { durationSchema } = await import('../../schemas/declaration/duration.js');
  const { data: age, error } = durationSchema.safeParse(options.olderThan);
  if (error) throw usageError(`--older-than: ${error.issues[0]?.message}`);
  // A scheduled prune that is aimed at nothing must not go on succeeding.
  const missing = await missingDatabase(options);
  if (missing) throw new CommandError('database-missing', missing);

  const { dryRun = false } = options;
  const endedBefore = new Date(Date.now() - age).toISOString();
  const progress = progressPrinter();
  const { pruned, kept } = await withEngine(options, { workflows: [] }, (engine) =>
    engine.prune({
      endedBefore,
      dryRun,
      onProgress: (soFar) => progress(`${counted(soFar.pruned, 'run')} ${dryRun ? 'found' : 'pruned'} so far`),
    }),
  );
  if (options.json) return printJson({ endedBefore, dryRun, pruned, kept });
  print(
    `${dryRun ? 'Would prune' : 'Pruned'} ${counted(pruned, 'run')} that ended before ${endedBefore}.`,
    groupBy(kept, ({ reason }) => reason).map((runs) => {
      const ids = runs.slice(0, MOST_IDS).map(({ id }) => printable(id));
      const more = runs.length > MOST_IDS ? ', … (--json lists all)' : '';
      return `${dryRun ? 'Would keep' : 'Kept'} ${counted(runs.length, 'run')} ${REASONS[runs[0].reason]}: ${ids.join(', ')}${more}`;
    }),
  );
}
