import type { ManifestNode, ManifestRule } from '../../schemas/manifest/manifest.js';
import { conditionOf, endingsOf, isScope, mostItemsOf } from '../../schemas/manifest/nodes.js';
import type { LaterMoment, Moment } from '../../schemas/solver/constraints.js';
import { type Model, mayBeSkipped } from '../../schemas/solver/model.js';
import { findScenario, type Scenario, UNDECIDED } from '../../schemas/solver/scenario.js';
import { groupBy } from '../../schemas/values/group-by.js';
import { remembered } from '../../schemas/values/remembered.js';
import { countItems } from './items.js';
import type { Kickbacks } from './kickbacks.js';
import { countsFor, prerequisitesOf } from './prerequisites.js';
import { routesInside } from './rounds.js';
import type { Route } from './spend.js';

/** One way in which a guarded node can start against its rule. */
export type Breach = { node: ManifestNode; scenario: Scenario } & (
  | {
      how: 'bypassed';
      /** The upstream nodes that would have met the rule, nearest first. The scenario skips them all. */
      skipped: ManifestNode[];
      /** If the rule needs every one of its nodes, those that are not upstream, or not in an `each` that is. */
      absent: ManifestNode[];
    }
  | { how: 'follows'; earlier: ManifestNode; route?: Route; isInAnotherItem?: boolean }
  /** `items` is in how many items of one list it can start, and 1 outside a scope. */
  | { how: 'repeats'; routes: Route[]; rounds: number | null; items: number }
  /** It is a `finally` step that can start in a run that stopped anywhere. */
  | { how: 'ends' }
);

export interface ProofResult {
  /** At most one for each guarded node. The rule is proved when there is none. */
  breaches: Breach[];
  provedBy: string[];
}

/** A proof that rests on more nodes than this is not searched for ones that it could do without. */
const TRIMMED_PROOF = 16;
/** Enough to fail the build and to show the kind of fault; each further one costs a search. */
const MAX_BREACHES = 20;
/** Tags can pair thousands of nodes with thousands. After this many searches, what is left counts as possible. */
const MAX_SEARCHES = 100_000;

interface ProofContext {
  model: Model;
  kickbacks: Kickbacks;
  search(moment: Moment, later?: LaterMoment): Scenario | undefined;
  /** The moment at which a guarded node starts and the rule applies. */
  starting(node: ManifestNode): Moment;
  startingAfter(node: ManifestNode, earlier: ManifestNode): LaterMoment;
}

/** Finds a breach at one guarded node, or else the nodes on which its proof rests. */
type NodeProver = (node: ManifestNode) => Breach | readonly ManifestNode[];

export function prove(model: Model, kickbacks: Kickbacks, rule: ManifestRule): ProofResult {
  const { when, unknown } = rule;
  let searches = 0;
  const starting = (node: ManifestNode): Moment => ({ started: [node], applies: { when, unknown, to: node } });
  const proveAt = proverOf(rule, {
    model,
    kickbacks,
    search: (moment, later) => (++searches > MAX_SEARCHES ? UNDECIDED : findScenario(model, moment, later)),
    starting,
    startingAfter: (node, earlier) => ({
      ...starting(node),
      mayChange: (source) => kickbacks.mayDiffer(source, earlier, node),
      isAnyItem: true,
    }),
  });
  const breaches: Breach[] = [];
  const support = new Set<ManifestNode>();
  let lastProof: readonly ManifestNode[] = [];
  for (const label of rule.guards) {
    const guarded = model.graph.get(label);
    const outcome: ReturnType<NodeProver> = endingsOf(guarded)?.some((ending) => ending !== 'passed')
      ? { how: 'ends', node: guarded, scenario: { values: [], undecided: false } }
      : proveAt(guarded);
    if ('how' in outcome) {
      if (breaches.push(outcome) === MAX_BREACHES) break;
    } else if (outcome !== lastProof) {
      for (const node of outcome) support.add(node);
      lastProof = outcome;
    }
  }
  const provedBy = breaches.length > 0 ? [] : model.graph.inOrder(support);
  return { breaches, provedBy: provedBy.map(({ label }) => label) };
}

