import { createHash } from 'node:crypto';
import { stringify } from 'safe-stable-stringify';

/** SHA-256 of JSON data, whatever the order of its keys, in hex. */
export function digest(data: unknown): string {
  return createHash('sha256')
    .update(stringify(data) ?? '')
    .digest('hex');
}
