import type { ManifestNode } from '../../schemas/manifest/manifest.js';
import { conditionOf, earlierEachOf, endingsOf, mostItemsOf } from '../../schemas/manifest/nodes.js';
import type { Moment } from '../../schemas/solver/constraints.js';
import { listInPlace, type Model, mayBeSkipped } from '../../schemas/solver/model.js';
import { findScenario, type Scenario } from '../../schemas/solver/scenario.js';

/** Each item of a list that is written in place costs a search. Those of a longer one are taken to be alike. */
const TRIED_ITEMS = 100;

/** At most how many items of one list can be at one of these moments. */
export function countItems(model: Model, scope: string, moments: readonly Moment[]): number {
  const node = model.graph.get(scope);
  const list = listInPlace(node);
  if (!list || list.length > TRIED_ITEMS) return mostItemsOf(node);
  return list.filter((_, index) => moments.some((moment) => findScenario(model, { ...moment, item: { scope, index } })))
    .length;
}

/** A scenario in which a gate is asked although none of its targets has passed, in any item. */
export function findWithoutTargets(
  model: Model,
  gate: ManifestNode,
  targets: readonly ManifestNode[],
): Scenario | undefined {
  const isSure = (target: ManifestNode): boolean => target.scope === gate.scope && !mayBeSkipped(target);
  if (targets.some(isSure)) return undefined;
  const moment = { started: [gate], skipped: targets };
  const scenario = findScenario(model, moment);
  const scopes = new Set(targets.flatMap(({ scope }) => (scope === undefined || scope === gate.scope ? [] : scope)));
  const canAllLack = (scope: string): boolean => {
    const node = model.graph.get(scope);
    return countItems(model, scope, [moment]) >= (listInPlace(node)?.length ?? mostItemsOf(node));
  };
  if (!scenario || ![...scopes].every(canAllLack)) return undefined;
  if (scopes.size === 0) return scenario;
  // The cures for an empty list do not help if one with items can lack the targets too, so that case comes first.
  const started = [gate, ...[...scopes].map((scope) => model.graph.get(scope))];
  return findScenario(model, { ...moment, started }) ?? scenario;
}

/** Why a node has not passed, and the node to edit: one with a condition, a scope, a gate, or a `finally` step. */
export interface Absence {
  kind: 'condition' | 'empty' | 'declined' | 'other-ending';
  nodes: [ManifestNode];
}

/** For a node that a scenario skips. */
export function absenceOf({ graph }: Model, node: ManifestNode, { values }: Scenario): Absence {
  if (endingsOf(node)?.includes('passed') === false) return { kind: 'other-ending', nodes: [node] };
  const scope = node.scope === undefined ? node : graph.get(node.scope);
  const gate = values.find(({ key, relation }) => relation === 'declines' && graph.get(key).scope === scope.label);
  if (gate) return { kind: 'declined', nodes: [graph.get(gate.key)] };
  const scopes = [scope];
  for (const each of scopes) scopes.push(...[earlierEachOf(graph, each) ?? []].flat());
  const first = scopes.at(-1) ?? scope;
  const isEmpty =
    first.kind === 'each' &&
    values.some(({ key, value, relation }) => key === first.over && !relation && Array.isArray(value));
  const conditional = isEmpty ? undefined : [node, ...scopes].find(conditionOf);
  return conditional ? { kind: 'condition', nodes: [conditional] } : { kind: 'empty', nodes: [first] };
}
