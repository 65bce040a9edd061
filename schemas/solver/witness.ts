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
import { conditionOf, conditionOption } from '../manifest/nodes.js';
import { type Case, casesOf } from './cases.js';
import { type Formula, negate, satisfy } from './satisfy.js';
import type { Side, Versions } from './versions.js';

/** A key that conditions read, or else a yes or no that stands for a formula. */
interface Variable {
  readonly key?: string;
  readonly tests: (Scalar | Operators)[];
}

/** Something that may be true of a run of each version, when both are given the same input, outputs and forms. */
export type Claim = Formula<Variable, Case>;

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
  const initial = claims.domains();
  const found = satisfy(goal, initial);
  if (found === 'impossible') return undefined;
  if (found === 'undecided') return { values: [], undecided: true };
  const values = [...found].flatMap(([variable, left]) => {
    const [first] = left;
    const isNeeded = left.length !== initial.get(variable)?.length;
    return variable.key !== undefined && first && isNeeded ? [describeCase(variable.key, first)] : [];
  });
  return { values, undecided: false };
}

function describeCase(key: string, { before, after = before, omitted }: Case): string {
  if (omitted !== undefined) return `an omitted ${omitted}`;
  return after === undefined ? `a missing ${key}` : `${key} = ${JSON.stringify(after)}`;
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

  /** The version has the node, and neither skips nor waives it. */
  runs(side: Side, label: string): Claim {
    const node = this.#versions[side].graph.find(label);
    const condition = node && conditionOf(node);
    if (!node || !condition) return node !== undefined;
    return this.named(`runs ${this.#versions.isSteady(label) ? 'both' : side} ${label}`, () => {
      const met = this.#reaches(side, condition, label, (truth) => truth === true);
      return conditionOption(node) === 'when' ? met : negate(met);
    });
  }

  applies(side: Side, { when }: ManifestRule, label: string): Claim {
    return when ? this.#reaches(side, when, label, (truth) => truth !== false) : true;
  }

  /** There is a value under this key, for whoever waits for its source. */
  has(side: Side, key: string): Claim {
    const { source } = splitKey(key);
    const isPresent = { variable: this.#variable(key), accepts: (each: Case) => each[side] !== undefined };
    return { all: [source === 'input' || this.runs(side, source), isPresent] };
  }

  /** One of the values that this search reads is one that only the new schema allows. */
  readsNewValue(): Claim {
    return { any: this.#newValues };
  }

  /** A variable in place of a claim, so that long chains of claims make neither a large formula nor a deep stack. */
  named(id: string, meaning: () => Claim): Claim {
    const known = this.#variables.get(id);
    const variable = known ?? { tests: [] };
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

  domains(): Map<Variable, readonly Case[]> {
    return new Map(
      [...this.#variables.values()].map((variable) => {
        const { key, tests } = variable;
        return [variable, key === undefined ? YES_OR_NO : casesOf(this.#versions, key, tests)];
      }),
    );
  }

  /** As in scenario.ts, `enough` can be asked of each key by itself. */
  #reaches(side: Side, condition: Condition, reader: string, enough: (truth: Truth) => boolean): Claim {
    const holds = ([key, test]: [string, Scalar | Operators]): Claim => {
      const { source } = splitKey(key);
      if (!this.#versions.canRead(side, source, reader)) return enough('missing');
      const variable = this.#variable(key);
      variable.tests.push(test);
      const isEnough = { variable, accepts: (each: Case) => enough(testValue(test, each[side])) };
      const ran = source === 'input' || this.runs(side, source);
      return enough('missing') ? { any: [negate(ran), isEnough] } : { all: [ran, isEnough] };
    };
    return { any: clausesOf(condition).map((clause) => ({ all: Object.entries(clause).map(holds) })) };
  }

  #variable(key: string): Variable {
    const known = this.#variables.get(`key ${key}`);
    if (known) return known;
    const variable = { key, tests: [] };
    this.#variables.set(`key ${key}`, variable);
    this.#newValues.push({ variable, accepts: ({ isNew }) => isNew === true });
    return variable;
  }
}
