import { createInterface } from 'node:readline';
import { RemandError } from '../../runtime/errors.js';
import { lacksPassword } from '../../runtime/stores/postgres/connection/errors.js';
import { connectionFields } from '../../runtime/stores/postgres/connection/options.js';
import { withoutPassword } from '../../runtime/stores/postgres/connection/passwords.js';
import { loadDriver } from '../../runtime/stores/postgres/connection/pool.js';
import { PostgresDatabase } from '../../runtime/stores/postgres/database.js';
import { hasTables } from '../../runtime/stores/postgres/tables.js';
import { printable } from '../../schemas/values/text.js';
import { atTerminal } from '../answering/prompts.js';
import { CommandError, usageError } from '../process/exit.js';

/** Where a URL that was typed without its password may be found whole. */
const VARIABLES = ['REMAND_DB', 'DATABASE_URL'];

/**
 * The URL to connect with. Printed commands leave the password out, so one that is pasted finds it again: in a variable
 * that holds the same URL, in the driver's own `PGPASSWORD`, or by asking as `psql` does.
 */
export async function connectionString(source: string, url: string): Promise<string> {
  const { error } = connectionFields.connectionString.safeParse(url);
  if (error) throw usageError(`${source}: ${error.issues[0]?.message}`);
  if (withoutPassword(url) !== url) return url;
  const [, server = url, schema] = /^(.*)[?&](remand_schema=[^&]*)$/.exec(url) ?? [];
  for (const whole of VARIABLES.map((name) => process.env[name]?.trim() ?? '')) {
    if (withoutPassword(whole) === whole) continue;
    if (withoutPassword(whole) === url) return whole;
    if (withoutPassword(whole) === server) return withParameter(whole, schema);
  }
  if (!atTerminal() || !(await needsPassword(url))) return url;
  return withParameter(url, `password=${encodeURIComponent(await askPassword(url))}`);
}

/** A sentence saying that Remand has not made these tables yet. Looking makes nothing. */
export function missingTables(url: string, name: 'runs' | 'inbox'): Promise<string | undefined> {
  return connected(url, async (database) => {
    const { place } = database;
    const what = name === 'runs' ? 'runs' : 'tokens';
    return (await hasTables(database, name))
      ? undefined
      : `Remand has kept no ${what} in the schema "${place.schema}" of ${place.name}`;
  });
}

async function connected<Result>(url: string, use: (database: PostgresDatabase) => Promise<Result>): Promise<Result> {
  const database = new PostgresDatabase({ connectionString: url }, await loadDriver());
  try {
    return await use(database);
  } finally {
    await database.close();
  }
}

async function needsPassword(url: string): Promise<boolean> {
  try {
    await connected(url, (database) => database.query('SELECT'));
    return false;
  } catch (thrown) {
    if (thrown instanceof RemandError && lacksPassword(thrown.cause)) return true;
    throw thrown;
  }
}

async function askPassword(url: string): Promise<string> {
  // With no output, nothing that is typed is shown.
  const terminal = createInterface({ input: process.stdin, terminal: true });
  process.stderr.write(`Password for ${printable(url)}: `);
  try {
    for await (const line of terminal) return line;
    throw new CommandError('interrupted', 'stopped before the password was given');
  } finally {
    terminal.close();
    process.stderr.write('\n');
  }
}

function withParameter(url: string, pair: string | undefined): string {
  return pair === undefined ? url : `${url}${url.includes('?') ? '&' : '?'}${pair}`;
}
