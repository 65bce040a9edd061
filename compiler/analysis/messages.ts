import { splitKey } from '../../schemas/manifest/condition.js';
import type { ManifestNode, WaitNode } from '../../schemas/manifest/manifest.js';
import type { Model } from '../../schemas/solver/model.js';
import { findScenario, type Scenario } from '../../schemas/solver/scenario.js';
import type { Kickbacks } from './kickbacks.js';
import type { Route } from './spend.js';

/** What a message could pass by mistake: another item, or the round after a no on this route. */
export type Mixup = { between: 'items'; scope: string } | { between: 'rounds'; route: Route; scenario: Scenario };

/** A callback may come late, so only a key that is made afresh tells whom it is for. */
export function findMixup(model: Model, kickbacks: Kickbacks, wait: WaitNode): Mixup | undefined {
  const { graph } = model;
  const { label, scope, key } = wait;
  const name = key === undefined ? undefined : splitKey(key).source;
  const source = name === undefined ? undefined : graph.find(name);
  if (scope !== undefined && name !== 'item' && source?.scope !== scope) return { between: 'items', scope };
  for (const route of kickbacks.voiding(label)) {
    if (source && isRenewedBy(model, source, route)) continue;
    const scenario = findScenario(model, { started: [wait, route.gate, route.target] });
    if (scenario) return { between: 'rounds', route, scenario };
  }
  return undefined;
}

/** Whether a no on this route makes the node give its value again. A kept yes keeps its form. */
export function isRenewedBy({ graph }: Model, node: ManifestNode, { target }: Route): boolean {
  const isKept = node.kind === 'approval' && node.keepIfUnchanged === true;
  return (
    !isKept &&
    ([node.label, graph.callerOf(node.label)].includes(target.label) || graph.isUpstream(target.label, node.label))
  );
}
