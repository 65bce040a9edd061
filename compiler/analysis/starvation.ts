// A gate is starved if its rivals can use up a budget that it shares with them before its first no. Another gate is a
// rival unless it starts only when this one can never be asked again, or their conditions keep the two from sharing a
// run. On the workflow's budget, a gate in a scope is also its own rival, in the other items.

import type { GateNode, StepNode } from '../../schemas/manifest/manifest.js';
import type { Model } from '../../schemas/solver/model.js';
import { findScenario } from '../../schemas/solver/scenario.js';
import { groupBy } from '../../schemas/values/group-by.js';
import type { Kickbacks } from './kickbacks.js';
import { type Route, spend } from './spend.js';

/** A shared budget that other gates can use up before this gate's first no. */
export interface Shortfall {
  gate: GateNode;
  /** Whose budget it is; undefined for the workflow's. */
  owner: StepNode | undefined;
  budget: number;
  rivals: Route[];
  /** What the rivals could spend if this budget did not stop them. Infinite when nothing else would. */
  demand: number;
}

/** With more rivals than this, their conditions are not compared with the gate's. */
const COMPARED_RIVALS = 50;

export function findShortfalls(model: Model, kickbacks: Kickbacks): Shortfall[] {
  const byTarget = groupBy(kickbacks.routes, ({ target }) => target).map((routes) => ({
    owner: routes[0].target,
    routes,
  }));
  // A step in a scope has its budget for each key, but the workflow's is shared by all items.
  const shared = { owner: undefined, routes: kickbacks.rounds.overAllItems(kickbacks.routes) };
  return [...byTarget, shared].flatMap(({ owner, routes }) => {
    const budget = owner ? owner.maxKickbacks : model.maxKickbacks;
    if (!budget || demandOf(routes, owner) < budget) return [];
    const gates = new Set(routes.map(({ gate }) => gate).filter((gate) => gate.onExhausted === undefined));
    return [...gates].flatMap((gate) => {
      let rivals = routes.flatMap((route) => asRival(model, kickbacks, gate, route) ?? []);
      if (rivals.length <= COMPARED_RIVALS) rivals = rivals.filter((rival) => shareARun(model, kickbacks, gate, rival));
      const demand = demandOf(rivals, owner);
      return demand < budget ? [] : [{ gate, owner, budget, rivals, demand }];
    });
  });
}

function demandOf(routes: readonly Route[], owner: StepNode | undefined): number {
  return owner ? routes.reduce((sum, { gate }) => sum + (gate.maxKickbacks ?? Infinity), 0) : spend(routes, undefined);
}

/** The route, in those items in which it can spend before this gate's first no. */
function asRival(model: Model, kickbacks: Kickbacks, gate: GateNode, route: Route): Route | undefined {
  if (route.gate !== gate && canDecideAfter(model, kickbacks, gate, route.gate)) return route;
  const { items = 1 } = route;
  const isBeside = gate.scope !== undefined && route.gate.scope === gate.scope;
  return isBeside && items > 1 ? { ...route, items: items - 1 } : undefined;
}

/** The gate has yet to decide when the rival starts, or can be reopened. */
function canDecideAfter(model: Model, kickbacks: Kickbacks, gate: GateNode, rival: GateNode): boolean {
  return !model.graph.isUpstream(gate.label, rival.label) || kickbacks.canVoid(gate.label, rival.label);
}

function shareARun(model: Model, kickbacks: Kickbacks, gate: GateNode, rival: Route): boolean {
  const mayChange = (source: string): boolean => kickbacks.mayDiffer(source, rival.gate, gate);
  const later = { started: [gate], mayChange, isAnyItem: rival.items !== undefined };
  return findScenario(model, { started: [rival.gate, rival.target] }, later) !== undefined;
}

/** A shared budget suffices for all its gates at this size, once each of `unlimited` has a budget of 1. */
export interface Remedy {
  unlimited: GateNode[];
  budget: number;
}

/** `shortfalls` are all those of one budget. */
export function remedyFor(shortfalls: readonly Shortfall[]): Remedy {
  const limited = new Map<GateNode, GateNode>();
  for (const { owner, rivals } of shortfalls) {
    for (const { gate, target } of rivals) {
      const hasLimit = gate.maxKickbacks !== undefined || (!owner && target.maxKickbacks !== undefined);
      if (!hasLimit && !limited.has(gate)) limited.set(gate, { ...gate, maxKickbacks: 1 });
    }
  }
  const sizes = shortfalls.map(({ owner, budget, rivals }) => {
    const routes = rivals.map((route) => ({ ...route, gate: limited.get(route.gate) ?? route.gate }));
    return Math.max(budget, 1 + demandOf(routes, owner));
  });
  return { unlimited: [...limited.keys()], budget: Math.max(...sizes) };
}
