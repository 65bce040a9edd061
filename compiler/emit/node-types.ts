import type { Graph } from '../../schemas/manifest/graph.js';
import type { EachNode, GateNode, HandledNode, ManifestNode } from '../../schemas/manifest/manifest.js';
import { endingsOf, hasHandler, hasUndo, isScope } from '../../schemas/manifest/nodes.js';
import { sourceOf } from '../lower/lowered.js';
import { type Declarer, keyOf, type Property, unionOf } from './declarer.js';
import { commentText } from './type-schema.js';
import { upstreamOf } from './upstream.js';

const SERVICES = 'remand.ServicesContext<Services>';

/** `Outputs`, `Handlers`, and for each node the outputs that it sees and the context of its handler. */
export function declareNodeTypes(declare: Declarer): void {
  const { workflow, names, sources } = declare;
  const { nodes, graph } = workflow;
  const outputs = new Map<string, Property & { type: string }>();
  for (const node of nodes) {
    const { label } = node;
    const type = outputType(declare, node);
    const hasQuestionToken = sources.mayBeSkipped(node);
    if (type) outputs.set(label, { name: keyOf(label), type, isReadonly: true, hasQuestionToken });
  }
  const outputsOf = (some: readonly ManifestNode[]): Property[] =>
    some.flatMap(({ label }) => outputs.get(label) ?? []);
  declare.object('Outputs', outputsOf(nodes.filter(({ scope }) => scope === undefined)));
  for (const { label } of nodes.filter(isScope))
    declare.object(names.of(label, 'Outputs'), outputsOf(graph.members(label)));

  const upstream = upstreamOf(graph);
  for (const [label, { parent, rest }] of upstream) {
    const own = rest.flatMap((other) => outputs.get(other) ?? []);
    const bases = parent === undefined ? [] : [names.of(parent, 'Upstream')];
    declare.object(names.of(label, 'Upstream'), own, { extends: bases });
  }

  const handlers = nodes.filter(hasHandler).map((node): Property => {
    const { label, scope, description } = node;
    const all = scope === undefined ? 'Outputs' : `Outputs & ${names.of(scope, 'Outputs')}`;
    const seen = upstream.has(label) ? names.of(label, 'Upstream') : all;
    const type = handlerType(declare, node, seen, outputs.get(label)?.type ?? 'undefined');
    return { name: keyOf(label), type, docs: description ? [commentText(description)] : [] };
  });
  declare.object('Handlers', handlers, { typeParameters: [{ name: 'Services', default: 'unknown' }] });
}

/** The targets of a gate that are inside an earlier scope, so that its no may pick items. */
export function itemTargetsOf(graph: Graph<ManifestNode>, { label, targets }: GateNode): string[] {
  return targets.filter((target) => !graph.isVisible(target, label));
}

function outputType(declare: Declarer, node: ManifestNode): string | undefined {
  const { label } = node;
  switch (node.kind) {
    case 'step':
      return declare.value(label, 'Output', 'output', 'parsed');
    case 'wait':
      return declare.value(label, 'Output', 'message', 'parsed');
    case 'each': {
      const result = `remand.ItemResult<${itemType(declare, node)}, ${declare.names.of(label, 'Outputs')}>`;
      return declare.alias(label, 'Output', `${result}[]`);
    }
    case 'check':
    case 'tool':
      return undefined;
    case 'approval': {
      const form = declare.value(label, 'Form', 'form', 'parsed') ?? 'undefined';
      return declare.alias(label, 'Output', `remand.ApprovalOutput<${form}>`);
    }
  }
}

function itemType(declare: Declarer, node: EachNode): string {
  const { workflow, names, values, sources } = declare;
  const { label, over } = node;
  const { item } = sourceOf(workflow, label).schemas;
  const shape = item ? values.shapeOf(names.of(label, 'Item'), item, 'parsed') : 'unknown';
  const list = typeof over === 'string' && sources.typeOf(over, node);
  return declare.alias(label, 'Item', list ? `remand.ItemOf<${list}, ${shape}>` : shape);
}

function handlerType(declare: Declarer, node: HandledNode, seen: string, output: string): string {
  const { label, scope } = node;
  const endings = endingsOf(node);
  const parameters = `Input, ${endings ? `Partial<${seen}>` : seen}, ${output}`;
  const inScope = scope === undefined ? [] : [`remand.ItemContext<${declare.names.of(scope, 'Item')}>`];
  const suspending = suspendContext(declare, label);
  const parts = [
    `remand.Context<${parameters}>`,
    ...inScope,
    ...(endings ? [`remand.FinallyContext<${unionOf(endings)}>`] : []),
    ...(suspending ? [suspending] : []),
    ...toolsContext(declare, label),
  ];
  const context = declare.alias(label, 'Context', parts.join(' & '));
  const result = resultType(declare, node) + (suspending ? ' | remand.Suspension' : '');
  const run = `(context: ${context} & ${SERVICES}) => ${result} | PromiseLike<${result}>`;
  if (!hasUndo(node)) return run;
  const undo = declare.alias(label, 'Undo', [`remand.UndoContext<${parameters}>`, ...inScope].join(' & '));
  return `{ run: ${run}; undo: (context: ${undo} & ${SERVICES}) => unknown }`;
}

function resultType(declare: Declarer, node: HandledNode): string {
  const { workflow } = declare;
  switch (node.kind) {
    case 'step': {
      const isVoid = sourceOf(workflow, node.label).schemas.output?.zod._zod.def.type === 'void';
      const result = declare.value(node.label, 'Result', 'output', 'given');
      return result === undefined || isVoid ? 'void' : result;
    }
    case 'check': {
      const verdict = `remand.Verdict<${unionOf(node.targets)}>`;
      const inItems = itemTargetsOf(workflow.graph, node);
      return inItems.length > 0 ? `${verdict} | remand.ItemsRefusal<${unionOf(inItems)}>` : verdict;
    }
  }
}

function toolsContext(declare: Declarer, caller: string): string[] {
  const tools = declare.workflow.graph.tools(caller).map(({ label }) => {
    const outputs = declare.names.of(label, 'Outputs');
    return {
      call: `readonly ${keyOf(label)}: remand.Tool<${declare.value(label, 'Given', 'item', 'given')}, ${outputs}>`,
      fact: `remand.Fact<'${label}', ${declare.value(label, 'Item', 'item', 'parsed')}, ${outputs}>`,
    };
  });
  if (tools.length === 0) return [];
  const [calls, facts] = [tools.map(({ call }) => call).join('; '), tools.map(({ fact }) => fact).join(' | ')];
  return [`remand.ToolsContext<{ ${calls} }, ${facts}>`];
}

/** `suspend` takes a detail before it is parsed, and `replies` lists it afterwards. */
function suspendContext(declare: Declarer, label: string): string | undefined {
  const reply = declare.value(label, 'Reply', 'value', 'parsed');
  if (!reply) return undefined;
  const context = (detail: string): string => `remand.SuspendContext<${detail}, ${reply}>`;
  const given = declare.value(label, 'Detail', 'detail', 'given');
  const shown = declare.value(label, 'Shown', 'detail', 'parsed');
  return given && shown ? `Pick<${context(given)}, 'suspend'> & Omit<${context(shown)}, 'suspend'>` : context('void');
}
