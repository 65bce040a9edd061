import { splitKey } from '../../schemas/manifest/condition.js';
import type { ManifestNode } from '../../schemas/manifest/manifest.js';
import { mostItemsOf } from '../../schemas/manifest/nodes.js';
import type { Model } from '../../schemas/solver/model.js';
import { remembered } from '../../schemas/values/remembered.js';
import { type Route, roundsAlong, spend, times } from './spend.js';

export function routesInside(routes: readonly Route[], scope: string | undefined): Route[] {
  return routes.filter(({ gate }) => gate.scope === scope);
}

/** Counts rounds where there are scopes, in which every key has budgets of its own. */
export class Rounds {
  readonly #model: Model;
  readonly #voiding: (label: string) => Route[];
  readonly #lists = new Map<string, number>();

  /** `voiding` gives the routes on which a no can void a node once it has started. */
  constructor(model: Model, voiding: (label: string) => Route[]) {
    this.#model = model;
    this.#voiding = voiding;
  }

  /** The most rounds that these routes can put a node through, for one item if it is in a scope. */
  ofOne({ label, scope }: ManifestNode, routes: readonly Route[]): number | null {
    const { graph, maxKickbacks } = this.#model;
    const rounds = roundsAlong(this.overAllItems(routes, scope), maxKickbacks);
    if (scope === undefined || !graph.isInTool(label)) return rounds;
    // After a no from outside, a key starts again only by spending another call.
    const byCalls = this.#ofCalls(this.keysOf(scope), routesInside(routes, scope));
    return byCalls === null ? null : Math.min(rounds ?? byCalls, byCalls);
  }

  #ofCalls(calls: number, routes: readonly Route[]): number | null {
    const rounds = roundsAlong(routes, this.#model.maxKickbacks);
    return rounds === null ? null : Math.min(calls - 1 + rounds, Number.MAX_SAFE_INTEGER);
  }

  /** The same for all items together, if it starts in at most `items` of each list. */
  ofAll(node: ManifestNode, routes: readonly Route[], items: number): number | null {
    const { scope } = node;
    const ofOne = this.ofOne(node, routes);
    if (scope === undefined || ofOne === null) return ofOne;
    if (this.#model.graph.isInTool(node.label))
      return this.#ofCalls(items, this.overAllItems(routesInside(routes, scope)));
    const budget = this.#model.maxKickbacks;
    const counted = this.overAllItems(routes);
    // A no from outside can redo every item, and one from inside only its own, so the former have the budget first.
    const fromOutside = spend(
      counted.filter(({ gate }) => gate.scope !== scope),
      budget,
    );
    const fromInside = spend(
      counted.filter(({ gate }) => gate.scope === scope),
      budget === undefined ? undefined : budget - fromOutside,
    );
    const most = Math.min(times(times(items, this.#listsOf(scope)), ofOne), times(items, 1 + fromOutside) + fromInside);
    return most === Infinity ? null : Math.min(most, Number.MAX_SAFE_INTEGER);
  }

  /** The routes, with the budgets of every key that a scope can have; but for `own`, where one item is looked at. */
  overAllItems(routes: readonly Route[], own?: string): Route[] {
    return routes.map((route) => {
      const { scope } = route.target;
      return scope === undefined || scope === own ? route : { ...route, items: this.keysOf(scope) };
    });
  }

  /** How many different keys a scope can have in a run. Each new list may bring only new ones, and `maxCalls` is for the run. */
  keysOf(scope: string): number {
    return times(mostItemsOf(this.#model.graph.get(scope)), this.#listsOf(scope));
  }

  #listsOf(scope: string): number {
    return remembered(this.#lists, scope, () => this.#countLists(scope));
  }

  #countLists(scope: string): number {
    const { graph } = this.#model;
    const node = graph.get(scope);
    const source = node.kind === 'each' && typeof node.over === 'string' ? splitKey(node.over).source : '';
    const renewing = this.#voiding(scope).filter(
      ({ target }) =>
        graph.isVisible(source, scope) && (source === target.label || graph.isUpstream(target.label, source)),
    );
    return this.ofOne(node, renewing) ?? Infinity;
  }
}
