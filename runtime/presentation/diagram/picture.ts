import ms from 'ms';
import stringWidth from 'string-width';
import { describeCondition } from '../../../schemas/manifest/condition-text.js';
import {
  type EachNode,
  endingSchema,
  type GateNode,
  type Manifest,
  type ManifestNode,
  type WaitNode,
} from '../../../schemas/manifest/manifest.js';
import { conditionOf, endingsOf, hasUndo, isGate, isIrreversible, isScope } from '../../../schemas/manifest/nodes.js';
import type { Item, NodeStatus } from '../../../schemas/run/views.js';
import { counted } from '../../../schemas/values/text.js';
import { toolLayout } from '../calls.js';
import { itemCounts } from '../items.js';
import { byLabel } from '../places.js';
import { listed } from '../terms.js';
import { type Edge, edgesOf, type Frame, framesOf } from './frames.js';

export interface DiagramOptions {
  /** Colours each node by its state in a run, such as `run.nodes`. A node that is left out is pending. */
  nodes?: readonly DrawnNode[];
}

interface DrawnNode {
  label: string;
  status: NodeStatus;
  items?: readonly Pick<Item, 'status'>[];
  /** In place of the name of its status. */
  words?: string;
  /** Gives it the class `chosen`. */
  isChosen?: boolean;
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
  chosen: boolean;
}

/** What every format draws, so that they cannot disagree. Its text is not yet escaped. */
interface Picture {
  title: string;
  boxes: Box[];
  frames: Frame[];
  needs: Edge[];
  kickbacks: { gate: string; target: string; text: string }[];
}

export const KICKBACK_COLOUR = '#c2410c';
export const INK_COLOUR = '#0f172a';
export const FRAME_COLOURS: Record<Frame['kind'], string> = { scope: '#0f766e', finally: '#64748b' };

/** By kind in the picture of a workflow, and by status in the picture of a run. */
export const COLOURS: Record<Box['kind'] | NodeStatus, { fill: string; stroke: string }> = {
  step: { fill: '#f8fafc', stroke: '#64748b' },
  check: { fill: '#eff6ff', stroke: '#2563eb' },
  approval: { fill: '#f5f3ff', stroke: '#7c3aed' },
  wait: { fill: '#fffbeb', stroke: '#b45309' },
  each: { fill: '#f0fdfa', stroke: '#0f766e' },
  tool: { fill: '#f0fdfa', stroke: '#0f766e' },
  pending: { fill: '#ffffff', stroke: '#94a3b8' },
  running: { fill: '#dbeafe', stroke: '#2563eb' },
  waiting: { fill: '#fef3c7', stroke: '#d97706' },
  passed: { fill: '#dcfce7', stroke: '#16a34a' },
  skipped: { fill: '#f1f5f9', stroke: '#94a3b8' },
  refused: { fill: '#ffedd5', stroke: '#ea580c' },
  failed: { fill: '#fee2e2', stroke: '#dc2626' },
};

/** What a node in a scope runs once for. */
type Unit = 'item' | 'call';

const AFTER_BUDGET = { fail: '', ask: ', then ask', decline: ', then decline' };

const LINE_LENGTH = 36;
const LINES_PER_FACT = 5;

export function pictureOf(manifest: Manifest, { nodes }: DiagramOptions): Picture {
  const standings = nodes && new Map(nodes.map((node) => [node.label, node]));
  const rules = byLabel(
    manifest.rules.flatMap(({ id, status, mode, guards }) =>
      guards.map((label) => ({ label, fact: `rule ${id} (${status === 'proved' ? status : mode})` })),
    ),
  );
  const exhausted = new Map(manifest.nodes.filter(isGate).map(({ label, onExhausted }) => [label, onExhausted]));
  const { toolOf } = toolLayout([manifest]);
  const { name, exclusive, budgets } = manifest;
  const title = [
    name,
    budgets.workflow !== null && `${counted(budgets.workflow, 'kickback')} in all`,
    exclusive && `one run at a time${exclusive === true ? '' : ` for each ${exclusive}`}`,
  ];
  return {
    title: oneLine(title.filter(Boolean).join(' · ')),
    boxes: manifest.nodes.map((node) =>
      boxOf(
        node,
        standings && (standings.get(node.label) ?? { status: 'pending' }),
        rules.get(node.label)?.map(({ fact }) => fact) ?? [],
        toolOf.has(node.label) ? 'call' : 'item',
      ),
    ),
    frames: framesOf(manifest.nodes),
    needs: edgesOf(manifest.nodes),
    kickbacks: manifest.routes.map(({ gate, target, maxKickbacks }) => ({
      gate,
      target,
      text: `no ×${maxKickbacks < Number.MAX_SAFE_INTEGER ? maxKickbacks : '∞'}${AFTER_BUDGET[exhausted.get(gate) ?? 'fail']}`,
    })),
  };
}

