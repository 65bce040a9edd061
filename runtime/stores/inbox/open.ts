import { z } from 'zod';
import { parseArgument } from '../../engine/values/parse.js';
import type { InboxDatabase } from './database.js';

export type InboxLocation = string;

const locationSchema = z.string({ error: "expected the path of the inbox's database" }).min(1);

/** A driver is loaded only now, so an inbox without tokens or webhooks needs none. */
export async function openInboxDatabase(location: InboxLocation): Promise<InboxDatabase> {
  const path = parseArgument(locationSchema, location, 'option-invalid');
  const { SqliteInboxDatabase } = await import('../sqlite/inbox-database.js');
  return new SqliteInboxDatabase(path);
}
