import { randomInt } from 'node:crypto';

/** No i, l, o or u, which are easily misread or spell words. */
const ALPHABET = '0123456789abcdefghjkmnpqrstvwxyz';

/** Five bits for each character. */
export function randomId(length = 12): string {
  let id = '';
  while (id.length < length) {
    for (let bits = randomInt(2 ** 30), left = 6; left > 0; left--, bits >>>= 5) id += ALPHABET[bits & 31];
  }
  return id.slice(0, length);
}
