import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import type { Side } from '../../runtime/stores/copy/side.js';
import { counted, printable } from '../../schemas/values/text.js';
import type { OutputOptions, StoreOptions } from '../options/common.js';
import { CommandError, usageError } from '../process/exit.js';
import { print, printAside, printJson } from '../process/output.js';
import { progressPrinter } from '../process/progress.js';
import { STARTING_FOLDER } from '../project/folders.js';

interface CopyOptions extends OutputOptions {
  from: string;
  to: string;
  fromInbox?: string;
}

export function addCopy(program: Command): void {
  program
    .command('copy')
    .description('move the runs, tokens and webhooks to another database, and close the old one')
    .requiredOption('--from <file|url>', 'a file, or a postgres:// URL. It cannot be used afterwards')
    .requiredOption('--to <file|url>', 'a file, or a postgres:// URL. It may have other runs')
    .option('--from-inbox <file>', 'the file of tokens and webhooks (default: runs.inbox.db beside runs.db)')
    .action(copy);
}

async function copy(options: CopyOptions): Promise<void> {
  const { namedDatabase } = await import('../store/choose.js');
  const { missingDatabase, postgresUrl } = await import('../store/engine.js');
  const { copyStore } = await import('../../runtime/stores/copy/copy.js');
  const { copySecrets } = await import('../serving/copy-secrets.js');
  const from = { db: await namedDatabase('--from', options.from) };
  const to = { db: await namedDatabase('--to', options.to) };
  if (to.db === ':memory:') throw usageError('--to: the runs would be lost with a database in memory');
  const inbox = options.fromInbox === undefined ? undefined : resolve(STARTING_FOLDER, options.fromInbox);
  if (inbox && postgresUrl(from)) throw usageError('--from-inbox is for a source that is a file');
  const missing = inbox && !existsSync(inbox) ? `there is no database at ${inbox}` : await missingDatabase(from);
  if (missing) throw new CommandError('database-missing', missing);

  const progress = progressPrinter();
  let otherSecrets = 0;
  const source = await openSide(from, 'source', inbox);
  const { target, copied } = await copyStore(source, () => openSide(to, 'target'), {
    onProgress: ({ runs, events }) => progress(`${counted(runs, 'run')} and ${counted(events, 'event')} so far`),
    async beforeMoving(receivers) {
      otherSecrets = await copySecrets(from, to, receivers);
    },
  }).finally(() => source.close());

  if (otherSecrets > 0)
    printAside(
      'warning',
      `the target already had another webhook secret for ${counted(otherSecrets, 'receiver')}, and goes on signing with that: see "remand webhook-secret"`,
    );
  if (options.json) return printJson({ from: source.name, to: target, isRepeat: !copied, ...copied });
  const what =
    copied &&
    `${counted(copied.runs, 'run')}, ${counted(copied.pruned, 'pruned id')}, ${counted(copied.tokens, 'token')} and ${counted(copied.webhooks, 'undelivered webhook')}`;
  print(
    `${what ? `Copied ${what}` : 'An earlier copy has already brought the runs'} to ${printable(target)}.`,
    `${printable(source.name)} can no longer be used. Name the new database with --db or REMAND_DB.`,
  );
}

async function openSide(store: StoreOptions, role: 'source' | 'target', inbox?: string): Promise<Side> {
  const { databasePath, inboxDatabase, postgresUrl } = await import('../store/engine.js');
  const url = postgresUrl(store);
  if (url !== undefined) return (await import('../../runtime/stores/postgres/copy/side.js')).PostgresSide.open(url);
  const { SqliteSide } = await import('../../runtime/stores/sqlite/copy/side.js');
  return new SqliteSide({ runs: databasePath(store), inbox: inbox ?? inboxDatabase(store) }, role);
}
