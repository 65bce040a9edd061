import type { GateNode } from '../../schemas/manifest/manifest.js';
import type { Lowered } from './lowered.js';

interface Budget {
  /** The label of the node that declares it, or undefined for the workflow. */
  readonly holder: string | undefined;
  readonly size: number;
}

/** The budgets that one no spends from: the gate's, the target's and the workflow's, where declared. */
export function budgetsOnRoute(workflow: Lowered, gate: GateNode, target: string): Budget[] {
  const holders = [gate, workflow.graph.get(target), { label: undefined, maxKickbacks: workflow.maxKickbacks }];
  return holders.flatMap(({ label, maxKickbacks }) =>
    maxKickbacks === undefined ? [] : { holder: label, size: maxKickbacks },
  );
}
