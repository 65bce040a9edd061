import { type Declared, nodesOf, noInputSchema } from '../../schemas/declaration/calls.js';
import { workflowOptionsSchema } from '../../schemas/declaration/options.js';
import { Graph } from '../../schemas/manifest/graph.js';
import { LABEL_PATTERN } from '../../schemas/manifest/manifest.js';
import { LIMITS } from '../../schemas/values/limits.js';
import { labelInvalid } from '../diagnostics/catalogue/graph.js';
import { workflowEmpty, workflowTooLarge } from '../diagnostics/catalogue/project.js';
import { argumentOf, keyOf, optionOf, type Problem } from '../diagnostics/problem.js';
import { quote } from '../diagnostics/words.js';
import { CallReader } from './call-reader.js';
import type { LoweredConfig } from './config.js';
import { withItems } from './items.js';
import type { Lowered } from './lowered.js';
import { readNodes } from './node-lists.js';
import { orderNodes } from './order.js';
import { applyRules, readRules } from './rules.js';
import { selectFrom } from './selectors.js';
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
  if (steps.length === 0 && !reader.unread.has('steps')) reader.report(workflowEmpty(name), optionOf(call, 'steps'));

  const size = nodesOf(call).length;
  const tooLarge = size > LIMITS.nodes;
  if (tooLarge) reader.report(workflowTooLarge(name, size), keyOf(optionOf(call, 'steps')));
  const lists = tooLarge ? { steps: [], finally: [] } : { steps, finally: options.finally ?? [] };
  const { drafts, ambiguous, skipped } = readNodes(lists, reader, problems, cache);
  const hasAllNodes = lists.steps.length > 0 && !skipped;
  const ordered = orderNodes(drafts, { ambiguous, hasAllNodes }, problems);
  const { unordered } = ordered;
  const { nodes, sources } = withItems(ordered.nodes, drafts, input, cache);
  const misread = drafts.filter(({ source }) => source.unread.size > 0).map(({ node }) => node.label);
  const ruleSources = [...readRules(rules, reader, problems), ...configs.flatMap((config) => config.rules)];
  const select = selectFrom(nodes);

  const workflow: Lowered = {
    name,
    description,
    maxKickbacks,
    starters: options.starters,
    exclusive: options.exclusive || undefined,
    onFailure,
    input: reader.unread.has('input') ? {} : input.given,
    nodes,
    graph: new Graph(nodes),
    rules: applyRules(ruleSources, select),
    select,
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
