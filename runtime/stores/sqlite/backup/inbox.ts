import type { Database } from '../database.js';
import { insertRow, type Row } from './rows.js';

export interface RestoredInbox {
  /** How many tokens of the backup stay revoked. */
  readonly stillRevoked: number;
  /** Tokens that work again, and of which nothing says whether they were revoked after the backup. */
  readonly uncertain: readonly { readonly id: string; readonly name: string }[];
}

type TokenRow = Row & { id: string; name: string; revoked: number | null };

const KEEP_REVOKED = 'ON CONFLICT (id) DO UPDATE SET revoked = coalesce(revoked, excluded.revoked)';

/** To be called in a transaction of `live`. `revived` are the pruned runs that the restore brings back. */
export function restoreInbox(live: Database, backup: Database, revived: readonly string[]): RestoredInbox {
  // How far a run had been announced was forgotten when it was pruned.
  const sql = 'SELECT * FROM progress WHERE run IN (SELECT value FROM json_each(?))';
  for (const progress of backup.all<Row>(sql, JSON.stringify(revived)))
    insertRow(live, 'progress', progress, 'ON CONFLICT DO NOTHING');
  restoreWebhooks(live, backup);
  return restoreTokens(live, backup);
}

/** Brings into a backup's copy the revocations that a damaged database can still show. */
export function salvageRevocations(damaged: Database, backup: Database): void {
  const revoked = damaged.all<TokenRow>('SELECT * FROM tokens WHERE revoked IS NOT NULL');
  for (const token of revoked) insertRow(backup, 'tokens', token, KEEP_REVOKED);
}

/** No session or sign-in link comes back, since it may have been ended or used. Those that work go on working. */
function restoreTokens(live: Database, backup: Database): RestoredInbox {
  const sql = 'SELECT * FROM tokens WHERE NOT once ORDER BY rowid';
  const saved = backup.all<TokenRow>(sql);
  const known = new Map(live.all<TokenRow>(sql).map((token) => [token.id, token]));
  const remove = 'DELETE FROM tokens WHERE NOT once AND revoked IS NULL AND id NOT IN (SELECT value FROM json_each(?))';
  live.run(remove, JSON.stringify(saved.map(({ id }) => id)));
  live.run('DELETE FROM sessions WHERE token NOT IN (SELECT id FROM tokens)');
  for (const token of saved) insertRow(live, 'tokens', token, KEEP_REVOKED);
  const working = saved.filter(({ revoked }) => revoked === null);
  return {
    stillRevoked: working.filter(({ id }) => typeof known.get(id)?.revoked === 'number').length,
    uncertain: working.filter(({ id }) => !known.has(id)).map(({ id, name }) => ({ id, name })),
  };
}

/**
 * A receiver that `live` has known since before the backup stays as it is: only `live` knows what it has been told, and
 * so which requests to announce again. Any other goes back to its place in the backup, and loses no message of either.
 */
function restoreWebhooks(live: Database, backup: Database): void {
  for (const receiver of backup.all<Row & { digest: string; since: number }>('SELECT * FROM receivers')) {
    const { digest, since } = receiver;
    if (live.get('SELECT 1 FROM receivers WHERE digest = ? AND since = ?', digest, since)) continue;
    const messages = [backup, live].flatMap((database) =>
      database.all<Row & { id: string }>('SELECT * FROM outbox WHERE receiver = ? ORDER BY key', digest),
    );
    live.run('DELETE FROM receivers WHERE digest = ?', digest);
    for (const table of ['progress', 'outbox']) live.run(`DELETE FROM ${table} WHERE receiver = ?`, digest);
    insertRow(live, 'receivers', receiver);
    for (const progress of backup.all<Row>('SELECT * FROM progress WHERE receiver = ?', digest))
      insertRow(live, 'progress', progress);
    for (const message of new Map(messages.map((message) => [message.id, message])).values())
      insertRow(live, 'outbox', { ...message, key: null, due: null, taken: 0 });
    // Only the oldest message of a run is due.
    live.run(
      'UPDATE outbox SET due = 0 WHERE key IN (SELECT min(key) FROM outbox WHERE receiver = ? GROUP BY run)',
      digest,
    );
  }
}
