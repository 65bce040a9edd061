import {
  type Condition,
  clausesOf,
  type Operators,
  type Scalar,
  splitKey,
  type Truth,
  testValue,
} from '../manifest/condition.js';
import type { EachNode, ManifestNode } from '../manifest/manifest.js';
import { canDecline, conditionOf, conditionOption, earlierEachOf, endingsOf, mostItemsOf } from '../manifest/nodes.js';
import { child } from '../values/json.js';
import { mayFollowFact } from './facts.js';
import { listInPlace, type Model, mayBeSkipped, scopeMeantBy } from './model.js';
import { negate, type Value } from './satisfy.js';
import { isFilled, isMissing, isTrue, type Proposition, type Source, Variables } from './variables.js';

/**
 * What holds at one moment of a run. Voiding a node voids all that follows it, so the nodes that stand at any one
 * moment have all read the same values, whichever rounds they ran in. The nodes of one scope are those of one item.
 * A `finally` step is one of a run that passes.
 */
export interface Moment {
  started?: readonly ManifestNode[];
  /** Skipped, or waived. Seen from after its scope, a node also counts as skipped if its item was declined, or if it is in a tool. */
  skipped?: readonly ManifestNode[];
  /** A rule with this condition applies to the start of this node. */
  applies?: { when: Condition | undefined; unknown?: readonly string[]; to: ManifestNode };
  /** Which item it is, of a list that is written in place. */
  item?: { scope: string; index: number };
}

/** A second moment, by which some outputs may have been redone. */
export interface LaterMoment extends Moment {
  mayChange(source: string): boolean;
  /** Its items need not be those of the first moment. */
  isAnyItem?: boolean;
}

/**
 * How many conditional nodes are traced back to their own conditions because their outputs are read. Any further one
 * may run or be skipped. Those of which a condition asks `ran` are all traced.
 */
const TRACED_SOURCES = 32;

/** Turns what is said of the nodes of a run into a formula over its values. */
export class Constraints {
  readonly variables = new Variables();
  /** Keys that their reader cannot know, such as those of a node that it does not wait for. */
  readonly unreadable = new Set<string>();
  readonly #model: Model;
  readonly #later: LaterMoment | undefined;
  /** The sources of which `ran` has been asked, in that order. */
  readonly #asked = new Set<Source>();
  /** That no `each` in the formula has failed for want of its list. */
  readonly #listsAreThere: Proposition[] = [];

  constructor(model: Model, later: LaterMoment | undefined) {
    this.#model = model;
    this.#later = later;
  }

