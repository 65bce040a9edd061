import { describeCondition } from '../../../schemas/manifest/condition-text.js';
import type { Manifest, ManifestNode } from '../../../schemas/manifest/manifest.js';
import { conditionOf, isGate, isIrreversible } from '../../../schemas/manifest/nodes.js';
import type { NodeStatus } from '../../../schemas/run/views.js';
import { counted } from '../../../schemas/values/text.js';

export interface DiagramOptions {
  /** Colours each node by its state in a run, such as `run.nodes`. A node that is left out is pending. */
  nodes?: readonly { label: string; status: NodeStatus }[];
}

export interface Box {
  label: string;
  kind: ManifestNode['kind'];
  /** The small print under the label, one line each. */
  lines: string[];
  status: NodeStatus | undefined;
  conditional: boolean;
  irreversible: boolean;
  final: boolean;
}

/** What every format draws, so that they cannot disagree. Its text is not yet escaped. */
interface Picture {
  title: string;
  boxes: Box[];
  needs: { from: string; to: string }[];
  kickbacks: { gate: string; target: string; text: string }[];
}

export const KICKBACK_COLOUR = '#c2410c';
export const INK_COLOUR = '#0f172a';

/** By kind in the picture of a workflow, and by status in the picture of a run. */
export const COLOURS: Record<Box['kind'] | NodeStatus, { fill: string; stroke: string }> = {
  step: { fill: '#f8fafc', stroke: '#64748b' },
  check: { fill: '#eff6ff', stroke: '#2563eb' },
  approval: { fill: '#f5f3ff', stroke: '#7c3aed' },
  wait: { fill: '#fffbeb', stroke: '#b45309' },
  each: { fill: '#f0fdfa', stroke: '#0f766e' },
  pending: { fill: '#ffffff', stroke: '#94a3b8' },
  running: { fill: '#dbeafe', stroke: '#2563eb' },
  waiting: { fill: '#fef3c7', stroke: '#d97706' },
  passed: { fill: '#dcfce7', stroke: '#16a34a' },
  skipped: { fill: '#f1f5f9', stroke: '#94a3b8' },
  refused: { fill: '#ffedd5', stroke: '#ea580c' },
  failed: { fill: '#fee2e2', stroke: '#dc2626' },
};

const LINE_LENGTH = 36;
const LINES_PER_FACT = 5;

export function pictureOf(manifest: Manifest, { nodes }: DiagramOptions): Picture {
  const statuses = nodes && new Map(nodes.map(({ label, status }) => [label, status]));
  const rules = new Map<string, string[]>();
  for (const { id, status, mode, guards } of manifest.rules) {
    const fact = `rule ${id} (${status === 'proved' ? status : mode})`;
    for (const label of guards) rules.set(label, [...(rules.get(label) ?? []), fact]);
  }
  const asking = new Set(
    manifest.nodes.filter((node) => isGate(node) && node.onExhausted === 'ask').map(({ label }) => label),
  );
  const { workflow } = manifest.budgets;
  return {
    title: oneLine(workflow === null ? manifest.name : `${manifest.name} · ${counted(workflow, 'kickback')} in all`),
    boxes: manifest.nodes.map((node) =>
      boxOf(node, statuses && (statuses.get(node.label) ?? 'pending'), rules.get(node.label) ?? []),
    ),
    needs: manifest.nodes.flatMap((node) => node.needs.map((from) => ({ from, to: node.label }))),
    kickbacks: manifest.routes.map(({ gate, target, maxKickbacks }) => ({
      gate,
      target,
      text: `no ×${maxKickbacks < Number.MAX_SAFE_INTEGER ? maxKickbacks : '∞'}${asking.has(gate) ? ', then ask' : ''}`,
    })),
  };
}

function boxOf(node: ManifestNode, status: NodeStatus | undefined, rules: string[]): Box {
  const irreversible = isIrreversible(node);
  const final = isGate(node) && node.targets.length === 0;
  const role = irreversible ? 'irreversible step' : node.kind;
  const facts = [status ? `${role} · ${status}` : role, ...factsOf(node), final && 'a no ends the run', ...rules];
  return {
    label: node.label,
    kind: node.kind,
    lines: facts.flatMap((fact) => (fact ? wrap(oneLine(fact)) : [])),
    status,
    conditional: conditionOf(node) !== undefined,
    irreversible,
    final,
  };
}

function factsOf(node: ManifestNode): (string | false | undefined)[] {
  const condition = conditionOf(node);
  const when = condition && `when ${describeCondition(condition)}`;
  switch (node.kind) {
    case 'step':
      return [
        when,
        node.suspend && 'may pause to ask',
        node.maxKickbacks !== undefined && `takes ${counted(node.maxKickbacks, 'kickback')} in all`,
      ];
    case 'check':
    case 'wait':
    case 'each':
      return [when];
    case 'approval':
      return [`“${node.question}”`, (node.quorum ?? 1) > 1 && `needs ${node.quorum} yeses`, when && `waived ${when}`];
  }
}

/** Control characters are illegal in XML, act on a terminal, or reorder the text around them. */
function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}\p{Cs}\p{Bidi_Control}\p{Noncharacter_Code_Point}]+/gu, ' ').trim();
}

const LINE = new RegExp(`\\S.{0,${LINE_LENGTH - 1}}(?= |$)|\\S{${LINE_LENGTH}}`, 'gu');

function wrap(text: string): string[] {
  const lines: string[] = text.match(LINE) ?? [];
  return lines.length > LINES_PER_FACT ? [...lines.slice(0, LINES_PER_FACT - 1), '…'] : lines;
}
