import type { Change } from '../../schemas/changes/change.js';
import { printable } from '../../schemas/values/text.js';

/** One change between two versions, as `diff`, `migrate` and a timeline show it. */
export function changeLine({ effect, message }: Change, paint = (text: string): string => text): string {
  return `${paint(effect.padEnd('stricter'.length))}  ${printable(message)}`;
}
