import type { LoggedEvent } from '../../runtime/engine/api.js';
import { localTime } from '../../runtime/presentation/time.js';
import { printable } from '../../schemas/values/text.js';
import { colours, print } from '../output.js';
import { Narrator } from './event.js';

/** Prints the events of many runs as they come, each with its time and its run. */
export function workerLog(): (event: LoggedEvent) => void {
  const narrator = new Narrator();
  return (event) => {
    const { day, clock } = localTime(event.at);
    const lines = narrator.tell(event, colours.dim(`${day} ${clock}  ${printable(event.runId)}  `), '  ');
    if (lines.length > 0) print(lines);
  };
}
