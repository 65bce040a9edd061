import { rows, sql } from '../../runtime/stores/inbox/database.js';
import { openInboxDatabase } from '../../runtime/stores/inbox/open.js';

/** Stores each secret unless its receiver has one, and gives those that hold, so all servers sign alike. */
export async function keepSecrets(url: string, offered: ReadonlyMap<string, string>): Promise<Map<string, string>> {
  const database = await openInboxDatabase(url);
  try {
    const kept = await database.transaction('secrets', function* () {
      for (const [receiver, secret] of offered)
        yield sql`INSERT INTO store.webhook_secrets VALUES (${receiver}, ${secret}) ON CONFLICT DO NOTHING`;
      return yield* rows<{ receiver: string; secret: string }>(sql`SELECT * FROM store.webhook_secrets`);
    });
    return new Map(kept.map(({ receiver, secret }) => [receiver, secret]));
  } finally {
    await database.close();
  }
}
