import type { Kickbacks } from './kickbacks.js';
import type { Model, ModelGate, ModelStep } from './model.js';
import { findScenario } from './scenario.js';
import { type Route, spend } from './spend.js';

/** A shared budget that other gates can use up before this gate's first no. */
export interface Shortfall {
  gate: ModelGate;
  /** Whose budget it is; undefined for the workflow's. */
  owner: ModelStep | undefined;
  budget: number;
  rivals: Route[];
  /** What the rivals could spend if this budget did not stop them. Infinite when nothing else would. */
  demand: number;
}

/** With more rivals than this, their conditions are not compared with the gate's. */
const COMPARED_RIVALS = 50;

export function findShortfalls(model: Model, kickbacks: Kickbacks): Shortfall[] {
  const shared = new Map<ModelStep | undefined, Route[]>();
  for (const route of kickbacks.routes) {
    for (const owner of [route.target, undefined]) {
      const routes = shared.get(owner) ?? [];
      routes.push(route);
      shared.set(owner, routes);
    }
  }
  return [...shared].flatMap(([owner, routes]) => {
    const budget = owner ? owner.maxKickbacks : model.maxKickbacks;
    if (!budget || demandOf(routes, owner) < budget) return [];
    const gates = new Set(routes.map(({ gate }) => gate).filter((gate) => gate.onExhausted === undefined));
    return [...gates].flatMap((gate) => {
      // A rival is a gate after whose start this one can still be asked: it is not yet done, or can be reopened.
      let rivals = routes.filter((route) => route.gate !== gate && canDecideAfter(model, kickbacks, gate, route.gate));
      if (rivals.length <= COMPARED_RIVALS) rivals = rivals.filter((rival) => shareARun(model, kickbacks, gate, rival));
      const demand = demandOf(rivals, owner);
      return demand < budget ? [] : [{ gate, owner, budget, rivals, demand }];
    });
  });
}

function demandOf(routes: Route[], owner: ModelStep | undefined): number {
  return owner ? routes.reduce((sum, { gate }) => sum + (gate.maxKickbacks ?? Infinity), 0) : spend(routes, undefined);
}

function canDecideAfter(model: Model, kickbacks: Kickbacks, gate: ModelGate, rival: ModelGate): boolean {
  return !model.graph.isUpstream(gate.label, rival.label) || kickbacks.canVoid(gate.label, rival.label);
}

function shareARun(model: Model, kickbacks: Kickbacks, gate: ModelGate, rival: Route): boolean {
  const mayChange = (source: string): boolean => kickbacks.canVoid(source, rival.gate.label);
  return findScenario(model, { started: [rival.gate, rival.target] }, { started: [gate], mayChange }) !== undefined;
}
