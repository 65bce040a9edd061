import { type InterfaceDeclarationStructure, type StatementStructures, StructureKind } from 'ts-morph';
import { splitKey } from '../../schemas/manifest/condition.js';
import type { EachNode, HandledNode, ManifestNode } from '../../schemas/manifest/manifest.js';
import { conditionOf, endingsOf, hasHandler, hasUndo, isScope } from '../../schemas/manifest/nodes.js';
import { shapeAt } from '../../schemas/solver/shape.js';
import { type Lowered, type NodeSource, sourceOf, type ValueSchema } from '../lower/lowered.js';
import { modelOf } from '../lower/model.js';
import type { Role, TypeNames } from './names.js';
import { commentText } from './type-schema.js';
import { upstreamOf } from './upstream.js';
import type { ValueTypes } from './value-types.js';

type Property = NonNullable<InterfaceDeclarationStructure['properties']>[number];

const SERVICES = 'remand.ServicesContext<Services>';

/** Declares the types of one node. Each function returns the name that it has declared. */
interface Declarer {
  alias(role: Role, type: string): string;
  value(role: Role, schema: ValueSchema, side: 'given' | 'parsed'): string;
  nameOf(role: Role): string;
  readonly schemas: NodeSource['schemas'];
}

/** `Outputs`, `Handlers`, and for each node the outputs that it sees and the context of its handler. */
export function nodeTypes(workflow: Lowered, names: TypeNames, values: ValueTypes): StatementStructures[] {
  const { nodes, graph } = workflow;
  const statements: StatementStructures[] = [];
  const declarerFor = (label: string): Declarer => ({
    schemas: sourceOf(workflow, label).schemas,
    nameOf: (role) => names.of(label, role),
    value: (role, schema, side) => values.declare(names.of(label, role), schema, side),
    alias(role, type) {
      const name = names.of(label, role);
      statements.push({ kind: StructureKind.TypeAlias, isExported: true, name, type });
      return name;
    },
  });

  const outputs = new Map<string, Property & { type: string }>();
  for (const node of nodes) {
    const { label } = node;
    const type = outputType(node, declarerFor(label));
    const hasQuestionToken = conditionOf(node) !== undefined || (node.kind === 'each' && mayBeEmpty(workflow, node));
    if (type) outputs.set(label, { name: keyOf(label), type, isReadonly: true, hasQuestionToken });
  }
  const outputsOf = (some: readonly ManifestNode[]): Property[] =>
    some.flatMap(({ label }) => outputs.get(label) ?? []);
  statements.push(exported('Outputs', outputsOf(nodes.filter(({ scope }) => scope === undefined))));
  for (const { label } of nodes.filter(isScope))
    statements.push(exported(names.of(label, 'Outputs'), outputsOf(graph.members(label))));

  const upstream = upstreamOf(graph);
  for (const [label, { parent, rest }] of upstream) {
    const own = rest.flatMap((other) => outputs.get(other) ?? []);
    const bases = parent === undefined ? [] : [names.of(parent, 'Upstream')];
    statements.push({ ...exported(names.of(label, 'Upstream'), own), extends: bases });
  }

  const handlers = nodes.filter(hasHandler).map((node): Property => {
    const { label, scope, description } = node;
    const declare = declarerFor(label);
    const all = scope === undefined ? 'Outputs' : `Outputs & ${names.of(scope, 'Outputs')}`;
    const seen = upstream.has(label) ? names.of(label, 'Upstream') : all;
    const endings = endingsOf(node);
    const parameters = `Input, ${endings ? `Partial<${seen}>` : seen}, ${outputs.get(label)?.type ?? 'undefined'}`;
    const inScope = scope === undefined ? [] : [`remand.ItemContext<${names.of(scope, 'Item')}>`];
    const suspending = suspendContext(declare);
    const context = [
      `remand.Context<${parameters}>`,
      ...inScope,
      ...(endings ? [`remand.FinallyContext<${unionOf(endings)}>`] : []),
      ...(suspending ? [suspending] : []),
    ];
    const result = resultType(workflow, node, declare) + (suspending ? ' | remand.Suspension' : '');
    const run = `(context: ${declare.alias('Context', context.join(' & '))} & ${SERVICES}) => ${result} | PromiseLike<${result}>`;
    const undo = hasUndo(node) && declare.alias('Undo', [`remand.UndoContext<${parameters}>`, ...inScope].join(' & '));
    const type = undo ? `{ run: ${run}; undo: (context: ${undo} & ${SERVICES}) => unknown }` : run;
    return { name: keyOf(label), type, docs: description ? [commentText(description)] : [] };
  });
  return [
    ...statements,
    { ...exported('Handlers', handlers), typeParameters: [{ name: 'Services', default: 'unknown' }] },
  ];
}

function outputType(node: ManifestNode, { alias, value, nameOf, schemas }: Declarer): string | undefined {
  const { output, form, message, item } = schemas;
  switch (node.kind) {
    case 'step':
      return output && value('Output', output, 'parsed');
    case 'wait':
      return message && value('Output', message, 'parsed');
    case 'each':
      return item && alias('Output', `remand.ItemResult<${value('Item', item, 'parsed')}, ${nameOf('Outputs')}>[]`);
    case 'check':
    case 'tool':
      return undefined;
    case 'approval':
      return alias('Output', `remand.ApprovalOutput<${form ? value('Form', form, 'parsed') : 'undefined'}>`);
  }
}

/** An empty list skips an `each`. A missing one fails it, so nothing goes on to read its output. */
function mayBeEmpty(workflow: Lowered, { over }: EachNode): boolean {
  if (typeof over !== 'string') return over.length === 0;
  const { source, path } = splitKey(over);
  const lists = shapeAt(modelOf(workflow).schemaOf(source), path).variants.filter(({ type }) => type === 'array');
  return lists.length === 0 || lists.some((list) => !list.keyword('minItems'));
}

function resultType({ graph }: Lowered, node: HandledNode, { value, schemas: { output } }: Declarer): string {
  switch (node.kind) {
    case 'step': {
      const result = output && value('Result', output, 'given');
      return result === undefined || output?.zod._zod.def.type === 'void' ? 'void' : result;
    }
    case 'check': {
      const verdict = `remand.Verdict<${unionOf(node.targets)}>`;
      const inItems = node.targets.filter((target) => !graph.isVisible(target, node.label));
      return inItems.length > 0 ? `${verdict} | remand.ItemsRefusal<${unionOf(inItems)}>` : verdict;
    }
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

function unionOf(words: readonly string[]): string {
  return words.map((word) => `'${word}'`).join(' | ') || 'never';
}

function keyOf(label: string): string {
  return label.includes('-') ? `'${label}'` : label;
}
