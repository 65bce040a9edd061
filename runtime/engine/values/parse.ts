import { z } from 'zod';
import { digest } from '../../../schemas/values/digest.js';
import type { Json } from '../../../schemas/values/json.js';
import { LIMITS } from '../../../schemas/values/limits.js';
import { type ErrorCode, messageOf, RemandError } from '../../errors.js';

export interface Issue {
  path: string;
  message: string;
}

export type Parsed = { value: Json | undefined; issues?: undefined } | { issues: Issue[] };

/**
 * Parses a value with its author's schema and gives it as storage will give it back. `name` starts the path of each
 * issue. Anything that storage would change is an issue too.
 */
export async function parseValue(schema: z.core.$ZodType, raw: unknown, name: string): Promise<Parsed> {
  try {
    const result = await z.safeParseAsync(schema, raw);
    if (!result.success) return { issues: issuesOf(result.error, [name]) };
    return storedForm(result.data, name, raw);
  } catch (thrown) {
    const isOverflow = thrown instanceof RangeError && /call stack/.test(thrown.message);
    return { issues: [{ path: name, message: isOverflow ? TOO_DEEP : `its schema threw: ${messageOf(thrown)}` }] };
  }
}

/** A copy of a value as storage will give it back, or what storage would change. `raw` is what it was parsed from. */
export function storedForm(value: unknown, name: string, raw: unknown = value): Parsed {
  if (value === undefined) return { value: undefined };
  const walk: Walk = { path: [name], characters: 0, parents: new Set() };
  const problem = findLoss(value, raw, walk);
  if (problem) return { issues: [{ path: pathOf(walk.path), message: problem }] };
  const text = JSON.stringify(value);
  if (Buffer.byteLength(text) > LIMITS.valueBytes) return { issues: [{ path: name, message: TOO_LARGE }] };
  return { value: JSON.parse(text) };
}

/**
 * Recognises a value that is given again, whatever parsing makes of it. Take it before parsing, which may change the
 * value. There is none if JSON would lose a part, such as the entries of a map, since two values would then share it.
 */
export function digestOfGiven(raw: unknown): string | undefined {
  try {
    JSON.stringify(raw, (_, part: unknown) => {
      const isWhole = typeof part === 'object' ? part === null || Array.isArray(part) || isPlain(part) : isScalar(part);
      if (!isWhole) throw new TypeError('not JSON');
      return part;
    });
    return digest(raw);
  } catch {
    return undefined;
  }
}

function isScalar(part: unknown): boolean {
  return part === undefined || typeof part === 'string' || typeof part === 'boolean' || Number.isFinite(part);
}

/** Parses what a caller passed, and refuses the call if it does not fit. */
export function parseArgument<Schema extends z.ZodType>(
  schema: Schema,
  raw: unknown,
  code: ErrorCode,
): z.output<Schema> {
  const result = schema.safeParse(raw);
  if (result.success) return result.data;
  throw invalid(code, issuesOf(result.error));
}

export function invalid(code: ErrorCode, issues: Issue[]): RemandError {
  return new RemandError(code, describeIssues(issues), { issues });
}

const ISSUES_KEPT = 100;
const ISSUES_TOLD = 5;

export function issuesOf(error: z.core.$ZodError, prefix: PropertyKey[] = []): Issue[] {
  return error.issues
    .slice(0, ISSUES_KEPT)
    .map(({ path, message }) => ({ path: pathOf([...prefix, ...path]), message }));
}

export function describeIssues(issues: readonly Issue[]): string {
  const told = issues.slice(0, ISSUES_TOLD).map(({ path, message }) => (path ? `${path}: ${message}` : message));
  return told.join('; ') + (issues.length > ISSUES_TOLD ? '; and more' : '');
}

function pathOf(keys: readonly PropertyKey[]): string {
  return keys.map(String).join('.');
}

const TOO_LARGE = `is larger than the limit of ${LIMITS.valueBytes / 1024 / 1024} MiB: keep it in a file, as an artifact()`;
const TOO_DEEP = `is nested deeper than the limit of ${LIMITS.valueDepth} levels`;

interface Walk {
  /** Left at the fault, if there is one. */
  readonly path: PropertyKey[];
  /** A lower bound on the size so far, which ends the walk of a huge value early. */
  characters: number;
  readonly parents: Set<object>;
}

/** Walks the parsed value beside the raw one, since zod drops a `__proto__` key without a word. */
function findLoss(value: unknown, raw: unknown, walk: Walk): string | undefined {
  const { path, parents } = walk;
  walk.characters += typeof value === 'string' ? value.length + 1 : 1;
  if (walk.characters > LIMITS.valueBytes || parents.size > LIMITS.valueDepth) {
    path.length = 1;
    return walk.characters > LIMITS.valueBytes ? TOO_LARGE : TOO_DEEP;
  }
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return undefined;
  if (typeof value === 'number') return Number.isFinite(value) ? undefined : notJson(String(value), value, raw);
  if (typeof value !== 'object') return notJson(value === undefined ? 'undefined' : `a ${typeof value}`, value, raw);
  if (parents.has(value)) return 'contains itself, which JSON cannot hold';
  const isList = Array.isArray(value);
  if (!isList && !isPlain(value)) return notJson(`an instance of ${value.constructor?.name || 'a class'}`, value, raw);
  const source = typeof raw === 'object' && raw !== null ? raw : {};
  if ([source, value].some((each) => Object.hasOwn(each, '__proto__')))
    return 'has a key named "__proto__", which cannot be stored safely';

  parents.add(value);
  for (const [key, inner] of isList ? value.entries() : Object.entries(value)) {
    // An undefined property reads the same when it is left out; an undefined element would come back as null.
    if (inner === undefined && !isList) continue;
    path.push(key);
    const problem = findLoss(inner, Reflect.get(source, key), walk);
    if (problem) return problem;
    path.pop();
  }
  parents.delete(value);
  return undefined;
}

/** Objects from another realm, as test runners make them, are plain too. */
function isPlain(value: object): boolean {
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

function notJson(what: string, parsed: unknown, raw: unknown): string {
  if (Object.is(parsed, raw)) return `is ${what}, which JSON cannot hold`;
  return `is parsed into ${what}, which JSON cannot hold: make its schema give JSON`;
}
