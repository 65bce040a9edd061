import type { Manifest, ManifestNode } from '../../schemas/manifest/manifest.js';
import { isGate, isIrreversible } from '../../schemas/manifest/nodes.js';
import { rulesWith } from '../../schemas/manifest/rule-index.js';
import { hasOutput, isApproval } from '../analysis/kinds.js';
import { type Declarer, keyOf, unionOf } from './declarer.js';
import { itemTargetsOf } from './node-types.js';
import { subjectType } from './subject-type.js';

/** `Contract`, which types `engine.of` and the client. */
export function declareContract(declare: Declarer, manifest: Manifest): void {
  const byLabel = (typeOf: (node: ManifestNode) => string | undefined): string => {
    const lines = manifest.nodes.flatMap((node) => {
      const type = typeOf(node);
      return type ? `  ${keyOf(node.label)}: ${type};\n` : [];
    });
    return lines.length > 0 ? `{\n${lines.join('')}}` : 'Record<never, never>';
  };
  const resultOf = (node: ManifestNode): string =>
    hasOutput(node) ? declare.names.of(node.label, 'Result') : 'undefined';
  const fields = {
    startInput: 'StartInput',
    input: 'Input',
    outputs: 'Outputs',
    messages: byLabel(({ label }) => declare.value(label, 'Given', 'message', 'given')),
    resolutions: byLabel((node) => (isIrreversible(node) ? resultOf(node) : undefined)),
    requests: byLabel((node) => questionsAt(declare, manifest, node).join(' | ')),
  };
  const properties = Object.entries(fields).map(([name, type]) => ({ name, type }));
  declare.object('Contract', properties, { docs: ['All that a caller can give this workflow, or get from it.'] });
}

function questionsAt(declare: Declarer, manifest: Manifest, node: ManifestNode): string[] {
  const { sources, names } = declare;
  const { label } = node;
  const questions: string[] = [];
  if (isApproval(node)) {
    const given = declare.value(label, 'Given', 'form', 'given');
    // A yes without a form takes it as it was prefilled.
    const form = given && node.prefill ? `${given} | undefined` : (given ?? 'undefined');
    const targets = [node.targets, itemTargetsOf(sources.graph, node)].map(unionOf).join(', ');
    questions.push(`remand.ApprovalQuestion<${subjectType(sources, manifest, node)}, ${form}, ${targets}>`);
  }
  if (isGate(node) && node.onExhausted === 'ask')
    questions.push(`remand.BudgetQuestion<${subjectType(sources, manifest, node)}>`);
  const holds = rulesWith(manifest, 'guards', label).filter(({ mode }) => mode === 'suspend');
  if (holds.length > 0) questions.push(`remand.HoldQuestion<${subjectType(sources, manifest, node, holds)}>`);
  if (node.kind === 'step' && node.suspend) {
    const detail = node.suspend.detail ? names.of(label, 'Shown') : 'undefined';
    questions.push(`remand.SuspendQuestion<${detail}, ${declare.value(label, 'Given', 'value', 'given')}>`);
  }
  return questions;
}
