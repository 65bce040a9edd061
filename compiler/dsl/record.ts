import { type Builder, type CallSite, DECLARED, type Declared } from '../../schemas/declaration/calls.js';

/** Keeps a builder's arguments, and the place it was called from, for the compiler. */
export function record<Kind extends Builder>(
  kind: Kind,
  builder: (...given: never[]) => unknown,
  given: readonly unknown[],
): Declared<Kind> {
  const site: CallSite = {};
  Error.captureStackTrace(site, builder);
  return Object.freeze({ [DECLARED]: site, kind, arguments: given });
}
