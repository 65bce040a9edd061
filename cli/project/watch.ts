import type { BuildResult } from '../../compiler/build/result.js';
import { watch } from '../../compiler/build/watch.js';
import { messageOf } from '../../runtime/errors.js';
import { printAside } from '../process/output.js';
import { interruption } from '../process/signals.js';

/** Builds and reports until the process is interrupted. An editor knows each report by the notes around it. */
export async function keepBuilding(
  request: { paths: string[]; write: boolean },
  report: (result: BuildResult) => Promise<unknown>,
): Promise<void> {
  let first = true;
  const onStart = (): void => printAside('note', 'checking');
  for await (const { result, error } of watch({ ...request, signal: interruption(), onStart })) {
    try {
      if (!result) throw new Error(error);
      await report(result);
    } catch (thrown) {
      // Finding no workflow ends the first build as bad usage. Later it may be a rename, so the watch goes on.
      if (first && result) throw thrown;
      printAside('error', messageOf(thrown));
    }
    first = false;
    printAside('note', 'watching for changes');
  }
}
