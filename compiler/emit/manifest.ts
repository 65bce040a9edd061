import { fingerprintOf } from '../../schemas/manifest/fingerprint.js';
import { type GateNode, MANIFEST_FORMAT, type Manifest, type StepNode } from '../../schemas/manifest/manifest.js';
import { canBeTarget } from '../analysis/kinds.js';
import { budgetsOf, gatesOf, type Lowered } from '../lower/lowered.js';

export function manifestOf(workflow: Lowered): Manifest {
  const { name, description, input, nodes, starters, exclusive, onFailure } = workflow;
  const gates = gatesOf(workflow);
  const rules = workflow.rules.filter((rule) => rule.guards.length > 0).map(({ source: _, ...rule }) => rule);
  const manifest: Manifest = {
    formatVersion: MANIFEST_FORMAT,
    name,
    description,
    fingerprint: '',
    input,
    parsedInput: workflow.source.input.parsed,
    starters,
    exclusive,
    onFailure,
    nodes: [...nodes],
    routes: gates.flatMap((gate) =>
      gate.targets.map((target) => ({
        gate: gate.label,
        target,
        maxKickbacks: Math.min(Number.MAX_SAFE_INTEGER, ...budgetsOf(workflow, gate, target).map(({ max }) => max)),
      })),
    ),
    budgets: {
      workflow: workflow.maxKickbacks ?? null,
      gates: sizesOf(gates),
      steps: sizesOf(nodes.filter(canBeTarget)),
    },
    rules,
  };
  // This drops the absent options, so that a manifest in memory equals one read from a file.
  return JSON.parse(JSON.stringify({ ...manifest, fingerprint: fingerprintOf(manifest) }));
}

function sizesOf(nodes: readonly (GateNode | StepNode)[]): Record<string, number> {
  return Object.fromEntries(
    nodes.flatMap(({ label, maxKickbacks }) => (maxKickbacks === undefined ? [] : [[label, maxKickbacks]])),
  );
}
