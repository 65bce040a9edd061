import { type Operators, type Scalar, splitKey } from '../manifest/condition.js';
import type { ManifestNode } from '../manifest/manifest.js';
import type { Json } from '../values/json.js';
import { remembered } from '../values/remembered.js';
import type { SourceSchema } from './model.js';
import { samplesOf } from './samples.js';
import { type Formula, negate, type Value } from './satisfy.js';
import { elementsOf, type Shape, shapeAt } from './shape.js';

export type Proposition = Formula<Variable>;

/** What a scenario says of one key, at its first moment or its later one. */
export interface Assignment {
  key: string;
  value: Value;
  later: boolean;
  /** Without this, the key has the value. */
  relation?: 'contains' | 'lacks' | Happening;
}

/** With `declines`, the key is a gate whose no ends an item. With `has-fact`, it is a tool that has acted in an earlier round. */
type Happening = 'declines' | 'has-fact';

/** The input, an item or a node's output, as it stands at one of the two moments. */
export interface Source extends SourceTraits {
  readonly later: boolean;
  readonly values: Map<string, ValueVariable>;
}

interface SourceTraits {
  readonly schema: SourceSchema | undefined;
  /** The node, if it can be skipped. */
  readonly skippable?: ManifestNode;
  /** For an item of a list that is written in place, that list. The item is then one variable. */
  readonly choices?: readonly Json[];
}

type Variable = ValueVariable | YesOrNo;

interface ValueVariable {
  readonly kind: 'value';
  readonly key: string;
  readonly source: Source;
  readonly shape: Shape;
  readonly tests: (Scalar | Operators)[];
  /** If it is a list, whether it has each value that was asked about. */
  readonly elements: Map<Scalar, YesOrNo>;
}

interface YesOrNo {
  readonly kind: 'yes-or-no';
}

type Domains = ReadonlyMap<Variable, readonly Value[]>;

/** The unknowns of one search, each made when it is first asked for. */
export class Variables {
  readonly #sources = new Map<string, Source>();
  readonly #ran = new Map<Source, YesOrNo>();
  readonly #happenings = new Map<string, YesOrNo & { label: string; relation: Happening; later: boolean }>();

  source(name: string, later: boolean, traits: () => SourceTraits): Source {
    const id = `${name} ${later}`;
    return remembered(this.#sources, id, () => ({ ...traits(), later, values: new Map() }));
  }

  /** It also reaches those that are added meanwhile. */
  sources(): Iterable<Source> {
    return this.#sources.values();
  }

  value(source: Source, key: string): ValueVariable {
    return remembered(source.values, key, () => {
      const shape = shapeAt(source.schema, splitKey(key).path);
      return { kind: 'value', key, source, shape, tests: [], elements: new Map() };
    });
  }

  contains(list: ValueVariable, element: Scalar): YesOrNo {
    return remembered(list.elements, element, () => ({ kind: 'yes-or-no' }));
  }

  ran(source: Source): YesOrNo {
    return remembered(this.#ran, source, () => ({ kind: 'yes-or-no' }));
  }

  happens(label: string, relation: Happening, later: boolean): YesOrNo {
    return remembered(this.#happenings, `${label} ${later}`, () => ({ kind: 'yes-or-no', label, relation, later }));
  }

  /** What holds between the variables of one value. */
  relations(): Proposition[] {
    return this.#values().flatMap((variable) => [...liesWithin(variable), ...hasSomeChoice(variable)]);
  }

  domains(): Domains {
    const values = this.#values();
    const elements = values.flatMap((list) => [...list.elements.values()]);
    return new Map<Variable, readonly Value[]>([
      ...values.map((variable) => [variable, domainOf(variable)] as const),
      ...[...elements, ...this.#ran.values(), ...this.#happenings.values()].map(
        (each) => [each, [false, true]] as const,
      ),
    ]);
  }

  /** The choices that a search had to make. Whether a node ran follows from them, so that is left out. */
  assignments(initial: Domains, solved: Domains): Assignment[] {
    const isChosen = (variable: Variable): boolean => solved.get(variable)?.length !== initial.get(variable)?.length;
    const choiceOf = (variable: Variable): Value => solved.get(variable)?.[0];
    const values = this.#values().flatMap((variable): Assignment[] => {
      const { key, source, elements } = variable;
      const { later } = source;
      const value = choiceOf(variable);
      const isNeeded = isChosen(variable) || value === undefined;
      if (source.choices || !isFilled(value)) return isNeeded ? [{ key, value, later }] : [];
      // That a list has items at all goes without saying.
      return [...elements].flatMap(([element, has]): Assignment[] =>
        isChosen(has) ? [{ key, value: element, later, relation: choiceOf(has) ? 'contains' : 'lacks' }] : [],
      );
    });
    const happenings = [...this.#happenings.values()]
      .filter(choiceOf)
      .map(({ label, relation, later }): Assignment => ({ key: label, value: true, later, relation }));
    return [...values, ...happenings];
  }

  #values(): ValueVariable[] {
    return [...this.#sources.values()].flatMap((source) => [...source.values.values()]);
  }
}

export function isTrue(variable: YesOrNo): Proposition {
  return { variable, accepts: (value) => value === true };
}

export function isMissing(variable: ValueVariable): Proposition {
  return { variable, accepts: (value) => value === undefined };
}

export function isFilled(value: Value): boolean {
  return Array.isArray(value) && value.length > 0;
}

function domainOf({ shape, source, tests }: ValueVariable): readonly Value[] {
  if (source.choices) return source.choices.length > 0 ? source.choices : [undefined];
  const samples = samplesOf(shape.variants, tests);
  return shape.optional || source.skippable || samples.length === 0 ? [...samples, undefined] : samples;
}

/** A field has a value only if what it is a field of is an object or a list. */
function liesWithin(variable: ValueVariable): Proposition[] {
  const parts = variable.key.split('.');
  return parts.flatMap((_, length) => {
    const outer = variable.source.values.get(parts.slice(0, length).join('.'));
    const accepts = (value: Value): boolean => typeof value === 'object' && value !== null;
    return outer ? { any: [isMissing(variable), { variable: outer, accepts }] } : [];
  });
}

/** A list of an enum that is not empty contains one of the enum's values. */
function hasSomeChoice(variable: ValueVariable): Proposition[] {
  const { elements, shape } = variable;
  if (elements.size === 0) return [];
  const asked = new Set<Json>(elements.keys());
  const isCovered = elementsOf(shape).variants.every(({ choices }) => choices?.every((choice) => asked.has(choice)));
  return isCovered ? [{ any: [negate({ variable, accepts: isFilled }), ...[...elements.values()].map(isTrue)] }] : [];
}
