import { exitCodeAfter, isRelayed, STOP_SIGNALS } from './json-relay.js';
import { exitNow } from './loading.js';
import { printAside } from './output.js';

/** Fires on the first SIGINT or SIGTERM, with the signal's name as its reason. A second ends the process at once. */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const name of STOP_SIGNALS) {
    process.on(name, () => {
      if (controller.signal.aborted) {
        // One Ctrl-C reaches an inner process twice, from the terminal and from the outer process, which counts them.
        if (isRelayed) return;
        exitNow(exitCodeAfter(name));
      }
      printAside('note', 'stopping; interrupt again to stop at once');
      controller.abort(name);
    });
  }
  return controller.signal;
}
