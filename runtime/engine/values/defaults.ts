import { z } from 'zod';
import { innerSchemas, isZodSchema } from '../../../schemas/declaration/zod-tree.js';
import type { FilledValue } from '../../../schemas/run/events.js';
import { compareFits, fitOf } from '../../../schemas/values/fit.js';
import {
  child,
  groupByFirstKey,
  isJsonObject,
  type Json,
  type JsonObject,
  type Path,
} from '../../../schemas/values/json.js';
import { DEFAULT_KEYWORD } from '../../../schemas/values/json-schema.js';
import { RemandError } from '../../errors.js';
import type { Plan, StoredValue } from '../../machine/index.js';
import type { LoadedWorkflow } from '../registry.js';
import { effectOfChange } from './compatibility.js';
import { describeIssues, type Issue, parseValue } from './parse.js';

// The manifests say which parts of a value are missing and have a default. The author's schema is followed to each of
// them, and only that part's own schema is run, on no value. So no stored part is parsed, changed or dropped.

/**
 * Restates the values that gain defaults under `to`. A voided output that no longer fits gets an entry without a value.
 * Throws `value-incompatible` if a default that is needed is refused by its own schema.
 */
export async function fillDefaults(
  values: readonly StoredValue[],
  from: Plan,
  to: LoadedWorkflow,
): Promise<FilledValue[]> {
  const filled: FilledValue[] = [];
  const { schemas } = to.workflow;
  for (const stored of values) {
    const { value: before, counts, ...place } = stored;
    const effect = effectOfChange(stored, from, to.plan);
    if (!effect) continue;
    const schema = place.part === 'input' ? schemas.input : schemas.nodes.get(place.label)?.[place.part];
    const issues: Issue[] = [];
    const value = await fill(schema, effect.value, effect.gaps, { name: place.part, issues });
    if (effect.faults.length === 0 && issues.length === 0) {
      if (value !== before) filled.push({ ...place, value });
    } else if (!counts) filled.push(place);
    else if (issues.length > 0) {
      const message = `a new default of "${place.label}" cannot be filled in (${describeIssues(issues)}): mend the default`;
      throw new RemandError('value-incompatible', message);
    }
  }
  return filled;
}

interface Place {
  /** The dotted path, for issues. */
  readonly name: string;
  readonly issues: Issue[];
}

/** Gives the very same value if nothing was filled in. `gaps` are relative to the value. */
async function fill(
  schema: unknown,
  value: Json | undefined,
  gaps: readonly Path[],
  place: Place,
): Promise<Json | undefined> {
  if (gaps.length === 0 || !isZodSchema(schema)) return value;
  if (value === undefined) return defaultOf(schema, place);
  const { def } = schema._zod;
  if (def.type === 'pipe') return fill(def.out, value, gaps, place);
  if (def.type === 'union') return fill(closestOption(def.options, value), value, gaps, place);
  const wrapped = innerSchemas(schema).filter(([key]) => key === undefined);
  if (wrapped.length === 0) return fillParts(schema, value, gaps, place);
  let result: Json | undefined = value;
  for (const [, inner] of wrapped) result = await fill(inner, result, gaps, place);
  return result;
}

async function fillParts(schema: z.core.$ZodTypes, value: Json, gaps: readonly Path[], place: Place): Promise<Json> {
  const changed = new Map<string, Json>();
  for (const [key, inner] of groupByFirstKey(gaps)) {
    const part = child(value, key);
    const filled = await fill(schemaOfPart(schema, key), part, inner, { ...place, name: `${place.name}.${key}` });
    if (filled !== undefined && filled !== part) changed.set(key, filled);
  }
  if (changed.size === 0) return value;
  if (Array.isArray(value)) return value.map((item, index) => changed.get(String(index)) ?? item);
  return isJsonObject(value) ? { ...value, ...Object.fromEntries(changed) } : value;
}

function schemaOfPart({ _zod: { def } }: z.core.$ZodTypes, key: string): unknown {
  switch (def.type) {
    case 'object':
      return Object.hasOwn(def.shape, key) ? def.shape[key] : def.catchall;
    case 'array':
      return def.element;
    case 'tuple':
      return def.items[Number(key)] ?? def.rest;
    case 'record':
      return def.valueType;
    default:
      return undefined;
  }
}

async function defaultOf(schema: z.core.$ZodTypes, { name, issues }: Place): Promise<Json | undefined> {
  // Of two intersected objects that have one key, the default may be the other's.
  if (schema._zod.optin === undefined) return undefined;
  const parsed = await parseValue(schema, undefined, name);
  if (!parsed.issues) return parsed.value;
  issues.push(...parsed.issues);
  return undefined;
}

/** Zod would pick an option by parsing. A stored value has been parsed, so its option is told by the output side. */
function closestOption(options: readonly z.core.$ZodType[], value: Json): z.core.$ZodType | undefined {
  const fits = options.map((option) => ({ option, fit: fitOf(outputSideOf(option), value) }));
  return fits.sort((left, right) => compareFits(left.fit, right.fit))[0]?.option;
}

const outputSides = new WeakMap<z.core.$ZodType, JsonObject>();

function outputSideOf(schema: z.core.$ZodType): JsonObject {
  const known = outputSides.get(schema);
  if (known) return known;
  const converted = z.toJSONSchema(schema, {
    unrepresentable: 'any',
    metadata: z.registry(),
    override({ zodSchema: { _zod }, jsonSchema }) {
      if (_zod.optin !== undefined) jsonSchema[DEFAULT_KEYWORD] = true;
    },
  });
  const side: JsonObject = JSON.parse(JSON.stringify(converted));
  outputSides.set(schema, side);
  return side;
}
