import { constants } from 'node:os';
import { printAside } from './output.js';

/** Fires on the first SIGINT or SIGTERM, with the signal's name as its reason. A second ends the process at once. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM'] as const) {
    process.on(name, () => {
      if (controller.signal.aborted) process.exit(128 + constants.signals[name]);
      printAside('note', 'stopping; interrupt again to stop at once');
      controller.abort(name);
    });
  }
  return controller.signal;
}
