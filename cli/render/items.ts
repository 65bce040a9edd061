import { itemCounts } from '../../runtime/presentation/items.js';
import { byLabel } from '../../runtime/presentation/places.js';
import type { Place } from '../../schemas/run/events.js';
import type { Run } from '../../schemas/run/views.js';
import { counted, printable } from '../../schemas/values/text.js';
import { colours } from '../process/output.js';

/** Whether long things are cut for the end of a command, or given at length for `show`. */
export type Length = 'short' | 'whole';

const MOST_ITEMS: Record<Length, number> = { short: 3, whole: 20 };

/** One line for each of these nodes that is a list with items. The calls of a tool are told one by one. */
export function countLines(nodes: Run['nodes'], hasStopped = false): string[] {
  return nodes.flatMap(({ label, items, callsLeft }) =>
    items && callsLeft === undefined ? [`${printable(label)} has ${itemCounts(items, hasStopped)}`] : [],
  );
}

/** The blocks of each request, failure or wait. Of a node that has many items, only the first few are given. */
export function fewOfEach<Placed extends Place>(
  all: readonly Placed[],
  length: Length,
  rest: string,
  render: (one: Placed) => string[][],
): string[][] {
  const most = MOST_ITEMS[length];
  return [...byLabel(all)].flatMap(([label, group]) => {
    if (group.length <= most + 1) return group.flatMap(render);
    const more = `… and ${printable(label)} for ${counted(group.length - most, 'more item')}; see ${rest}`;
    return [...group.slice(0, most).flatMap(render), [colours.yellow(more)]];
  });
}
