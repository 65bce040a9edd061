import type { ApprovalNode, HumanRule, ManifestNode, ManifestRule } from '../../schemas/manifest/manifest.js';
import { conditionOf } from '../../schemas/manifest/nodes.js';
import { isAtLeastAsStrong, strengthAskedBy, strengthOf } from '../../schemas/manifest/strength.js';
import type { Model } from '../../schemas/solver/model.js';
import {
  findScenario,
  type LaterMoment,
  type Moment,
  type Scenario,
  UNDECIDED,
} from '../../schemas/solver/scenario.js';
import { groupBy } from '../../schemas/values/group-by.js';
import type { Kickbacks } from './kickbacks.js';
import { isApproval } from './kinds.js';
import { type Route, roundsAlong } from './spend.js';

/** One way in which a guarded node can start against its rule. */
export type Breach = { node: ManifestNode; scenario: Scenario } & (
  | {
      how: 'bypassed';
      /** The upstream nodes that would have met the rule, nearest first. The scenario skips them all. */
      skipped: ManifestNode[];
      /** If the rule needs every one of its nodes, those that are not upstream. */
      absent: ManifestNode[];
    }
  | { how: 'follows'; earlier: ManifestNode; route?: Route }
  | { how: 'repeats'; routes: Route[]; rounds: number | null }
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
type NodeProver = (node: ManifestNode) => Breach | ManifestNode[];

export function prove(model: Model, kickbacks: Kickbacks, rule: ManifestRule): ProofResult {
  let searches = 0;
  const starting = (node: ManifestNode): Moment => ({ started: [node], applies: { when: rule.when, to: node } });
  const proveAt = proverOf(rule, {
    model,
    kickbacks,
    search: (moment, later) => (++searches > MAX_SEARCHES ? UNDECIDED : findScenario(model, moment, later)),
    starting,
    startingAfter: (node, { label }) => ({
      ...starting(node),
      mayChange: (source) => kickbacks.canVoid(source, label),
    }),
  });
  const breaches: Breach[] = [];
  const support = new Set<ManifestNode>();
  for (const label of rule.guards) {
    const outcome = proveAt(model.graph.get(label));
    if (Array.isArray(outcome)) for (const node of outcome) support.add(node);
    else if (breaches.push(outcome) === MAX_BREACHES) break;
  }
  const provedBy = breaches.length > 0 ? [] : model.graph.sorted.filter((node) => support.has(node));
  return { breaches, provedBy: provedBy.map(({ label }) => label) };
}

function proverOf(rule: ManifestRule, context: ProofContext): NodeProver {
  switch (rule.kind) {
    case 'requireHumanBefore':
      return provePrecedence(context, prerequisitesOf(context.model, rule).reverse());
    case 'requireBefore': {
      const earlier = prerequisitesOf(context.model, rule);
      return rule.every ? proveEvery(context, earlier) : provePrecedence(context, earlier.reverse());
    }
    case 'neverAfter':
      return proveExclusion(context, rule.earlier);
    case 'atMost':
      return (node) => proveRounds(context, rule.rounds, node);
  }
}

/** The nodes that meet a rule by having passed, wherever they are in the graph, in the graph's order. */
export function prerequisitesOf(model: Model, rule: ManifestRule): ManifestNode[] {
  if (rule.kind === 'requireHumanBefore') {
    const asked = strengthAskedBy(rule);
    return gatesNamedBy(model, rule).filter((gate) => isAtLeastAsStrong(strengthOf(gate), asked));
  }
  const labels = new Set(rule.kind === 'requireBefore' ? rule.earlier : []);
  return model.graph.sorted.filter(({ label }) => labels.has(label));
}

/** The approvals whose yes a rule would count if it were strong enough. */
export function gatesNamedBy({ graph }: Model, { gates }: HumanRule): ApprovalNode[] {
  const labels = gates && new Set(gates);
  return graph.sorted.filter(isApproval).filter(({ label }) => labels?.has(label) ?? true);
}

/** Each of them must be upstream, and must not be skipped in a run in which the node starts. */
function proveEvery({ model, search, starting }: ProofContext, prerequisites: ManifestNode[]): NodeProver {
  const conditional = groupBy(
    prerequisites.filter((other) => conditionOf(other) !== undefined),
    keyOfCondition,
  );
  return (node) => {
    const absent = prerequisites.filter(({ label }) => !model.graph.isUpstream(label, node.label));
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
  return JSON.stringify([node.kind, conditionOf(node)]);
}

/** When a node starts, everything upstream has passed or been skipped in the round that counts. */
function provePrecedence({ model, search, starting }: ProofContext, prerequisites: ManifestNode[]): NodeProver {
  const certain = nearestUpstream(model, new Set(prerequisites.filter((node) => conditionOf(node) === undefined)));
  let proof: ManifestNode[] = [];
  return (node) => {
    const sure = certain.get(node.label);
    if (sure) return [sure];
    const bypass = (skipped: ManifestNode[]): Scenario | undefined => search({ ...starting(node), skipped });
    const isUpstream = ({ label }: ManifestNode): boolean => model.graph.isUpstream(label, node.label);
    if (proof.every(isUpstream) && !bypass(proof)) return proof;
    const upstream = prerequisites.filter(isUpstream);
    // If the last node's proof does not do, the nearest few usually will, and make a far smaller search than all.
    for (let count = 1; ; count *= 4) {
      const skipped = upstream.slice(0, count);
      const scenario = bypass(skipped);
      if (scenario && count >= upstream.length) return { how: 'bypassed', node, skipped, absent: [], scenario };
      if (scenario) continue;
      proof = trim(skipped, (fewer) => !bypass(fewer));
      return proof;
    }
  };
}

function nearestUpstream({ graph }: Model, wanted: ReadonlySet<ManifestNode>): Map<string, ManifestNode | undefined> {
  const nearest = new Map<string, ManifestNode | undefined>();
  for (const { label, needs } of graph.sorted) {
    const direct = needs.map((need) => graph.get(need)).findLast((need) => wanted.has(need));
    nearest.set(label, direct ?? needs.map((need) => nearest.get(need)).findLast((found) => found !== undefined));
  }
  return nearest;
}

function trim(proof: ManifestNode[], suffices: (nodes: ManifestNode[]) => boolean): ManifestNode[] {
  if (proof.length > TRIMMED_PROOF) return proof;
  return proof.reduceRight((kept, node) => {
    const fewer = kept.filter((other) => other !== node);
    return suffices(fewer) ? fewer : kept;
  }, proof);
}

function proveExclusion(context: ProofContext, labels: readonly string[]): NodeProver {
  const { model, search, starting } = context;
  const alike = groupBy(
    labels.map((label) => model.graph.get(label)),
    keyOfCondition,
  );
  return (node) => {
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
  if (earlier !== node && !model.graph.isUpstream(node.label, earlier.label)) {
    const scenario = search({ started: [earlier] }, startingAfter(node, earlier));
    return scenario && { how: 'follows', node, earlier, scenario };
  }
  // The node has had its turn by the time the other starts, so only a kickback can start it again.
  if (!kickbacks.canVoid(node.label, earlier.label)) return undefined;
  for (const route of earlier === node
    ? kickbacks.voiding(node.label)
    : kickbacks.leadingBack(node.label, earlier.label)) {
    const scenario = search({ started: [earlier, route.gate, route.target] }, startingAfter(node, earlier));
    if (scenario) return { how: 'follows', node, earlier, route, scenario };
  }
  return undefined;
}

function proveRounds(context: ProofContext, allowed: number, node: ManifestNode): Breach | ManifestNode[] {
  const { model, kickbacks, search, starting, startingAfter } = context;
  const within = (rounds: number | null): boolean => rounds !== null && rounds <= allowed;
  const first = search(starting(node));
  if (!first) return [];
  const voiding = kickbacks.voiding(node.label);
  if (within(kickbacks.maxRounds(node.label))) return voiding.map(({ gate }) => gate);
  const scenarios = voiding.map(({ gate, target }) =>
    search({ started: [node, gate, target] }, startingAfter(node, node)),
  );
  const routes = voiding.filter((_, index) => scenarios[index] !== undefined);
  const rounds = roundsAlong(routes, model.maxKickbacks);
  if (within(rounds)) return routes.map(({ gate }) => gate);
  return { how: 'repeats', node, routes, rounds, scenario: scenarios.find((found) => found !== undefined) ?? first };
}
