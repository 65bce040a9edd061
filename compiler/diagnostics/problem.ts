import type { Declared } from '../../schemas/declaration/calls.js';
import type { Code } from './codes.js';

export type Path = readonly (string | number)[];

/** A value in the source: an argument of a builder's call, then a path into it. The deepest part found is shown. */
export interface Place {
  readonly call: Declared;
  readonly argument: number;
  readonly path: Path;
  /** Points at the last key of the path rather than at its value. */
  readonly key?: boolean;
}

/** What the catalogue says about one fault. */
export interface Wording {
  readonly code: Code;
  readonly message: string;
  /** What to write instead. */
  readonly help: string;
  /** Lines that show the fault, each with a heading: `order: build → test`. */
  readonly witness?: readonly string[];
}

/** A fault, before its places are turned into spans. */
export interface Problem extends Wording {
  /** The node at fault first. */
  readonly labels: readonly string[];
  readonly at: Place;
  /** A second place, where two conflict. */
  readonly related?: { readonly at: Place; readonly message: string };
}

export function within(place: Place, ...path: Path): Place {
  return { ...place, path: [...place.path, ...path] };
}

export function keyOf(place: Place): Place {
  return { ...place, key: true };
}

export function argumentOf(call: Declared, argument: number): Place {
  return { call, argument, path: [] };
}

/** Every builder takes its options last. */
export function optionOf(call: Declared, ...path: Path): Place {
  return { call, argument: call.arguments.length - 1, path };
}