function boxOf(node: ManifestNode, standing: Omit<DrawnNode, 'label'> | undefined, rules: string[], unit: Unit): Box {
  const { status, items, words = status, isChosen = false } = standing ?? {};
  const irreversible = isIrreversible(node);
  const final = isGate(node) && node.targets.length === 0;
  const role = [irreversible && 'irreversible', endingsOf(node) && 'finally', node.kind].filter(Boolean).join(' ');
  const facts = [
    status ? `${role} · ${words}` : role,
    isScope(node) && items && itemCounts(items, false, node.kind === 'tool' ? 'call' : 'item'),
    ...factsOf(node, unit),
    final && finalFact(node, unit),
    ...rules,
  ];
  return {
    label: node.label,
    kind: node.kind,
    lines: facts.flatMap((fact) => (fact ? wrap(oneLine(fact)) : [])),
    status,
    conditional: conditionOf(node) !== undefined,
    irreversible,
    final,
    chosen: isChosen,
  };
}

function factsOf(node: ManifestNode, unit: Unit): (string | false | undefined)[] {
  const condition = conditionOf(node);
  const when = condition && `when ${describeCondition(condition)}`;
  switch (node.kind) {
    case 'step':
      return [
        endingsFact(node),
        when,
        hasUndo(node) && 'can be undone',
        node.suspend && 'may pause to ask',
        node.maxKickbacks !== undefined &&
          `takes ${counted(node.maxKickbacks, 'kickback')} ${node.scope === undefined ? 'in all' : `for each ${unit}`}`,
      ];
    case 'check':
      return [when];
    case 'wait':
      return [...waitFacts(node), when];
    case 'tool':
      return [`called by ${node.caller}`, `at most ${counted(node.maxCalls, 'call')}`];
    case 'each':
      return [...listFacts(node), when];
    case 'approval':
      return [
        `“${node.question}”`,
        (node.quorum ?? 1) !== 1 &&
          `needs ${node.quorum === 'all' ? 'a yes from everyone listed' : `${node.quorum} yeses`}`,
        when && `waived ${when}`,
      ];
  }
}

function finalFact({ final, scope }: GateNode, unit: Unit): string {
  if (final !== 'decline') return 'a no ends the run';
  return scope === undefined ? 'a no declines the run' : `a no declines the ${unit}`;
}

function endingsFact(node: ManifestNode): string | undefined {
  const endings = endingsOf(node);
  return (
    endings &&
    (new Set(endings).size === endingSchema.options.length ? 'however the run ends' : `if ${listed(endings, 'or')}`)
  );
}

function waitFacts({ forMs, until, key, timeoutMs }: WaitNode): (string | false)[] {
  if (forMs !== undefined) return [`for ${exactDuration(forMs)}`];
  if (until !== undefined) return [`until ${until}`];
  return [
    'for a message',
    key !== undefined && `with the key ${key}`,
    timeoutMs !== undefined && `for at most ${exactDuration(timeoutMs)}`,
  ];
}

function listFacts({ over, maxItems, concurrency }: EachNode): (string | false)[] {
  return [
    typeof over === 'string' ? `of ${over}, at most ${maxItems}` : `of ${counted(over.length, 'item')}`,
    concurrency !== undefined && `${concurrency} at a time`,
  ];
}

/** In the largest unit that needs no rounding, so that 90 minutes do not read as 2 hours. */
function exactDuration(milliseconds: number): string {
  const unit = (['d', 'h', 'm', 's'] as const).find((one) => milliseconds % ms(`1${one}`) === 0) ?? 'ms';
  return `${milliseconds / ms(`1${unit}`)}${unit}`;
}

/** Control characters are illegal in XML, act on a terminal, or reorder the text around them. */
function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}\p{Cs}\p{Bidi_Control}\p{Noncharacter_Code_Point}]+/gu, ' ').trim();
}

function wrap(text: string): string[] {
  // A CJK character is about twice as wide as a letter.
  const most = Math.round(LINE_LENGTH * Math.min(1, [...text].length / Math.max(1, stringWidth(text)))) || 1;
  const lines: string[] = text.match(new RegExp(`\\S.{0,${most - 1}}(?= |$)|\\S{${most}}`, 'gu')) ?? [];
  return lines.length > LINES_PER_FACT ? [...lines.slice(0, LINES_PER_FACT - 1), '…'] : lines;
}
