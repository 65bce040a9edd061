import { earlierCallText, irreversibleCallText, NOT_UNDONE } from '../../runtime/presentation/calls.js';
import { valueText } from '../../runtime/presentation/subject.js';
import type { Call, Request } from '../../schemas/run/views.js';
import { counted, printable } from '../../schemas/values/text.js';
import { colours } from '../process/output.js';
import type { Length } from './items.js';
import { excerpt, quoted } from './text.js';

const SHORT_CALLS = 3;

/** What the same tool was called with before, and what came of it. Those whose effect stands are never left out. */
export function earlierCallLines({ calls = [] }: Request, length: Length, rest: string): string[] {
  if (calls.length === 0) return [];
  const shown = calls.filter(({ fact }, index) => length === 'whole' || fact || index >= calls.length - SHORT_CALLS);
  const hidden = calls.length - shown.length;
  const quote = length === 'whole' ? quoted : excerpt;
  return [
    `  ${colours.dim('earlier calls')}`,
    ...shown.flatMap((call) => [
      `  ${(call.fact ? colours.yellow : String)(printable(earlierCallText(call)))}`,
      ...quote(valueText(partsOf(call)), '    '),
    ]),
    ...(hidden > 0 ? [colours.yellow(`  … and ${counted(hidden, 'call')} before; see ${rest}`)] : []),
  ];
}

/** What the step that is under review has done for good. */
export function irreversibleCallLines({ irreversibleCalls = [] }: Request, length: Length, rest: string): string[] {
  if (irreversibleCalls.length === 0) return [];
  const [shown, quote] =
    length === 'whole' ? [irreversibleCalls, quoted] : [irreversibleCalls.slice(-SHORT_CALLS), excerpt];
  const hidden = irreversibleCalls.length - shown.length;
  return [
    `  ${colours.yellow(`${NOT_UNDONE}:`)}`,
    ...shown.flatMap((call) => [`  ${printable(irreversibleCallText(call))}`, ...quote(valueText(call.input), '    ')]),
    ...(hidden > 0 ? [colours.yellow(`  … and ${counted(hidden, 'more call')}; see ${rest}`)] : []),
  ];
}

function partsOf({ input, outputs = {}, note }: Call): object {
  return { arguments: input, result: Object.keys(outputs).length > 0 ? outputs : undefined, note };
}
