import { CancellationScope } from '@temporalio/workflow';
import type { Generation } from '../protocol.js';
import { Life } from './life.js';

/** The one Temporal workflow. It holds no user code: the manifest of its run is in its log. */
export function remand(generation: Generation): Promise<void> {
  const life = new Life(generation);
  // A cancellation from Temporal's own tools is the machine's to carry out, since an irreversible step must finish.
  CancellationScope.current().cancelRequested.catch(() => life.post({ command: { type: 'cancel' } }));
  return CancellationScope.nonCancellable(() => life.live());
}
