import { type InterfaceDeclarationStructure, type StatementStructures, StructureKind } from 'ts-morph';
import type { ManifestNode } from '../../schemas/manifest/manifest.js';
import { type Lowered, sourceOf } from '../lower/lowered.js';
import type { TypeNames } from './names.js';
import { commentText } from './type-schema.js';
import { upstreamOf } from './upstream.js';
import type { ValueTypes } from './value-types.js';

type Property = NonNullable<InterfaceDeclarationStructure['properties']>[number];

/** `Outputs`, `Handlers`, and for each node the outputs that it sees and the context of its handler. */
export function nodeTypes(workflow: Lowered, names: TypeNames, values: ValueTypes): StatementStructures[] {
  const statements: StatementStructures[] = [];
  const alias = (label: string, role: string, type: string): string => {
    const name = names.take(label, role);
    statements.push({ kind: StructureKind.TypeAlias, isExported: true, name, type });
    return name;
  };

  const outputs = new Map<string, Property & { type: string }>();
  for (const node of workflow.nodes) {
    const { label } = node;
    const { output, form } = sourceOf(workflow, label).schemas;
    const formType = form ? values.declare(label, 'Form', form, 'parsed') : 'undefined';
    const type =
      node.kind === 'approval'
        ? alias(label, 'Output', `remand.ApprovalOutput<${formType}>`)
        : output && values.declare(label, 'Output', output, 'parsed');
    const hasQuestionToken =
      'when' in node ? node.when !== undefined : 'waiveWhen' in node && node.waiveWhen !== undefined;
    if (type) outputs.set(label, { name: keyOf(label), type, isReadonly: true, hasQuestionToken });
  }
  statements.push(exported('Outputs', [...outputs.values()]));

  const seen = new Map<string, string>();
  for (const [label, { parent, rest }] of upstreamOf(workflow.graph)) {
    const name = names.take(label, 'Upstream');
    const base = parent === undefined ? undefined : seen.get(parent);
    seen.set(label, name);
    statements.push({
      ...exported(
        name,
        rest.flatMap((other) => outputs.get(other) ?? []),
      ),
      extends: base ? [base] : [],
    });
  }

  const handlers = workflow.nodes.flatMap((node): Property[] => {
    if (node.kind === 'approval') return [];
    const { label, description } = node;
    const { output, detail, value } = sourceOf(workflow, label).schemas;
    const parts = [
      `remand.Context<Input, ${seen.get(label) ?? 'Outputs'}, ${outputs.get(label)?.type ?? 'undefined'}>`,
    ];
    const results = [output ? values.declare(label, 'Result', output, 'given') : emptyResult(node)];
    if (value) {
      const detailType = detail ? values.declare(label, 'Detail', detail, 'given') : 'void';
      parts.push(`remand.SuspendContext<${detailType}, ${values.declare(label, 'Reply', value, 'parsed')}>`);
      results.push('remand.Suspension');
    }
    const result = results.join(' | ');
    const type = `(context: ${alias(label, 'Context', parts.join(' & '))}) => ${result} | PromiseLike<${result}>`;
    return [{ name: keyOf(label), type, docs: description ? [commentText(description)] : [] }];
  });
  return [...statements, exported('Handlers', handlers)];
}

function emptyResult(node: ManifestNode): string {
  if (node.kind === 'step') return 'void';
  return `remand.Verdict<${node.targets.map((target) => `'${target}'`).join(' | ') || 'never'}>`;
}

function exported(name: string, properties: Property[]): InterfaceDeclarationStructure {
  return { kind: StructureKind.Interface, isExported: true, name, properties };
}

function keyOf(label: string): string {
  return label.includes('-') ? `'${label}'` : label;
}
