import type { RawValue } from '@temporalio/common';
import { CancellationScope, defineUpdate, setHandler } from '@temporalio/workflow';
import { type Receipt, UPDATE_NAME } from '../protocol.js';
import { plain } from './payloads.js';
import { Segment } from './segment.js';

export { remandQueue } from './queue.js';

type Arguments = [append: RawValue, body: RawValue, memo?: RawValue];

/** The workflow of every run. It knows nothing of the language, so no change to that can break a replay. */
export function remandRun(start: RawValue): Promise<void> {
  const segment = new Segment(plain(start));
  const update = defineUpdate<Receipt, Arguments>(UPDATE_NAME);
  setHandler(update, (...[append, , memo]: Arguments) => segment.accept(plain(append), memo), {
    validator: (...[append]: Arguments) => segment.validate(plain(append)),
  });
  // An engine carries out a cancellation from Temporal's own tools, since an irreversible step must finish.
  CancellationScope.current().cancelRequested.catch(() => segment.requestCancel());
  return CancellationScope.nonCancellable(() => segment.run());
}
