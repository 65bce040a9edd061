import { z } from 'zod';
import type { Json } from './json.js';
import type { Variant } from './json-schema.js';

type Check = (value: Json) => string[];

const BOUNDS = [
  ...['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf'],
  ...['minLength', 'maxLength', 'minItems', 'maxItems'],
];

/**
 * Checks what a variant says of a value itself, beyond its type: sizes, ranges, formats and patterns. Zod does the
 * checking, so a stored value is measured, and its faults are worded, as when it was parsed.
 */
export function boundsCheckOf(variant: Variant): Check {
  const patterns = variant.keywords('pattern').map(String);
  // A pattern is the exact form of its format, whose name leaves out options such as a time's offset.
  const checks = (patterns.length > 0 ? BOUNDS : [...BOUNDS, 'format']).flatMap((name) =>
    variant.keywords(name).map((bound): Check => {
      const schema = z.fromJSONSchema({ type: variant.type, items: {}, [name]: bound });
      return (value) => schema.safeParse(value).error?.issues.map(({ message }) => message) ?? [];
    }),
  );
  checks.push(...patterns.map((pattern) => patternCheck(pattern, variant.keyword('format'))));
  return (value) => checks.flatMap((check) => check(value));
}

/** JSON Schema does not keep a pattern's `u` flag, so a match with or without it counts. */
function patternCheck(pattern: string, format: Json | undefined): Check {
  const expressions = ['', 'u'].flatMap((flags) => {
    try {
      return new RegExp(pattern, flags);
    } catch {
      return [];
    }
  });
  const problem = typeof format === 'string' ? `Invalid ${format}` : `Invalid string: must match pattern /${pattern}/`;
  return (value) => (typeof value !== 'string' || expressions.some((each) => each.test(value)) ? [] : [problem]);
}
