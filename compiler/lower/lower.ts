import { type Declared, isDeclaredNode, noInputSchema } from '../../schemas/declaration/calls.js';
import { workflowOptionsSchema } from '../../schemas/declaration/options.js';
import { Graph } from '../../schemas/manifest/graph.js';
import { endingSchema, LABEL_PATTERN } from '../../schemas/manifest/manifest.js';
import { LIMITS } from '../../schemas/values/limits.js';
import { labelDuplicate, labelInvalid, labelReserved } from '../diagnostics/catalogue/graph.js';
import { entryInvalid } from '../diagnostics/catalogue/options.js';
import { workflowEmpty, workflowTooLarge } from '../diagnostics/catalogue/project.js';
import { argumentOf, keyOf, optionOf, type Place, type Problem } from '../diagnostics/problem.js';
import { quote } from '../diagnostics/words.js';
import { CallReader } from './call-reader.js';
import type { LoweredConfig } from './config.js';
import { withItems } from './items.js';
import type { Lowered } from './lowered.js';
import { type Draft, lowerNode } from './node.js';
import { orderNodes } from './order.js';
import { applyRules, readRules } from './rules.js';
import { anyValue, lowerSchema, type SchemaCache } from './values/value-schema.js';

/** Turns a declaration into a plain graph, and reports what stands in the way of that. */
export function lower(
  call: Declared<'workflow'>,
  configs: readonly LoweredConfig[],
): { workflow: Lowered; problems: Problem[] } {
  const problems: Problem[] = [];
  const cache: SchemaCache = new Map();
  const [given] = call.arguments;
  const name = typeof given === 'string' ? given : '';
  const reader = new CallReader(call, `workflow ${quote(name)}`, [], problems);
  if (!LABEL_PATTERN.test(name)) reader.report(labelInvalid(given, 'name'), argumentOf(call, 0));

  const {
    steps = [],
    rules = [],
    description,
    maxKickbacks,
    onFailure,
    ...options
  } = reader.options(workflowOptionsSchema);
  const input = lowerSchema(options.input ?? noInputSchema, ['input'], reader, cache);
  const tooLarge = steps.length > LIMITS.nodes;
  if (tooLarge) reader.report(workflowTooLarge(name, steps.length), keyOf(optionOf(call, 'steps')));
  if (steps.length === 0 && !reader.unread.has('steps')) reader.report(workflowEmpty(name), optionOf(call, 'steps'));

  const lists = { steps: tooLarge ? [] : steps, finally: options.finally ?? [] };
  const { drafts, ambiguous, skipped } = readNodes(lists, reader, problems, cache);
  const hasAllNodes = drafts.length > 0 && !skipped;
  const ordered = orderNodes(drafts, { ambiguous, hasAllNodes }, problems);
  const { unordered } = ordered;
  const { nodes, sources } = withItems(ordered.nodes, drafts, input, cache);
  const misread = drafts.filter(({ source }) => source.unread.size > 0).map(({ node }) => node.label);
  const ruleSources = [...readRules(rules, reader, problems), ...configs.flatMap((config) => config.rules)];

  const workflow: Lowered = {
    name,
    description,
    maxKickbacks,
    exclusive: options.exclusive || undefined,
    onFailure,
    input: reader.unread.has('input') ? {} : input.given,
    nodes,
    graph: new Graph(nodes),
    rules: applyRules(ruleSources, nodes),
    source: { call, unread: reader.unread, input: reader.unread.has('input') ? anyValue(input.zod) : input },
    sources,
    broken: new Set([...misread, ...unordered]),
    unordered,
    ambiguous,
    hasAllNodes,
    complete: hasAllNodes && ambiguous.size === 0 && !reader.unread.has('maxKickbacks'),
  };
  return { workflow, problems };
}

function readNodes(
  lists: Record<'steps' | 'finally', readonly unknown[]>,
  workflow: CallReader,
  problems: Problem[],
  cache: SchemaCache,
): { drafts: Draft[]; ambiguous: Set<string>; skipped: boolean } {
  const drafts = new Map<string, Draft>();
  const firsts = new Map<string, Draft>();
  const ambiguous = new Set<string>();
  let skipped = false;
  const read = (entry: unknown, listed: Place, scope?: string): Draft | undefined => {
    if (!isDeclaredNode(entry)) {
      workflow.report(entryInvalid(workflow.owner, 'steps', entry), listed);
      skipped = true;
      return undefined;
    }
    const [label] = entry.arguments;
    const at = argumentOf(entry, 0);
    if (typeof label !== 'string') {
      workflow.report(labelInvalid(label, 'label'), at);
      skipped = true;
      return undefined;
    }
    const labels = [label];
    if (label === 'input') problems.push({ ...labelReserved(), labels, at });
    else if (!LABEL_PATTERN.test(label)) problems.push({ ...labelInvalid(label, 'label'), labels, at });

    const draft = lowerNode(entry, label, problems, cache);
    if (scope !== undefined) draft.node.scope = scope;
    const first = firsts.get(label.toLowerCase());
    if (first) {
      const related = { at: argumentOf(first.source.call, 0), message: 'first used here' };
      problems.push({ ...labelDuplicate(label, first.node.label), labels, at, related });
    } else firsts.set(label.toLowerCase(), draft);
    if (drafts.has(label)) ambiguous.add(label);
    else drafts.set(label, draft);
    return draft;
  };
  for (const [index, entry] of lists.steps.entries()) {
    const { node, source, members = [] } = read(entry, optionOf(workflow.call, 'steps', index)) ?? {};
    if (!node || !source) continue;
    for (const [inner, member] of members.entries()) read(member, optionOf(source.call, 'steps', inner), node.label);
  }
  for (const [index, entry] of lists.finally.entries()) {
    const node = read(entry, optionOf(workflow.call, 'finally', index))?.node;
    if (node?.kind === 'step') node.on ??= endingSchema.options;
  }
  return { drafts: [...drafts.values()], ambiguous, skipped };
}
