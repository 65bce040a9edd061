import { createReadStream } from 'node:fs';
import { resolve } from 'node:path';
import { type Command, Option } from 'commander';
import type { AuditRow } from '../../runtime/audit/row.js';
import type { AuditFilter, Engine } from '../../runtime/engine/api.js';
import { counted, printable } from '../../schemas/values/text.js';
import type { Format } from '../audit/write.js';
import { addStoreOptions, type OutputOptions, type StoreOptions } from '../options/common.js';
import { CommandError, EXIT, usageError } from '../process/exit.js';
import { print, printAside, printJson } from '../process/output.js';

interface AuditOptions extends OutputOptions, StoreOptions, AuditFilter {
  format: Format;
  verify?: string;
}

export function addAudit(program: Command): void {
  const verify = new Option('--verify <file>', 'name the runs of an earlier export that have been altered since');
  const command = program
    .command('audit')
    .description('export who was asked, who answered and who was turned away')
    .option('--workflow <name>', 'only runs of this workflow')
    .option('--since <time>', 'from this day (in UTC) or time, such as 2027-01-01 or 2027-01-01T09:00:00+01:00')
    .option('--until <time>', 'to the end of this day (in UTC), or up to this time')
    .option('--by <name>', 'only what this person did')
    .addOption(new Option('--format <format>', 'how to write the rows').choices(['jsonl', 'csv']).default('jsonl'))
    .addOption(verify.conflicts(['workflow', 'since', 'until', 'by']));
  addStoreOptions(command).action(audit);
}

async function audit(options: AuditOptions): Promise<void> {
  const { missingDatabase, withEngine } = await import('../store/engine.js');
  const { verify, json } = options;
  if (json && verify === undefined) throw usageError('an export is not one JSON document: use --format jsonl');
  // To other commands a missing database has no runs. Here that would read as "nobody did anything".
  const missing = await missingDatabase(options);
  if (missing) throw new CommandError('database-missing', missing);
  await withEngine(options, { workflows: [] }, (engine) =>
    verify === undefined ? exportRows(engine, options) : verifyFile(engine, verify, options),
  );
}

async function exportRows(engine: Engine, { workflow, since, until, by, format }: AuditOptions): Promise<void> {
  const { writeRows } = await import('../audit/write.js');
  const rows = engine.audit({ workflow, since, until, by });
  async function* watched(): AsyncGenerator<AuditRow> {
    let isEmpty = true;
    for await (const row of rows) {
      isEmpty = false;
      if (row.type === 'damaged') {
        printAside('error', row.detail ?? '');
        process.exitCode = EXIT.failed;
      }
      yield row;
    }
    if (isEmpty) printAside('note', (workflow ?? since ?? until ?? by) ? 'nothing matches' : 'there are no runs');
  }
  await writeRows(watched(), format, process.stdout).catch((error: NodeJS.ErrnoException) => {
    // The listener on stdout has dealt with it: a closed pipe is no fault, and a full disk is.
    if (error.syscall !== 'write') throw error;
  });
}

async function verifyFile(engine: Engine, file: string, { json }: AuditOptions): Promise<void> {
  const { readCheckpoints } = await import('../audit/read.js');
  const { verify } = await import('../../runtime/audit/verify.js');
  const { STARTING_FOLDER } = await import('../project/folders.js');
  const bytes = file === '-' ? process.stdin : createReadStream(resolve(STARTING_FOLDER, file));
  const result = await verify(engine, readCheckpoints(file === '-' ? 'the input' : file, bytes));
  const { runs, intact, discrepancies } = result;
  const ok = discrepancies.every(({ state }) => state === 'pruned');
  if (!ok) process.exitCode = EXIT.failed;
  if (json) return printJson({ ok, ...result });
  const lines = discrepancies.map(({ runId, state, message }) => printable(`${state} ${runId}: ${message}`));
  print(lines, `${intact} of ${counted(runs, 'run')} intact.`);
}
