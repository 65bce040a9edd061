import type { Command } from 'commander';
import { type Engine, type Migration, PAGE_SIZE } from '../../runtime/engine/api.js';
import { RemandError } from '../../runtime/errors.js';
import type { Change } from '../../schemas/changes/change.js';
import type { Run } from '../../schemas/run/views.js';
import { addPersonOptions, type PersonOptions, personOf } from '../options/common.js';
import { EXIT, usageError } from '../process/exit.js';
import { print, printAside, printJson } from '../process/output.js';

interface MigrateOptions extends PersonOptions {
  all?: boolean;
  dryRun?: boolean;
  allowWeaker?: boolean;
}

type Result = Run & ({ migration: Migration } | { error: { code: string; message: string; changes?: Change[] } });

export function addMigrate(program: Command): void {
  const command = program
    .command('migrate')
    .description('move runs to the workflow as it is now')
    .argument('[run]', 'the id of a run')
    .option('--all', 'every run that needs it')
    .option('--dry-run', 'say what would be redone, and change no run and no file')
    .option('--allow-weaker', 'migrate even if that weakens a control; the log keeps your name');
  addPersonOptions(command).action(migrate);
}

async function migrate(runId: string | undefined, options: MigrateOptions): Promise<void> {
  if ((runId === undefined) === !options.all) throw usageError('name one run to migrate, or give --all');
  const { withEngine } = await import('../store/engine.js');
  const { openCode } = await import('../project/open-code.js');
  const { isWeaker } = await import('../../schemas/changes/change.js');
  const { changeLines } = await import('../render/changes.js');
  const { migrationLines } = await import('../render/migration.js');
  // An unknown run is reported before the project is compiled, which writes files.
  if (runId !== undefined) await withEngine(options, { workflows: [] }, (engine) => engine.get(runId));
  const workflows = await (await openCode(options)).toMigrate();

  const wouldMove = ({ changes }: Migration): boolean => options.allowWeaker === true || !changes.some(isWeaker);

  await withEngine(options, { workflows }, async (engine) => {
    const migrateOne = async (id: string): Promise<Result> => {
      const { dryRun, allowWeaker, json, all } = options;
      const migration = await engine
        .migrate(id, { by: personOf(options), dryRun, allowWeaker })
        .catch((error: unknown) => {
          const changes = error instanceof RemandError && error.details.changes;
          if (changes && !json) print([...changeLines(changes), '']);
          throw error;
        });
      const run = await engine.get(id);
      const note = wouldMove(migration) ? [] : ['', 'That weakens a control, so it takes --allow-weaker.'];
      if (!json)
        print([...migrationLines(migration, run, await engine.manifest(id), options), ...note, ...(all ? [''] : [])]);
      return { ...run, migration };
    };
    if (runId !== undefined) {
      const result = await migrateOne(runId);
      if (options.json) printJson(result);
      return;
    }
    const results: Result[] = [];
    for (const run of await runsToMigrate(engine)) {
      results.push(await migrateOne(run.id).catch((error: unknown) => refused(run, error)));
    }
    const moved = results.filter((result) => 'migration' in result && wouldMove(result.migration)).length;
    if (options.json) printJson(results);
    else if (results.length === 0) print('No run needs migration.');
    else print(`${options.dryRun ? 'Would migrate' : 'Migrated'} ${moved} of ${results.length}.`);
  });
}

/** One run that cannot move does not keep the others back. */
function refused(run: Run, error: unknown): Result {
  if (!(error instanceof RemandError)) throw error;
  printAside('error', error.message);
  process.exitCode = EXIT.failed;
  return { ...run, error: { code: error.code, message: error.message, changes: error.details.changes } };
}

async function runsToMigrate(engine: Engine): Promise<Run[]> {
  const found: Run[] = [];
  for (const status of ['running', 'paused', 'failed'] as const) {
    let page: Run[] = [];
    do {
      page = await engine.runs({ status, after: page.at(-1)?.id });
      for (const run of page) {
        if (!run.ending && (run.needsMigration || run.incompatible !== undefined)) found.push(run);
      }
    } while (page.length === PAGE_SIZE);
  }
  return found;
}
