import type { Command } from 'commander';
import type { Token, Tokens } from '../../runtime/inbox/index.js';
import { printable } from '../../schemas/values/text.js';
import { addStoreOptions, collect, type OutputOptions, type StoreOptions } from '../options/common.js';
import { CommandError } from '../process/exit.js';
import { colours, print, printAside, printJson } from '../process/output.js';

type TokenOptions = OutputOptions & StoreOptions;
type CreateOptions = TokenOptions & { group?: string[]; admin?: boolean; operator?: boolean };

export function addToken(program: Command): void {
  const token = program.command('token').description('create, list and revoke the tokens of the inbox');
  addStoreOptions(token.command('create <name>'))
    .description('print a token for signing in, or for Authorization: Bearer')
    .option('--group <name>', 'a group that this person is in; repeat it for more', collect)
    .option('--admin', 'may read every run; it gives no right to answer')
    .option('--operator', 'may start, send, cancel, retry, resolve and delegate; add --admin to read the runs too')
    .action(create);
  addStoreOptions(token.command('list')).description('list the tokens that work').action(list);
  addStoreOptions(token.command('revoke <id|name>')).description("end a token, or all of a person's").action(revoke);
}

async function create(name: string, options: CreateOptions): Promise<void> {
  const made = await withTokens(options, 'create', (tokens) =>
    tokens.create({ name, groups: options.group, admin: options.admin, operator: options.operator }),
  );
  if (options.json) printJson(made);
  else {
    print(made.token);
    printAside('note', `this token is ${made.name}'s, and is not shown again; its id is ${made.id}`);
  }
}

async function list(options: TokenOptions): Promise<void> {
  const all = await withTokens(options, 'open', (tokens) => tokens.list());
  if (options.json) printJson(all);
  else print(all.length > 0 ? await table(all) : 'There are no tokens.');
}

async function revoke(which: string, options: TokenOptions): Promise<void> {
  const ended = await withTokens(options, 'open', (tokens) => tokens.revoke(which));
  // The argument may be a mistyped secret, so the error leaves it out.
  if (ended.length === 0)
    throw new CommandError('token-unknown', 'no token that works has that id or name: see remand token list');
  if (options.json) printJson(ended);
  else print(ended.map(({ id, name }) => `Revoked ${id}, a token of ${printable(name)}.`));
}

async function table(tokens: readonly Token[]): Promise<string[]> {
  const { columns } = await import('../render/text.js');
  const { fromNow } = await import('../../runtime/presentation/time.js');
  const rows = tokens.map(({ id, name, groups, admin, operator, createdAt, expiresAt }) => [
    id,
    printable(name),
    printable(groups.join(', ')),
    admin ? 'yes' : '',
    operator ? 'yes' : '',
    `${fromNow(createdAt)}${expiresAt ? ` (a sign-in link, ending ${fromNow(expiresAt)})` : ''}`,
  ]);
  return columns([
    ['ID', 'NAME', 'GROUPS', 'ADMIN', 'OPERATOR', 'MADE'].map((heading) => colours.dim(heading)),
    ...rows,
  ]);
}

async function withTokens<Result>(
  store: StoreOptions,
  mode: 'create' | 'open',
  use: (tokens: Tokens) => Promise<Result>,
): Promise<Result> {
  const { inboxDatabase, missingDatabase } = await import('../store/engine.js');
  const { openTokens } = await import('../../runtime/inbox/tokens.js');
  const missing = mode === 'open' && (await missingDatabase(store, 'inbox'));
  if (missing && store.db !== undefined) printAside('note', missing);
  const tokens = await openTokens(missing ? ':memory:' : inboxDatabase(store));
  try {
    return await use(tokens);
  } finally {
    await tokens.close();
  }
}
