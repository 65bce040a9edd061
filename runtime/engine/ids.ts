import { randomInt } from 'node:crypto';

/** No i, l, o or u, which are easily misread or spell words. */
const ALPHABET = '0123456789abcdefghjkmnpqrstvwxyz';

/** Five bits for each character. */
export function randomId(length = 12): string {
  return Array.from({ length }, () => ALPHABET[randomInt(ALPHABET.length)]).join('');
}
