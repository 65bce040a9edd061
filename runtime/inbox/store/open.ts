import { resolve } from 'node:path';
import { z } from 'zod';
import { parseArgument } from '../../engine/values/parse.js';
import type { Database } from '../../stores/sqlite/database.js';
import { INBOX_FORMAT } from './format.js';
import { Tokens } from './tokens.js';

const fileSchema = z.string({ error: "expected the path of the inbox's database" }).min(1);

/** SQLite is loaded only here, so an inbox with its host's authentication never needs it. */
export async function openStore(file: string): Promise<Database> {
  const path = parseArgument(fileSchema, file, 'option-invalid');
  const { Database, IN_MEMORY } = await import('../../stores/sqlite/database.js');
  return new Database(path === IN_MEMORY ? path : resolve(path), INBOX_FORMAT);
}

/** The tokens in a file that `remand token` and any number of servers may share. It is made if it is missing. */
export async function openTokens(file: string): Promise<Tokens> {
  return new Tokens(await openStore(file));
}
