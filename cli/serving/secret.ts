import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { secretSchema } from '../../runtime/webhooks/send.js';
import { usageError } from '../process/exit.js';

const VARIABLE = 'REMAND_WEBHOOK_SECRET';

/** From the environment, or else from a file that is made once. An argument would show in every list of processes. */
export function webhookSecret(file: string): { secret: string; source: string } {
  const given = process.env[VARIABLE];
  if (given === undefined && !existsSync(file)) {
    writeFileSync(file, `whsec_${randomBytes(32).toString('base64')}\n`, { flag: 'wx', mode: 0o600 });
  }
  const source = given === undefined ? file : VARIABLE;
  const { data, error } = secretSchema.safeParse(given ?? readFileSync(file, 'utf8'));
  if (data === undefined) throw usageError(`${source} holds no signing secret: ${error?.issues[0]?.message}`);
  return { secret: data, source };
}
