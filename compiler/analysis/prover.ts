import type { ManifestNode, ManifestRule } from '../../schemas/manifest.js';
import type { Kickbacks } from './kickbacks.js';
import { conditionOf, type Model } from './model.js';
import { findScenario, type LaterMoment, type Moment, type Scenario } from './scenario.js';
import { type Route, roundsAlong } from './spend.js';

/** One way in which a guarded node can start against its rule. */
export type Breach = { node: ManifestNode; scenario: Scenario } & (
  | {
      how: 'bypassed';
      /** The upstream nodes that would have met the rule, nearest first. The scenario skips them all. */
      skipped: ManifestNode[];
    }
  | { how: 'follows'; earlier: ManifestNode; route?: Route }
  | { how: 'repeats'; routes: Route[]; rounds: number | null }
);

export interface Verdict {
  /** At most one for each guarded node. The rule is proved when there is none. */
  breaches: Breach[];
  provedBy: string[];
}

type RuleOf<Kind> = Extract<ManifestRule, { kind: Kind }>;

/** A proof that rests on more nodes than this is not searched for ones that it could do without. */
const TRIMMED_PROOF = 16;
/** Enough to fail the build and to show the kind of fault; each further one costs a search. */
const MAX_BREACHES = 20;

export function prove(model: Model, kickbacks: Kickbacks, rule: ManifestRule): Verdict {
  const judge = judgeOf(model, kickbacks, rule);
  const breaches: Breach[] = [];
  const support = new Set<ManifestNode>();
  for (const label of rule.guards) {
    const outcome = judge(model.graph.get(label));
    if (Array.isArray(outcome)) for (const node of outcome) support.add(node);
    else if (breaches.push(outcome) === MAX_BREACHES) break;
  }
  const provedBy = breaches.length > 0 ? [] : model.graph.sorted.filter((node) => support.has(node));
  return { breaches, provedBy: provedBy.map(({ label }) => label) };
}

/** Finds a breach at one guarded node, or else the nodes on which its proof rests. */
type Judge = (node: ManifestNode) => Breach | ManifestNode[];

function judgeOf(model: Model, kickbacks: Kickbacks, rule: ManifestRule): Judge {
  switch (rule.kind) {
    case 'requireHumanBefore':
    case 'requireBefore':
      return judgePrecedence(model, rule);
    case 'neverAfter':
      return (node) => judgeExclusion(model, kickbacks, rule, node);
    case 'atMost':
      return (node) => judgeRounds(model, kickbacks, rule, node);
  }
}

/** The nodes that meet a rule by having passed, wherever they are in the graph, in the graph's order. */
export function prerequisitesOf(model: Model, rule: ManifestRule): ManifestNode[] {
  const listed = rule.kind === 'requireBefore' ? rule.earlier : 'gates' in rule ? rule.gates : undefined;
  const labels = listed && new Set(listed);
  return model.graph.sorted.filter(
    (node) => (rule.kind === 'requireBefore' || node.kind === 'approval') && (labels?.has(node.label) ?? true),
  );
}

function starting(rule: ManifestRule, node: ManifestNode): Moment {
  return { started: [node], applies: { when: rule.when, to: node } };
}

/** When a node starts, everything upstream has passed or been skipped in the round that counts. */
function judgePrecedence(model: Model, rule: ManifestRule): Judge {
  const prerequisites = prerequisitesOf(model, rule).reverse();
  const certain = nearestUpstream(model, new Set(prerequisites.filter((node) => conditionOf(node) === undefined)));
  return (node) => {
    const sure = certain.get(node.label);
    if (sure) return [sure];
    const bypass = (skipped: ManifestNode[]): Scenario | undefined =>
      findScenario(model, { ...starting(rule, node), skipped });
    const upstream = prerequisites.filter(({ label }) => model.graph.isUpstream(label, node.label));
    // The nearest few usually settle it, and make a far smaller problem than all.
    for (let count = 1; ; count *= 4) {
      const skipped = upstream.slice(0, count);
      const scenario = bypass(skipped);
      if (!scenario) return trim(skipped, (fewer) => !bypass(fewer));
      if (count >= upstream.length) return { how: 'bypassed', node, skipped, scenario };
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

function startingAfter(
  kickbacks: Kickbacks,
  rule: ManifestRule,
  node: ManifestNode,
  earlier: ManifestNode,
): LaterMoment {
  return { ...starting(rule, node), mayChange: (source) => kickbacks.canVoid(source, earlier.label) };
}

function judgeExclusion(
  model: Model,
  kickbacks: Kickbacks,
  rule: RuleOf<'neverAfter'>,
  node: ManifestNode,
): Breach | ManifestNode[] {
  for (const label of rule.earlier) {
    const earlier = model.graph.get(label);
    const later = startingAfter(kickbacks, rule, node, earlier);
    if (earlier !== node && !model.graph.isUpstream(node.label, label)) {
      const scenario = findScenario(model, { started: [earlier] }, later);
      if (scenario) return { how: 'follows', node, earlier, scenario };
    } else if (kickbacks.canVoid(node.label, label)) {
      // The node has had its turn by the time the other starts, so only a kickback can start it again.
      for (const route of earlier === node ? kickbacks.voiding(label) : kickbacks.leadingBack(node.label, label)) {
        const scenario = findScenario(model, { started: [earlier, route.gate, route.target] }, later);
        if (scenario) return { how: 'follows', node, earlier, route, scenario };
      }
    }
  }
  return [];
}

function judgeRounds(
  model: Model,
  kickbacks: Kickbacks,
  rule: RuleOf<'atMost'>,
  node: ManifestNode,
): Breach | ManifestNode[] {
  const within = (rounds: number | null): boolean => rounds !== null && rounds <= rule.rounds;
  const first = findScenario(model, starting(rule, node));
  if (!first) return [];
  let routes = kickbacks.voiding(node.label);
  let scenario = first;
  if (!within(kickbacks.maxRounds(node.label))) {
    const later = startingAfter(kickbacks, rule, node, node);
    routes = routes.filter(({ gate, target }) => {
      const again = findScenario(model, { started: [node, gate, target] }, later);
      if (again && scenario === first) scenario = again;
      return again !== undefined;
    });
    const rounds = roundsAlong(routes, model.maxKickbacks);
    if (!within(rounds)) return { how: 'repeats', node, routes, rounds, scenario };
  }
  return routes.map(({ gate }) => gate);
}
