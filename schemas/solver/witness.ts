import {
  type Condition,
  clausesOf,
  type Operators,
  type Scalar,
  splitKey,
  type Truth,
  testValue,
} from '../manifest/condition.js';
import type { ManifestRule } from '../manifest/manifest.js';
import { conditionOf, conditionOption, earlierEachOf, isScope } from '../manifest/nodes.js';
import { child } from '../values/json.js';
import { remembered } from '../values/remembered.js';
import { type Case, casesOf } from './cases.js';
import { isInPlace, type ListCase, type Listing, listCasesOf } from './lists.js';
import { canSample } from './samples.js';
import { type Formula, negate, satisfy, type Value } from './satisfy.js';
import { isItem, mayStartEarly, nodeOf, type Side, type Versions } from './versions.js';

/** A key that conditions read, or else something with cases of its own, such as a yes or no that stands for a formula. */
interface Variable {
  readonly key?: string;
  readonly tests: (Scalar | Operators)[];
  readonly cases?: readonly AnyCase[];
}

type AnyCase = Case & Partial<ListCase>;

/** Something that may be true of a run of each version, when both are given the same input, outputs and forms. */
export type Claim = Formula<Variable, AnyCase>;

export interface Witness {
  /** Such as `input.amount = 10001`. Empty when any values will do. */
  readonly values: readonly string[];
  /** The conditions were too tangled to rule the claim out, so it counts as possible. */
  readonly undecided: boolean;
}

export const ALWAYS: Witness = { values: [], undecided: false };

const YES_OR_NO: readonly Case[] = [true, false].map((value) => ({ before: value, after: value }));

/** Values that make a claim true; undefined when there are none. */
export function findWitness(versions: Versions, claim: (claims: Claims) => Claim): Witness | undefined {
  const claims = new Claims(versions);
  const goal = { all: [claim(claims), claims.definitions()] };
  if (!claims.canBeSampled()) return { values: [], undecided: true };
  const initial = claims.domains();
  const found = satisfy(goal, initial);
  if (found === 'impossible') return undefined;
  if (found === 'undecided') return { values: [], undecided: true };
  const values = [...found].flatMap(([variable, left]) => {
    const [first] = left;
    const isNeeded = left.length !== initial.get(variable)?.length;
    if (!first || !isNeeded) return [];
    return variable.key === undefined ? (first.words ?? []) : describeCase(variable.key, first);
  });
  return { values, undecided: false };
}

function describeCase(key: string, { before, after = before, omitted }: Case): string {
  const written = (path: string): string => path.replace(/^[^.]+\[\]/, 'item');
  if (omitted !== undefined) return `an omitted ${written(omitted)}`;
  return after === undefined ? `a missing ${written(key)}` : `${written(key)} = ${JSON.stringify(after)}`;
}

/** Makes the claims of one search. */
export class Claims {
  readonly #versions: Versions;
  readonly #variables = new Map<string, Variable>();
  readonly #undefined: { name: Claim; meaning: () => Claim }[] = [];
  /** It is filled in once all keys are known. */
  readonly #newValues: Claim[] = [];

  constructor(versions: Versions) {
    this.#versions = versions;
  }

