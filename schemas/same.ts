import { stringify } from 'safe-stable-stringify';

/** Whether two pieces of JSON data are equal, whatever the order of their keys. */
export function same(left: unknown, right: unknown): boolean {
  return left === right || stringify(left) === stringify(right);
}
