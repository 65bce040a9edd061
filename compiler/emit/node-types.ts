import { type InterfaceDeclarationStructure, type StatementStructures, StructureKind } from 'ts-morph';
import type { HandledNode, ManifestNode } from '../../schemas/manifest/manifest.js';
import { conditionOf, hasHandler } from '../../schemas/manifest/nodes.js';
import { type Lowered, type NodeSource, sourceOf, type ValueSchema } from '../lower/lowered.js';
import type { Role, TypeNames } from './names.js';
import { commentText } from './type-schema.js';
import { upstreamOf } from './upstream.js';
import type { ValueTypes } from './value-types.js';

type Property = NonNullable<InterfaceDeclarationStructure['properties']>[number];

/** Declares the types of one node. Each function returns the name that it has declared. */
interface Declarer {
  alias(role: Role, type: string): string;
  value(role: Role, schema: ValueSchema, side: 'given' | 'parsed'): string;
  readonly schemas: NodeSource['schemas'];
}

/** `Outputs`, `Handlers`, and for each node the outputs that it sees and the context of its handler. */
export function nodeTypes(workflow: Lowered, names: TypeNames, values: ValueTypes): StatementStructures[] {
  const statements: StatementStructures[] = [];
  const declarerFor = (label: string): Declarer => ({
    schemas: sourceOf(workflow, label).schemas,
    value: (role, schema, side) => values.declare(names.of(label, role), schema, side),
    alias(role, type) {
      const name = names.of(label, role);
      statements.push({ kind: StructureKind.TypeAlias, isExported: true, name, type });
      return name;
    },
  });

  const outputs = new Map<string, Property & { type: string }>();
  for (const node of workflow.nodes) {
    const { label } = node;
    const type = outputType(node, declarerFor(label));
    const hasQuestionToken = conditionOf(node) !== undefined;
    if (type) outputs.set(label, { name: keyOf(label), type, isReadonly: true, hasQuestionToken });
  }
  statements.push(exported('Outputs', [...outputs.values()]));

  const upstream = upstreamOf(workflow.graph);
  for (const [label, { parent, rest }] of upstream) {
    const own = rest.flatMap((other) => outputs.get(other) ?? []);
    const bases = parent === undefined ? [] : [names.of(parent, 'Upstream')];
    statements.push({ ...exported(names.of(label, 'Upstream'), own), extends: bases });
  }

  const handlers = workflow.nodes.filter(hasHandler).map((node): Property => {
    const { label, description } = node;
    const declare = declarerFor(label);
    const seen = upstream.has(label) ? names.of(label, 'Upstream') : 'Outputs';
    const context = `remand.Context<Input, ${seen}, ${outputs.get(label)?.type ?? 'undefined'}>`;
    const suspending = suspendContext(declare);
    const result = resultType(node, declare) + (suspending ? ' | remand.Suspension' : '');
    const contextName = declare.alias('Context', suspending ? `${context} & ${suspending}` : context);
    const type = `(context: ${contextName}) => ${result} | PromiseLike<${result}>`;
    return { name: keyOf(label), type, docs: description ? [commentText(description)] : [] };
  });
  return [...statements, exported('Handlers', handlers)];
}

function outputType(
  node: ManifestNode,
  { alias, value, schemas: { output, form, message } }: Declarer,
): string | undefined {
  switch (node.kind) {
    case 'step':
      return output && value('Output', output, 'parsed');
    case 'wait':
      return message && value('Output', message, 'parsed');
    case 'check':
    case 'each':
      return undefined;
    case 'approval':
      return alias('Output', `remand.ApprovalOutput<${form ? value('Form', form, 'parsed') : 'undefined'}>`);
  }
}

function resultType(node: HandledNode, { value, schemas: { output } }: Declarer): string {
  switch (node.kind) {
    case 'step': {
      const result = output && value('Result', output, 'given');
      return result === undefined || output?.zod._zod.def.type === 'void' ? 'void' : result;
    }
    case 'check':
      return `remand.Verdict<${node.targets.map((target) => `'${target}'`).join(' | ') || 'never'}>`;
  }
}

/** `suspend` takes a detail before it is parsed, and `replies` lists it afterwards. */
function suspendContext({ value, schemas }: Declarer): string | undefined {
  if (!schemas.value) return undefined;
  const reply = value('Reply', schemas.value, 'parsed');
  const context = (detail: string): string => `remand.SuspendContext<${detail}, ${reply}>`;
  if (!schemas.detail) return context('void');
  const [given, shown] = [value('Detail', schemas.detail, 'given'), value('Shown', schemas.detail, 'parsed')];
  return `Pick<${context(given)}, 'suspend'> & Omit<${context(shown)}, 'suspend'>`;
}

function exported(name: string, properties: Property[]): InterfaceDeclarationStructure {
  return { kind: StructureKind.Interface, isExported: true, name, properties };
}

function keyOf(label: string): string {
  return label.includes('-') ? `'${label}'` : label;
}
