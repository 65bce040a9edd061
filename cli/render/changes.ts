import { changeLine } from '../../runtime/presentation/changes.js';
import type { Change, Effect } from '../../schemas/changes/change.js';
import { colours } from '../process/output.js';

const PAINT: Record<Effect, (text: string) => string> = {
  weaker: colours.red,
  stricter: colours.green,
  neutral: colours.dim,
};

/** The changes of one workflow, as `diff`, `migrate` and `show` print them. */
export function changeLines(changes: readonly Change[], indent = '  '): string[] {
  return changes.map((change) => indent + changeLine(change, PAINT[change.effect]));
}