  /** The version has the node, and neither skips nor waives it. In a scope, that is for the item that is followed. */
  runs(side: Side, label: string): Claim {
    const node = this.#versions[side].graph.find(label);
    if (!node) return false;
    const { scope } = node;
    const condition = conditionOf(node);
    if (!condition && scope === undefined && !isScope(node)) return true;
    return this.named(`runs ${this.#versions.isSteady(label) ? 'both' : side} ${label}`, () => {
      const met = condition && this.#reaches(side, condition, label, (truth) => truth === true);
      const isLet = met === undefined || (conditionOption(node) === 'when' ? met : negate(met));
      const earlier = earlierEachOf(this.#versions[side].graph, node);
      const hasList = !earlier || this.runs(side, earlier.label);
      const hasItems = !isScope(node) || { all: [hasList, negate(this.#lists(side, label, 'empty'))] };
      const isCalled = node.kind !== 'tool' || this.runs(side, node.caller);
      return { all: [scope === undefined || this.#hasItem(side, scope), hasItems, isCalled, isLet] };
    });
  }

  /** The source has passed, and counts, when the reader starts. */
  hasPassed(side: Side, source: string, reader: string): Claim {
    const { graph } = this.#versions[side];
    if (!graph.isVisible(source, reader)) return false;
    return { all: [this.runs(side, source), !mayStartEarly(graph.find(reader)) || this.#getsPast(side, source)] };
  }

  applies(side: Side, { when, unknown }: ManifestRule, label: string): Claim {
    return when ? this.#reaches(side, when, label, (truth) => truth !== false, unknown) : true;
  }

  /** There is a value under this key, for whoever waits for its source. */
  has(side: Side, key: string): Claim {
    const { source } = splitKey(key);
    const isGiven = isItem(source)
      ? this.#hasItem(side, nodeOf(source))
      : source === 'input' || this.runs(side, source);
    return { all: [isGiven, this.#value(side, key, (value) => value !== undefined)] };
  }

  /** One of the values that this search reads is one that only the new schema allows. */
  readsNewValue(): Claim {
    return { any: this.#newValues };
  }

  /** A variable in place of a claim, so that long chains of claims make neither a large formula nor a deep stack. */
  named(id: string, meaning: () => Claim): Claim {
    const known = this.#variables.get(id);
    const variable = known ?? { tests: [], cases: YES_OR_NO };
    const name = { variable, accepts: ({ after }: Case) => after === true };
    this.#variables.set(id, variable);
    if (!known) this.#undefined.push({ name, meaning });
    return name;
  }

  definitions(): Claim {
    const all: Claim[] = [];
    // One meaning can name others, which this loop then reaches.
    for (const { name, meaning } of this.#undefined) {
      const claim = meaning();
      all.push({ any: [{ all: [name, claim] }, { all: [negate(name), negate(claim)] }] });
    }
    return { all };
  }

  canBeSampled(): boolean {
    return [...this.#variables.values()].every(({ tests }) => canSample(tests));
  }

  domains(): Map<Variable, readonly AnyCase[]> {
    return new Map(
      [...this.#variables.values()].map((variable) => {
        const { key = '', tests, cases } = variable;
        return [variable, cases ?? casesOf(this.#versions, key, tests)];
      }),
    );
  }

  /** As in constraints.ts, `enough` can be asked of each key by itself. */
  #reaches(
    side: Side,
    condition: Condition,
    reader: string,
    enough: (truth: Truth) => boolean,
    unknown: readonly string[] = [],
  ): Claim {
    const holds = ([written, test]: [string, Scalar | Operators]): Claim => {
      const key = this.#versions.keyAt(side, written, reader);
      const { source } = splitKey(key);
      if (unknown.includes(written) || !this.#versions.canRead(side, source, reader)) return enough('missing');
      const isEnough = this.#value(side, key, (value) => enough(testValue(test, value)), test);
      const ran = source === 'input' || isItem(source) || this.hasPassed(side, source, reader);
      return enough(testValue(test, undefined, false)) ? { any: [negate(ran), isEnough] } : { all: [ran, isEnough] };
    };
    return { any: clausesOf(condition).map((clause) => ({ all: Object.entries(clause).map(holds) })) };
  }

  #value(side: Side, key: string, accepts: (value: Value) => boolean, test?: Scalar | Operators): Claim {
    const { source, path } = splitKey(key);
    if (isItem(source) && isInPlace(this.#versions, nodeOf(source))) {
      return { variable: this.#list(nodeOf(source)), accepts: (each) => accepts(path.reduce(child, each[side])) };
    }
    const variable = this.#variable(`key ${key}`, () => ({ key, tests: [] }));
    if (test !== undefined) variable.tests.push(test);
    return { variable, accepts: (each) => accepts(each[side]) };
  }

  #hasItem(side: Side, scope: string): Claim {
    return { all: [this.runs(side, scope), this.#lists(side, scope, 'with')] };
  }

  #lists(side: Side, scope: string, how: Listing): Claim {
    return { variable: this.#list(scope), accepts: ({ list }) => list?.[side] === how };
  }

  #list(scope: string): Variable {
    return this.#variable(`list ${scope}`, () => ({ tests: [], cases: listCasesOf(this.#versions, scope) }));
  }

  /** The run does not end at this node, nor before it. */
  #getsPast(side: Side, label: string): Claim {
    return this.named(`past ${side} ${label}`, () => {
      const cases = YES_OR_NO.map((each) => (each.after ? each : { ...each, words: `a run that ends at ${label}` }));
      const variable = this.#variable(`goes on ${label}`, () => ({ tests: [], cases }));
      const earlier = this.#versions[side].graph.parents(label).map((parent) => this.#getsPast(side, parent));
      return { all: [{ variable, accepts: ({ after }) => after === true }, ...earlier] };
    });
  }

  #variable(id: string, create: () => Variable): Variable {
    return remembered(this.#variables, id, () => {
      const variable = create();
      this.#newValues.push({ variable, accepts: ({ isNew }) => isNew === true });
      return variable;
    });
  }
}
