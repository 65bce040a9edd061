import { compareNumber, parse } from 'lossless-json';
import type { Json } from './json.js';

/** Text has an integer, such as a 19-digit id, that would be stored as another one. */
export class RoundedNumberError extends Error {
  override readonly name = 'RoundedNumberError';
  /** The field, as a dotted path. */
  readonly path: string;
  /** The message without the field. */
  readonly problem: string;

  constructor(path: string, text: string) {
    const shown = text.length > LONGEST_SHOWN ? `${text.slice(0, LONGEST_SHOWN)}…` : text;
    const problem = `${shown} would be rounded to ${Number(text)}: make the field a string to keep every digit`;
    super(path ? `${path}: ${problem}` : problem);
    this.path = path;
    this.problem = problem;
  }
}

const LONGEST_SHOWN = 40;

/**
 * As `JSON.parse`, with its `SyntaxError`, but throws a `RoundedNumberError` rather than round an integer. `name`
 * starts the path of the field.
 */
export function parseJsonText(text: string, name = ''): Json {
  const value: Json = JSON.parse(text);
  const paths = pathsOfLargeNumbers(value);
  if (paths.length === 0) return value;
  // The parser that keeps digits takes about 30 bytes for each character, so it reads only text that needs it.
  const written = parse(text, null, { parseNumber: String, onDuplicateKey: ({ newValue }) => newValue });
  for (const path of paths) {
    const digits = path.reduce((part, key) => Reflect.get(Object(part), key), written);
    exactNumber(String(digits), (name ? [name, ...path] : path).join('.'));
  }
  return value;
}

/**
 * A number as people type it, `.5` and `007` included, or undefined if the text is none. Throws a
 * `RoundedNumberError` for the field `name` rather than round an integer.
 */
export function parseNumberText(text: string, name = ''): number | undefined {
  if (!/^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text)) return undefined;
  return exactNumber(text, name);
}

/** A large number is exact if it will be written out with the value that it came in with. */
function exactNumber(text: string, path: string): number {
  const number = Number(text);
  if (!isLarge(number)) return number;
  const unsigned = `0${text.replace(/^[+-]/, '')}`;
  if (Number.isFinite(number) && compareNumber(unsigned, String(Math.abs(number))) === 0) return number;
  throw new RoundedNumberError(path, text);
}

function isLarge(number: number): boolean {
  return Math.abs(number) > Number.MAX_SAFE_INTEGER;
}

interface Place {
  readonly value: Json;
  readonly key: string;
  readonly parent?: Place;
}

/** Does not recurse, since the text may be nested more deeply than the stack allows. */
function pathsOfLargeNumbers(root: Json): string[][] {
  const paths: string[][] = [];
  const pending: Place[] = [{ value: root, key: '' }];
  for (const place of pending) {
    const { value } = place;
    if (typeof value === 'number' && isLarge(value)) paths.push(pathTo(place));
    if (typeof value !== 'object' || value === null) continue;
    for (const [key, inner] of Object.entries(value)) {
      if (typeof inner === 'number' ? isLarge(inner) : typeof inner === 'object') {
        pending.push({ value: inner, key, parent: place });
      }
    }
  }
  return paths;
}

function pathTo(place: Place): string[] {
  const keys: string[] = [];
  for (let at = place; at.parent; at = at.parent) keys.push(at.key);
  return keys.reverse();
}