function proverOf(rule: ManifestRule, context: ProofContext): NodeProver {
  switch (rule.kind) {
    case 'requireHumanBefore':
      return provePrecedence(context, rule);
    case 'requireBefore':
      return rule.every ? proveEvery(context, rule) : provePrecedence(context, rule);
    case 'neverAfter':
      return proveExclusion(context, rule.earlier);
    case 'atMost':
      return (node) => proveRounds(context, rule.rounds, node);
  }
}

/** Each of them must be upstream, and must not be skipped in a run in which the node starts: in an earlier scope, by any item. */
function proveEvery({ model, search, starting }: ProofContext, rule: ManifestRule): NodeProver {
  const prerequisites = prerequisitesOf(model, rule).nodes;
  const conditional = groupBy(
    prerequisites.filter((other) => mayBeSkipped(other) || other.scope !== undefined),
    keyOfCondition,
  );
  const { graph } = model;
  // A node that waits for the last of a chain waits for all of it, so a tag on thousands costs no more than on one.
  const last = prerequisites.filter(
    ({ label }, index) => graph.isInTool(label) || !graph.isUpstream(label, prerequisites[index + 1]?.label ?? ''),
  );
  return (node) => {
    const isAbsent = ({ label }: ManifestNode): boolean =>
      graph.isInTool(label) ? !graph.isVisible(label, node.label) : !graph.isUpstream(label, node.label);
    const absent = last.some(isAbsent) ? prerequisites.filter(isAbsent) : [];
    if (absent.length > 0 || prerequisites.length === 0) {
      const scenario = search(starting(node));
      return scenario ? { how: 'bypassed', node, skipped: [], absent, scenario } : [];
    }
    for (const [other] of conditional) {
      const scenario = search({ ...starting(node), skipped: [other] });
      if (scenario) return { how: 'bypassed', node, skipped: [other], absent, scenario };
    }
    return prerequisites;
  };
}

/** Equal for nodes that are skipped in the same runs, so that one search does for all. */
function keyOfCondition(node: ManifestNode): string {
  return JSON.stringify([node.kind, conditionOf(node), isScope(node) ? node.label : node.scope, endingsOf(node)]);
}

/** When a node starts, everything upstream has passed or been skipped in the round that counts. */
function provePrecedence({ model, search, starting }: ProofContext, rule: ManifestRule): NodeProver {
  const { graph } = model;
  const prerequisites = prerequisitesOf(model, rule);
  let proof: ManifestNode[] = [];
  return (node) => {
    const sure = prerequisites.certainFor(node);
    const counts = (other: ManifestNode): boolean => countsFor(graph, rule, other, node);
    if (sure && counts(sure)) return [sure];
    const scenarios = new Map<string, { scenario: Scenario | undefined }>();
    const bypass = (skipped: ManifestNode[]): Scenario | undefined =>
      remembered(scenarios, skipped.map(({ label }) => label).join(), () => ({
        scenario: search({ ...starting(node), skipped }),
      })).scenario;
    if (proof.every(counts) && !bypass(proof)) return proof;
    // If the last node's proof does not do, the nearest few usually will, and make a far smaller search than all.
    const skipped: ManifestNode[] = [];
    let tried = 1;
    for (const other of graph.nearestFirst(node.label, prerequisites.nodes)) {
      if (!counts(other)) continue;
      if (skipped.length === tried) {
        if (!bypass(skipped)) break;
        tried *= 4;
      }
      skipped.push(other);
    }
    const scenario = bypass(skipped);
    if (scenario) return { how: 'bypassed', node, skipped, absent: [], scenario };
    proof = trim(skipped, (fewer) => !bypass(fewer));
    return proof;
  };
}

function trim(proof: ManifestNode[], suffices: (nodes: ManifestNode[]) => boolean): ManifestNode[] {
  if (proof.length > TRIMMED_PROOF) return proof;
  return proof.reduceRight((kept, node) => {
    const fewer = kept.filter((other) => other !== node);
    return suffices(fewer) ? fewer : kept;
  }, proof);
}