  holds({ started = [], skipped = [], applies, item }: Moment, later: boolean): Proposition {
    const isLacking = (node: ManifestNode): Proposition => {
      const { scope } = node;
      const isSkipped = negate(this.#starts(node, later));
      if (scope === undefined || started.some((other) => other.scope === scope)) return isSkipped;
      if (this.#model.graph.isInTool(node.label)) return true;
      return { any: [isSkipped, this.#isDeclined(scope, later)] };
    };
    return {
      all: [
        applies?.when
          ? this.#reaches(applies.when, applies.to, later, (truth) => truth !== false, applies.unknown)
          : true,
        ...started.map((node) => this.#starts(node, later)),
        ...skipped.map(isLacking),
        item ? this.#isItem(item, later) : true,
      ],
    };
  }

  /** What is true in every run of the values that have been read. Ask for it last. */
  background(): Proposition {
    const traced = new Map<Source, Proposition>();
    const trace = (source: Source): void => {
      if (source.skippable && !traced.has(source)) traced.set(source, this.#meets(source.skippable, source.later));
    };
    let read = 0;
    // Tracing one source can add others, which these loops then reach.
    for (let size = -1; size < traced.size; ) {
      size = traced.size;
      for (const source of this.#asked) trace(source);
      for (const source of this.variables.sources())
        if (source.skippable && !traced.has(source) && read++ < TRACED_SOURCES) trace(source);
    }
    const outputs = [...traced].map(([source, ran]) => this.#givesIf(source, ran));
    return { all: [...outputs, ...this.#listsAreThere, ...this.variables.relations()] };
  }

  /** A skipped node's output is missing, and the output of one that ran is as its schema says. */
  #givesIf(source: Source, ran: Proposition): Proposition {
    const values = [...source.values.values()];
    const present = values.filter(({ shape }) => !shape.optional).map((variable) => negate(isMissing(variable)));
    const named = this.#asked.has(source) ? [isTrue(this.variables.ran(source))] : [];
    return {
      any: [{ all: [...named, ran, ...present] }, { all: [...[...named, ran].map(negate), ...values.map(isMissing)] }],
    };
  }

  #starts(node: ManifestNode, later: boolean): Proposition {
    const own = this.#meets(node, later);
    return node.scope === undefined ? own : { all: [this.#meets(this.#model.graph.get(node.scope), later), own] };
  }

  /** The node is not skipped when its turn comes. For a tool, it can be called. */
  #meets(node: ManifestNode, later: boolean): Proposition {
    const { graph } = this.#model;
    if (node.kind === 'tool') return this.#meets(graph.get(node.caller), later);
    if (endingsOf(node)?.includes('passed') === false) return false;
    const condition = conditionOf(node);
    const met = condition ? this.#reaches(condition, node, later, (truth) => truth === true) : undefined;
    const isDue = met === undefined || (conditionOption(node) === 'when' ? met : negate(met));
    if (node.kind === 'approval' && condition && mayFollowFact(graph, node))
      return { any: [isDue, isTrue(this.variables.happens(node.scope ?? '', 'has-fact', later))] };
    return node.kind === 'each' ? { all: [isDue, this.#hasItems(node, isDue, later)] } : isDue;
  }

  #hasItems(node: EachNode, isDue: Proposition, later: boolean): Proposition {
    const { over } = node;
    if (typeof over !== 'string') return over.length > 0;
    const source = this.#sourceOf(splitKey(over).source, node, later);
    if (!source) return true;
    if (earlierEachOf(this.#model.graph, node)) return this.#hasRun(source);
    const variable = this.variables.value(source, over);
    this.#listsAreThere.push({ any: [negate(isDue), { variable, accepts: Array.isArray }] });
    return { variable, accepts: isFilled };
  }

  #hasRun(source: Source): Proposition {
    if (!source.skippable) return true;
    this.#asked.add(source);
    return isTrue(this.variables.ran(source));
  }

  #isDeclined(scope: string, later: boolean): Proposition {
    const gates = this.#model.graph.members(scope).filter(canDecline);
    return {
      any: gates.map((gate) => ({
        all: [isTrue(this.variables.happens(gate.label, 'declines', later)), this.#starts(gate, later)],
      })),
    };
  }

  #isItem({ scope, index }: NonNullable<Moment['item']>, later: boolean): Proposition {
    const source = this.#itemOf(scope, later);
    return { variable: this.variables.value(source, 'item'), accepts: (value) => value === source.choices?.[index] };
  }

  /**
   * A formula for "the condition is true enough". Truths are ordered false < missing < true, with "and" as the least
   * and "or" as the greatest, so `enough` can be asked of each key by itself.
   */
  #reaches(
    condition: Condition,
    reader: ManifestNode,
    later: boolean,
    enough: (truth: Truth) => boolean,
    unknown: readonly string[] = [],
  ): Proposition {
    const holds = ([key, test]: [string, Scalar | Operators]): Proposition => {
      const source = unknown.includes(key) ? undefined : this.#sourceOf(splitKey(key).source, reader, later);
      if (!source) {
        this.unreadable.add(key);
        return enough('missing');
      }
      if (test === null || typeof test !== 'object' || test.ran === undefined)
        return this.#passes(source, key, test, enough);
      const { ran, ...rest } = test;
      const hasRun = this.#hasRun(source);
      const others = Object.keys(rest).length === 0 || this.#passes(source, key, rest, enough);
      return { all: [ran ? hasRun : negate(hasRun), others] };
    };
    return { any: clausesOf(condition).map((clause) => ({ all: Object.entries(clause).map(holds) })) };
  }

  #passes(source: Source, key: string, test: Scalar | Operators, enough: (truth: Truth) => boolean): Proposition {
    if (source.choices) {
      const { path } = splitKey(key);
      const variable = this.variables.value(source, 'item');
      return { variable, accepts: (item) => enough(testValue(test, path.reduce<Value>(child, item))) };
    }
    const variable = this.variables.value(source, key);
    if (test === null || typeof test !== 'object' || test.contains === undefined) {
      variable.tests.push(test);
      return { variable, accepts: (value) => enough(testValue(test, value)) };
    }
    // Whether a list has a value is a variable of its own: a sample for each set of them would be too many.
    const { contains, ...rest } = test;
    variable.tests.push(rest);
    const has = isTrue(this.variables.contains(variable, contains));
    const passesAs = (list: Scalar[]): Proposition => ({
      variable,
      accepts: (value) => enough(testValue(test, isFilled(value) ? list : value)),
    });
    return { any: [{ all: [negate(has), passesAs([])] }, { all: [has, passesAs([contains])] }] };
  }

  /** What a path starts with, if this node can read it. */
  #sourceOf(label: string, reader: ManifestNode, later: boolean): Source | undefined {
    const { graph } = this.#model;
    const scope = scopeMeantBy(label, reader);
    if (scope !== undefined) return this.#itemOf(scope, later);
    if (label === 'input') return this.variables.source(label, false, () => ({ schema: this.#model.schemaOf(label) }));
    if (!graph.isVisible(label, reader.label)) return undefined;
    const node = graph.get(label);
    return this.variables.source(label, later && this.#mayDiffer(label, node.scope), () => ({
      schema: this.#model.schemaOf(label),
      skippable: mayBeSkipped(node) ? node : undefined,
    }));
  }

  #itemOf(scope: string, later: boolean): Source {
    return this.variables.source(`item of ${scope}`, later && this.#mayDiffer(scope, scope), () => ({
      schema: this.#model.itemOf(scope),
      choices: listInPlace(this.#model.graph.get(scope)),
    }));
  }

  #mayDiffer(label: string, scope: string | undefined): boolean {
    const hasOthers = scope !== undefined && mostItemsOf(this.#model.graph.get(scope)) > 1;
    return (hasOthers && this.#later?.isAnyItem) || this.#later?.mayChange(label) === true;
  }
}
