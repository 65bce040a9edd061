import type { RunEvent } from '../../../schemas/run/events.js';
import { createPlan, type Plan } from '../../machine/index.js';
import type { Engine } from '../api.js';

/** What `fold` needs to replay these events outside the engine: the plan of each manifest that they name. */
export async function plansOf(
  engine: Pick<Engine, 'manifest'>,
  runId: string,
  events: readonly RunEvent[],
): Promise<(digest: string) => Plan> {
  const plans = new Map<string, Plan>();
  for (const digest of new Set(events.flatMap((event) => ('manifest' in event ? [event.manifest] : [])))) {
    plans.set(digest, createPlan(await engine.manifest(runId, digest), digest));
  }
  return (digest) => {
    const plan = plans.get(digest);
    if (!plan) throw new Error(`the log names no manifest ${digest}`);
    return plan;
  };
}