function proveExclusion(context: ProofContext, labels: readonly string[]): NodeProver {
  const { model, kickbacks, search, starting } = context;
  const { graph } = model;
  const nodes = labels.map((label) => graph.get(label));
  const alike = groupBy(nodes, keyOfCondition);
  // A node that is over for good before the first of a chain starts is so for all of it.
  const first = labels.filter((label, index) => !graph.isUpstream(labels[index - 1] ?? '', label));
  return (node) => {
    const isOverBefore = (other: string): boolean =>
      graph.isUpstream(node.label, other) && !kickbacks.canVoid(node.label, other);
    if (node.scope === undefined && first.every(isOverBefore)) return [];
    for (const group of alike) {
      // One search clears all the nodes whose condition shuts this one out whatever is redone in between.
      if (group.length > 1 && !search({ started: [group[0]] }, { ...starting(node), mayChange: () => true })) continue;
      for (const earlier of group) {
        const breach = findFollowing(context, node, earlier);
        if (breach) return breach;
      }
    }
    return [];
  };
}

function findFollowing(context: ProofContext, node: ManifestNode, earlier: ManifestNode): Breach | undefined {
  const { model, kickbacks, search, startingAfter } = context;
  const { graph } = model;
  // The graph puts a scope or a caller after the nodes inside, since it passes after them. But it starts before them.
  const isInside = [node.scope, graph.callerOf(node.label)].includes(earlier.label);
  const comesFirst = earlier === node || (graph.isUpstream(node.label, earlier.label) && !isInside);
  const isInAnotherItem = comesFirst && node.scope === earlier.scope && itemsThatStart(model, [node, earlier]) > 1;
  if (!comesFirst || isInAnotherItem) {
    const scenario = search({ started: [earlier] }, startingAfter(node, earlier));
    return scenario && { how: 'follows', node, earlier, scenario, isInAnotherItem };
  }
  // The no may be said of another item than that of `earlier`, of which only its scope is known to have started.
  const inAnyItem = (end: ManifestNode): ManifestNode =>
    end.scope !== undefined && end.scope === earlier.scope && mostItemsOf(graph.get(end.scope)) > 1
      ? graph.get(end.scope)
      : end;
  // The node has had its turn by the time the other starts, so only a kickback can start it again.
  if (!kickbacks.canVoid(node.label, earlier.label)) return undefined;
  const routes = earlier === node ? kickbacks.voiding(node.label) : kickbacks.leadingBack(node.label, earlier.label);
  // Both are in a tool's only call, which cannot be made again.
  const isOneCall = graph.isInTool(node.label) && node.scope === earlier.scope;
  for (const route of isOneCall ? routesInside(routes, node.scope) : routes) {
    const started = [earlier, inAnyItem(route.gate), inAnyItem(route.target)];
    const scenario = search({ started }, startingAfter(node, earlier));
    if (scenario) return { how: 'follows', node, earlier, route, scenario };
  }
  return undefined;
}

/** In how many items of one list any of these nodes can start. They are in one scope, or in none. */
function itemsThatStart(model: Model, nodes: readonly [ManifestNode, ...ManifestNode[]]): number {
  const [{ scope }] = nodes;
  const moments = nodes.map((node) => ({ started: [node] }));
  return scope === undefined ? 1 : countItems(model, scope, moments);
}

function proveRounds(context: ProofContext, allowed: number, node: ManifestNode): Breach | ManifestNode[] {
  const { model, kickbacks, search, starting, startingAfter } = context;
  const within = (rounds: number | null): boolean => rounds !== null && rounds <= allowed;
  const first = search(starting(node));
  if (!first) return [];
  const all = kickbacks.voiding(node.label);
  // A no from outside gives a tool no more calls.
  const voiding = model.graph.isInTool(node.label) ? routesInside(all, node.scope) : all;
  const items = itemsThatStart(model, [node]);
  const most =
    node.scope === undefined ? kickbacks.maxRounds(node.label) : kickbacks.rounds.ofAll(node, voiding, items);
  if (within(most)) return voiding.map(({ gate }) => gate);
  const scenarios = voiding.map(({ gate, target }) =>
    search({ started: [node, gate, target] }, startingAfter(node, node)),
  );
  const routes = voiding.filter((_, index) => scenarios[index] !== undefined);
  const rounds = kickbacks.rounds.ofAll(node, routes, items);
  if (within(rounds)) return routes.map(({ gate }) => gate);
  const scenario = scenarios.find((found) => found !== undefined) ?? first;
  return { how: 'repeats', node, routes, rounds, items, scenario };
}
