import {
  type Condition,
  clausesOf,
  type Operators,
  type Scalar,
  splitKey,
  type Truth,
  testValue,
} from '../manifest/condition.js';
import type { ManifestNode } from '../manifest/manifest.js';
import { conditionOf, conditionOption } from '../manifest/nodes.js';
import { type Model, scopeMeantBy } from './model.js';
import { samplesOf } from './samples.js';
import { type Formula, negate, satisfy, type Value } from './satisfy.js';
import { type Shape, shapeAt } from './shape.js';

/**
 * What holds at one moment of a run. Voiding a node voids all that follows it, so the nodes that stand at any one
 * moment have all read the same values, whichever rounds they ran in.
 */
export interface Moment {
  started?: readonly ManifestNode[];
  /** Skipped, or waived. */
  skipped?: readonly ManifestNode[];
  /** A rule with this condition applies to the start of this node. */
  applies?: { when: Condition | undefined; to: ManifestNode };
}

/** A second moment, by which some outputs may have been redone. */
export interface LaterMoment extends Moment {
  mayChange(source: string): boolean;
}

export interface Scenario {
  /** The values that bring it about. Empty when any will do. */
  values: { key: string; value: Value; later: boolean }[];
  /** The conditions were too tangled to rule it out, so it counts as possible. */
  undecided: boolean;
}

export const UNDECIDED: Scenario = { values: [], undecided: true };

/** How many conditional nodes are traced back to their own conditions. Any further one may run or be skipped. */
const TRACED_SOURCES = 32;

/** Values under which a run can reach the moment, and then the later one; undefined when there are none. */
export function findScenario(model: Model, moment: Moment, later?: LaterMoment): Scenario | undefined {
  const constraints = new Constraints(model, (source) => source !== 'input' && later?.mayChange(source) === true);
  const goal = {
    all: [constraints.holds(moment, false), later ? constraints.holds(later, true) : true, constraints.traceBack()],
  };
  const initial = constraints.domains();
  const found = satisfy(goal, initial);
  if (found === 'impossible') return undefined;
  if (found === 'undecided') return UNDECIDED;
  const chosen = [...found]
    .filter(([variable, left]) => left.length !== initial.get(variable)?.length || left[0] === undefined)
    .map(([{ key, source }, [value]]) => ({ key, value, later: source.later }));
  const unreadable = [...constraints.unreadable].map((key) => ({ key, value: undefined, later: false }));
  return { values: [...chosen, ...unreadable], undecided: false };
}

/** The input or a node's output, as it stands at one of the two moments. */
interface Source {
  later: boolean;
  /** The node, if it can be skipped. */
  skippable: ManifestNode | undefined;
  variables: Map<string, Variable>;
}

interface Variable {
  key: string;
  source: Source;
  shape: Shape;
  tests: (Scalar | Operators)[];
}

class Constraints {
  /** Keys that name a node which their reader does not wait for. They are always missing. */
  readonly unreadable = new Set<string>();
  readonly #model: Model;
  readonly #mayChange: (source: string) => boolean;
  readonly #sources = new Map<string, Source>();

  constructor(model: Model, mayChange: (source: string) => boolean) {
    this.#model = model;
    this.#mayChange = mayChange;
  }

  holds({ started = [], skipped = [], applies }: Moment, later: boolean): Formula<Variable> {
    return {
      all: [
        applies?.when ? this.#reaches(applies.when, applies.to, later, (truth) => truth !== false) : true,
        ...started.map((node) => this.#starts(node, later)),
        ...skipped.map((node) => negate(this.#starts(node, later))),
      ],
    };
  }

  /** A skipped node's output is missing, and the output of one that ran is as its schema says. */
  traceBack(): Formula<Variable> {
    const traced: { source: Source; ran: Formula<Variable> }[] = [];
    // Tracing one source can add others, which this loop then reaches.
    for (const source of this.#sources.values()) {
      if (traced.length === TRACED_SOURCES) break;
      if (source.skippable) traced.push({ source, ran: this.#starts(source.skippable, source.later) });
    }
    return {
      all: traced.map(({ source, ran }) => {
        const variables = [...source.variables.values()];
        const present = variables.filter(({ shape }) => !shape.optional).map((variable) => negate(isMissing(variable)));
        return { any: [{ all: [ran, ...present] }, { all: [negate(ran), ...variables.map(isMissing)] }] };
      }),
    };
  }

  domains(): Map<Variable, Value[]> {
    const variables = [...this.#sources.values()].flatMap((source) => [...source.variables.values()]);
    return new Map(
      variables.map((variable) => {
        const { shape, source, tests } = variable;
        const samples = samplesOf(shape.variants, tests);
        const mayBeMissing = shape.optional || source.skippable || samples.length === 0;
        return [variable, mayBeMissing ? [...samples, undefined] : samples];
      }),
    );
  }

  #starts(node: ManifestNode, later: boolean): Formula<Variable> {
    const condition = conditionOf(node);
    if (condition === undefined) return true;
    const met = this.#reaches(condition, node, later, (truth) => truth === true);
    return conditionOption(node) === 'when' ? met : negate(met);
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
  ): Formula<Variable> {
    return {
      any: clausesOf(condition).map((clause) => ({
        all: Object.entries(clause).map(([key, test]) => {
          const { source } = splitKey(key);
          const scope = scopeMeantBy(source, reader);
          if (source !== 'input' && !scope && !this.#model.graph.isVisible(source, reader.label)) {
            this.unreadable.add(key);
            return enough('missing');
          }
          const variable = this.#variable(key, later && (scope !== undefined || this.#mayChange(source)), scope);
          variable.tests.push(test);
          return { variable, accepts: (value) => enough(testValue(test, value)) };
        }),
      })),
    };
  }

  #variable(key: string, later: boolean, scope: string | undefined): Variable {
    const { source: label, path } = splitKey(key);
    const node = this.#model.graph.find(label);
    const source = this.#sources.get(`${label} ${scope} ${later}`) ?? {
      later,
      skippable: node && conditionOf(node) ? node : undefined,
      variables: new Map<string, Variable>(),
    };
    this.#sources.set(`${label} ${scope} ${later}`, source);
    const variable = source.variables.get(key) ?? {
      key,
      source,
      shape: shapeAt(scope === undefined ? this.#model.schemaOf(label) : this.#model.itemOf(scope), path),
      tests: [],
    };
    source.variables.set(key, variable);
    return variable;
  }
}

function isMissing(variable: Variable): Formula<Variable> {
  return { variable, accepts: (value) => value === undefined };
}
