import type { ManifestNode } from '../../schemas/manifest/manifest.js';
import { isGate } from '../../schemas/manifest/nodes.js';
import { mayStartInFact } from '../../schemas/solver/facts.js';
import type { Model } from '../../schemas/solver/model.js';
import { remembered } from '../../schemas/values/remembered.js';
import { canBeTarget } from './kinds.js';
import { Rounds } from './rounds.js';
import type { Route } from './spend.js';

/** A set of routes, one bit each, so that 10,000 nodes can each have one. */
type RouteSet = bigint;

/** Which noes can undo which nodes. Conditions play no part here: every gate is taken to be reachable. */
export class Kickbacks {
  readonly routes: readonly Route[];
  readonly rounds: Rounds;
  readonly #graph: Model['graph'];
  /** By node: the routes whose target is the node, is upstream of it or calls its tool. */
  readonly #voiding = new Map<string, RouteSet>();
  /** By node: the routes whose gate is upstream of it, and so has had its say when the node starts. */
  readonly #decided = new Map<string, RouteSet>();
  /** Caches of `#closure`: by node, and by the node's `#voiding` set, which many nodes share. */
  readonly #closures = new Map<string, RouteSet>();
  readonly #grown = new Map<string, RouteSet>();
  readonly #maxRounds = new Map<string, number | null>();

  constructor(model: Model) {
    const { graph } = model;
    this.#graph = graph;
    this.rounds = new Rounds(model, (label) => this.voiding(label));
    this.routes = graph.sorted.filter(isGate).flatMap((gate) => {
      const targets = gate.targets.map((label) => graph.get(label));
      return targets.filter(canBeTarget).map((target) => ({ gate, target }));
    });
    const sent = new Map<string, RouteSet>();
    for (const [index, { gate, target }] of this.routes.entries()) {
      sent.set(gate.label, at(sent, gate.label) | (1n << BigInt(index)));
      this.#voiding.set(target.label, at(this.#voiding, target.label) | (1n << BigInt(index)));
    }
    for (const { label } of graph.sorted) {
      // A caller is sorted after its tools, so it has only its own routes as yet.
      let voiding = at(this.#voiding, label) | at(this.#voiding, graph.callerOf(label) ?? '');
      let decided = 0n;
      for (const need of graph.parents(label)) {
        voiding |= at(this.#voiding, need);
        decided |= at(this.#decided, need) | at(sent, need);
      }
      this.#voiding.set(label, voiding);
      this.#decided.set(label, decided);
    }
  }

  /** The routes on which a no can void this node once it has started. */
  voiding(label: string): Route[] {
    return this.#list(this.#live(label));
  }

  /** In a scope, for one item. */
  maxRounds(label: string): number | null {
    const node = this.#graph.get(label);
    const live = this.#live(label);
    return remembered(this.#maxRounds, `${node.scope ?? ''} ${keyOf(live)}`, () =>
      this.rounds.ofOne(node, this.#list(live)),
    );
  }

  /** The routes on which a no, said after `since` has started, can lead to `label` being voided. */
  leadingBack(label: string, since: string): Route[] {
    return this.#list(this.#closure(label) & ~at(this.#decided, since));
  }

  canVoid(label: string, since: string): boolean {
    const closure = this.#closure(label);
    return closure !== 0n && (closure & at(this.#decided, since)) !== closure;
  }

  /** Whether a node that starts after another can read another value of this source: a newer one, or in a fact an older. */
  mayDiffer(source: string, first: ManifestNode, later: ManifestNode): boolean {
    if (this.canVoid(source, first.label)) return true;
    const mayLag = mayStartInFact(this.#graph, later) && !this.#graph.isUpstream(later.label, first.label);
    return mayLag && this.canVoid(source, later.label);
  }

  #live(label: string): RouteSet {
    return at(this.#voiding, label) & ~at(this.#decided, label);
  }

  /** The routes that void a node, those that void their gates and so let them say no again, and so on. */
  #closure(label: string): RouteSet {
    return remembered(this.#closures, label, () => {
      const direct = at(this.#voiding, label);
      return remembered(this.#grown, keyOf(direct), () => this.#grow(direct));
    });
  }

  #grow(direct: RouteSet): RouteSet {
    let closure = direct;
    for (let fresh = direct; fresh !== 0n; ) {
      const before = closure;
      for (const { gate } of this.#list(fresh)) closure |= at(this.#voiding, gate.label);
      fresh = closure & ~before;
    }
    return closure;
  }

  #list(set: RouteSet): Route[] {
    const bits = set.toString(2);
    const routes: Route[] = [];
    for (let place = bits.indexOf('1'); place >= 0; place = bits.indexOf('1', place + 1)) {
      const route = this.routes[bits.length - 1 - place];
      if (route) routes.push(route);
    }
    return routes.reverse();
  }
}

function at(sets: ReadonlyMap<string, RouteSet>, label: string): RouteSet {
  return sets.get(label) ?? 0n;
}

/** V8 hashes a bigint by its lowest word alone, which makes a slow key. */
function keyOf(set: RouteSet): string {
  return set.toString(32);
}
