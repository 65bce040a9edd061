import type { z } from 'zod';
import type { Declared } from '../../schemas/declaration/calls.js';
import type { Selector, WrittenApprovers, WrittenFixedApprovers } from '../../schemas/declaration/options.js';
import { budgetsOnRoute, type DeclaredBudget } from '../../schemas/manifest/budgets.js';
import type { Graph } from '../../schemas/manifest/graph.js';
import type { GateNode, HumanRule, ManifestNode, ManifestRule } from '../../schemas/manifest/manifest.js';
import { budgetOf, isGate } from '../../schemas/manifest/nodes.js';
import type { JsonObject } from '../../schemas/values/json.js';
import { remembered } from '../../schemas/values/remembered.js';
import { argumentOf, optionOf, type Path, type Place } from '../diagnostics/problem.js';
import type { Select } from './selectors.js';

/** A workflow as plain data. Its graph is always well formed: what could not be read has been left out. */
export interface Lowered {
  readonly name: string;
  readonly description?: string;
  readonly maxKickbacks?: number;
  readonly exclusive?: true | string;
  readonly starters?: string[] | 'anyone';
  readonly onFailure?: 'end';
  /** What may be typed to start a run. */
  readonly input: JsonObject;
  /** In the order of the file. Lowering leaves `maxRounds` null. */
  readonly nodes: readonly ManifestNode[];
  readonly graph: Graph<ManifestNode>;
  /** Its own rules, then those of its configs, even where they select nothing. */
  readonly rules: readonly LoweredRule[];
  /** Its nodes are as they were lowered, so only their labels and kinds are to be read. */
  readonly select: Select;
  readonly source: WorkflowSource;
  readonly sources: ReadonlyMap<string, NodeSource>;
  /** Nodes that already have a structural error. A problem that rests on one would only follow from it. */
  readonly broken: ReadonlySet<string>;
  /** Nodes whose ancestors are not known for sure, because of an error at them or upstream. */
  readonly unordered: ReadonlySet<string>;
  /** Labels that several nodes have. The graph keeps the first. */
  readonly ambiguous: ReadonlySet<string>;
  /** False if an entry of `steps` could not be read, so that an unknown label may be its. */
  readonly hasAllNodes: boolean;
  /** False if a node, or the workflow's budget, is missing from this picture. */
  readonly complete: boolean;
}

/** One of the author's schemas, seen from both sides. They differ where it has defaults or transforms. */
export interface ValueSchema {
  readonly zod: z.core.$ZodType;
  /** What may be typed or returned. */
  readonly given: JsonObject;
  /** True of every value that parsing can give. */
  readonly parsed: JsonObject;
  /** The same for conditions to read, with `OPAQUE_KEYWORD`. */
  readonly readable: JsonObject;
  /** JSON Schema cannot say that the whole result may be `undefined`. */
  readonly optional: boolean;
}

interface Source {
  readonly call: Declared;
  /** Options that were written wrongly, and so are left out. */
  readonly unread: ReadonlySet<string>;
}

interface WorkflowSource extends Source {
  readonly input: ValueSchema;
}

export interface NodeSource extends Source {
  readonly schemas: { readonly [Role in 'output' | 'form' | 'detail' | 'value' | 'message' | 'item']?: ValueSchema };
  readonly final?: boolean | 'decline';
  /** As written: the node itself does not tell `'anyone'` from no `approvers`. */
  readonly approvers?: WrittenApprovers;
}

/** A rule as written, before it meets a workflow. A config's rule is one object for all its workflows. */
export interface RuleSource {
  readonly call: Declared<ManifestRule['kind']>;
  readonly origin: 'workflow' | 'config';
  /** The id that its author gave it, if any. */
  readonly id?: string;
  /** Its id, or the rule as written. */
  readonly title: string;
  readonly guards: Selector;
  readonly earlier?: Selector;
  readonly gate?: Selector;
  readonly rounds?: number;
  /** As written in `earlier`: a stated `false` means what its absence does, but on purpose. */
  readonly every?: boolean;
  readonly strength: Pick<HumanRule, 'quorum' | 'among' | 'excludeStarter'>;
  readonly approvers?: WrittenFixedApprovers;
  readonly options: Pick<ManifestRule, 'description' | 'mode' | 'when' | 'approvers'>;
}

/** Lowering leaves `status` at 'monitored' and `provedBy` empty. */
export type LoweredRule = ManifestRule & { readonly source: RuleSource };

/** `'anyone'` becomes no list, so that spelling it out changes no fingerprint. */
export function lowerApprovers<Named>(written: Named | 'anyone' | undefined): Named | undefined {
  return written === 'anyone' ? undefined : written;
}

export function gatesOf({ nodes }: Lowered): GateNode[] {
  return nodes.filter(isGate);
}

/** For each rule of a config, the workflows that it guards, and what it is in each. */
export function usesOfRules(
  workflows: readonly Lowered[],
): Map<RuleSource, { workflow: Lowered; rule: LoweredRule }[]> {
  const uses: ReturnType<typeof usesOfRules> = new Map();
  for (const workflow of workflows) {
    for (const rule of workflow.rules)
      if (rule.source.origin === 'config') remembered(uses, rule.source, () => []).push({ workflow, rule });
  }
  return uses;
}

export function budgetsOf({ graph, maxKickbacks }: Lowered, gate: GateNode, target: string): DeclaredBudget[] {
  return budgetsOnRoute(gate, { label: target, maxKickbacks: budgetOf(graph.get(target)) }, maxKickbacks);
}

export function sourceOf({ sources }: Lowered, label: string): NodeSource {
  const source = sources.get(label);
  if (!source) throw new Error(`the workflow has no node "${label}"`);
  return source;
}

/** An option of a node as its author spells it, such as `'target', 0`. With no path, its label. */
export function atNode(workflow: Lowered, label: string, ...path: Path): Place {
  const { call } = sourceOf(workflow, label);
  return path.length > 0 ? optionOf(call, ...path) : argumentOf(call, 0);
}

/** The `approvers` of a node. A step has them in its `suspend`. */
export function atApprovers(workflow: Lowered, { kind, label }: ManifestNode): Place {
  const paths = {
    step: ['suspend', 'approvers'],
    check: ['approvers'],
    approval: ['approvers'],
    wait: [],
    each: [],
    tool: [],
  };
  return atNode(workflow, label, ...paths[kind]);
}

/** An option of the workflow. With no path, its name. */
export function atWorkflow({ source: { call } }: Lowered, ...path: Path): Place {
  return path.length > 0 ? optionOf(call, ...path) : argumentOf(call, 0);
}

/** A rule's argument (`'guards'`, `'earlier'`, `'rounds'`) or one of its options, such as `'when', key`. */
export function atRule({ call }: Pick<RuleSource, 'call'>, part = 'guards', ...path: Path): Place {
  const hasEarlier = call.kind === 'requireBefore' || call.kind === 'neverAfter';
  if (part === 'guards') return argumentOf(call, hasEarlier ? 1 : 0);
  if (part === 'earlier') return argumentOf(call, 0);
  return part === 'rounds' ? argumentOf(call, 1) : optionOf(call, part, ...path);
}
