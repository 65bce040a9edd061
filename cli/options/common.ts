import { userInfo } from 'node:os';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { PAGE_SIZE } from '../../runtime/engine/api.js';
import { usageError } from '../process/exit.js';
import { addAppOption } from './app.js';

export interface OutputOptions {
  json?: boolean;
}

/** Where the runs are kept, and where their code is. */
export interface StoreOptions {
  /** A path, or a Postgres URL that may hold a password. Before a command runs, `REMAND_DB` has been put here. */
  db?: string;
  /** `true` leaves the address to Temporal's own environment and profiles. */
  temporal?: string | true;
  namespace?: string;
  taskQueue?: string;
  /** The absolute path of a built application, from `--app` or `REMAND_APP`. */
  app?: string;
}

/** What a command that changes a run in someone's name takes. */
export interface PersonOptions extends OutputOptions, StoreOptions {
  as?: string;
}

export interface AnswerOptions extends PersonOptions {
  group?: string[];
  claim?: string;
  resume: boolean;
}

export interface PageOptions {
  workflow?: string;
  limit: number;
  after?: string;
}

export function addStoreOptions(command: Command): Command {
  return addAppOption(command)
    .option('--db <file|url>', 'a file, or a postgres:// URL (default: $REMAND_DB, or .remand/runs.db)')
    .addOption(new Option('--temporal [address]', 'keep the runs on this Temporal server instead').conflicts('db'))
    .option('--namespace <name>', 'the Temporal namespace (default: $TEMPORAL_NAMESPACE, or "default")')
    .option('--task-queue <name>', 'keeps projects apart in one Temporal namespace (default: "remand")')
    .hook('preAction', async () => {
      const { chosenDatabase } = await import('../store/choose.js');
      command.setOptionValue('db', await chosenDatabase(command.opts()));
    });
}

export function addPersonOptions(command: Command): Command {
  return addStoreOptions(command.option('--as <name>', 'who is doing this (default: the OS user)'));
}

export function addAnswerOptions(command: Command): Command {
  return addPersonOptions(command.argument('<request>', 'the id of a request, or a start of it that fits no other'))
    .option('--group <name>', 'a group that this person is in; repeat it for more', collect)
    .option('--claim <token>', 'the token of the claim on this request')
    .option('--no-resume', 'record the answer and leave the run to a worker');
}

export function addPageOptions(command: Command): Command {
  return command
    .option('--workflow <name>', 'only those of this workflow')
    .option('--limit <count>', 'the most to list', positiveInteger, PAGE_SIZE)
    .option('--after <id>', 'the last id of the page before');
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function positiveInteger(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('Expected a whole number of 1 or more.');
  return Number(text);
}

/** The OS user's name. Undefined if the user id has no account, as in many containers. */
export function osUser(): string | undefined {
  try {
    return userInfo().username;
  } catch {
    return undefined;
  }
}

export function personOf(options: PersonOptions): string {
  const person = options.as ?? osUser();
  if (person === undefined) throw usageError('the OS user has no name, so say who you are with --as');
  return person;
}
