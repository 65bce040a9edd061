import { ARTIFACT_KEYWORD } from './artifact.js';
import { boundsCheckOf } from './bounds.js';
import { child, isJsonObject, type Json, type JsonObject, type Path } from './json.js';
import {
  DEFAULT_KEYWORD,
  GIVEN_KEYWORD,
  type Member,
  OPTIONAL_KEYWORD,
  readSchema,
  type SchemaReader,
  type Variant,
} from './json-schema.js';

// Holds a stored value against the JSON Schema of its output side, with none of the author's code. A validator would
// only say whether it fits. Callers need to know which branch of each union it belongs to, even if it has a fault,
// since that decides where its files are and which defaults it lacks.

export interface Part {
  readonly path: Path;
  readonly value: Json;
}

export interface Fault {
  readonly path: Path;
  readonly message: string;
  /** A wrong type or choice, or a missing part, as opposed to a broken bound. */
  readonly isOfShape: boolean;
}

export interface Fit {
  readonly faults: Fault[];
  /** The missing parts that have a default. They are no faults. */
  readonly gaps: Path[];
  /** The parts that stand where the schema has the mark of `artifact()`. */
  readonly marked: Part[];
  /** How many keys the schema does not have. They are no faults, so that a field can be removed. */
  extraKeys: number;
}

/** Faults in `excused` are neither reported nor held against a branch. */
export function fitOf(schema: JsonObject, value: Json | undefined, excused: readonly Fault[] = []): Fit {
  const document = documents.get(schema) ?? new SchemaDocument(schema);
  documents.set(schema, document);
  const walk: Walk = { document, excused: new Set(excused.map(keyOf)), branches: new Map() };
  const fit = emptyFit();
  if (value !== undefined) visit(document.root, value, [], fit, walk);
  else visitMissing({ schema: document.root, required: schema[OPTIONAL_KEYWORD] !== true }, [], fit, walk);
  return fit;
}

/** Orders the fits of one value, the closest first. A value that may be a file or a look-alike is taken for a file. */
export function compareFits(left: Fit, right: Fit): number {
  const ofShape = ({ faults }: Fit): number => faults.filter(({ isOfShape }) => isOfShape).length;
  return (
    ofShape(left) - ofShape(right) ||
    left.faults.length - right.faults.length ||
    left.extraKeys - right.extraKeys ||
    right.marked.length - left.marked.length
  );
}

const MISSING = 'is missing';

const documents = new WeakMap<JsonObject, SchemaDocument>();

/** What a variant asks of a value, read once. */
interface Branch {
  readonly variant: Variant;
  readonly checkBounds: (value: Json) => string[];
  /** Named properties, or the items of a tuple. */
  readonly members: ReadonlyMap<string, Member>;
  readonly rest: SchemaReader | undefined;
  readonly keys: SchemaReader | undefined;
  readonly given: readonly Json[];
}

class SchemaDocument {
  readonly root: SchemaReader;
  readonly #branches = new Map<Variant, Branch>();

  constructor(schema: JsonObject) {
    this.root = readSchema(schema);
  }

  /** A recursive schema gives an equal variant at every level, and they share one branch. */
  branchOf(variant: Variant): Branch {
    const known = this.#branches.get(variant);
    if (known) return known;
    const branch = [...this.#branches.values()].find((other) => other.variant.equals(variant)) ?? readBranch(variant);
    this.#branches.set(variant, branch);
    return branch;
  }
}

function readBranch(variant: Variant): Branch {
  const members = variant.properties;
  for (let index = 0; index < variant.tupleLength; index++) {
    const item = variant.member(String(index));
    if (item) members.set(String(index), item);
  }
  const keys = variant.keyword('propertyNames');
  const checkBounds = boundsCheckOf(variant);
  const given = variant.keywords(GIVEN_KEYWORD).flat();
  return { variant, checkBounds, members, rest: variant.rest, keys: keys ? readSchema(keys) : undefined, given };
}

interface Walk {
  readonly document: SchemaDocument;
  readonly excused: ReadonlySet<string>;
  /** The branches that each part has been tried against. Without it, nested unions take exponential time. */
  readonly branches: Map<Json, Map<Branch, Fit>>;
}

function visit(schema: SchemaReader, value: Json, path: Path, fit: Fit, walk: Walk): void {
  const branches = schema.variants.filter((each) => each.admits(value)).map((each) => walk.document.branchOf(each));
  const [first] = branches;
  if (!first) report({ path, message: `Invalid input: expected ${expected(schema)}`, isOfShape: true }, fit, walk);
  else if (branches.length === 1) visitBranch(first, value, path, fit, walk);
  else {
    const fits = branches.map((branch) => tryBranch(branch, value, path, walk));
    const best = fits.reduce((left, right) => (compareFits(left, right) <= 0 ? left : right));
    for (const fault of best.faults) fit.faults.push(fault);
    for (const gap of best.gaps) fit.gaps.push(gap);
    for (const part of best.marked) fit.marked.push(part);
    fit.extraKeys += best.extraKeys;
  }
}

function tryBranch(branch: Branch, value: Json, path: Path, walk: Walk): Fit {
  const tried = walk.branches.get(value) ?? new Map<Branch, Fit>();
  // Equal strings or numbers may stand at other paths.
  if (typeof value === 'object' && value !== null) walk.branches.set(value, tried);
  const known = tried.get(branch);
  if (known) return known;
  const fit = emptyFit();
  visitBranch(branch, value, path, fit, walk);
  tried.set(branch, fit);
  return fit;
}

function visitBranch(branch: Branch, value: Json, path: Path, fit: Fit, walk: Walk): void {
  const { variant, members, rest, keys, given } = branch;
  for (const message of branch.checkBounds(value)) report({ path, message, isOfShape: false }, fit, walk);
  if (typeof value !== 'object' || value === null) return;
  // `.extend()` and `.strict()` make an object without the mark, but its `sha256` keeps one.
  if (variant.keyword(ARTIFACT_KEYWORD) || members.get('sha256')?.schema.keyword(ARTIFACT_KEYWORD)) {
    fit.marked.push({ path, value });
  }
  if (variant.isUnknown) return;
  for (const [key, part] of Object.entries(value)) {
    const schema = members.get(key)?.schema ?? rest;
    if (keys) visit(keys, key, [...path, key], fit, walk);
    if (schema) visit(schema, part, [...path, key], fit, walk);
    else fit.extraKeys++;
  }
  for (const [key, member] of isJsonObject(value) ? members : []) {
    if (child(value, key) !== undefined) continue;
    if (given.includes(key)) report({ path: [...path, key], message: MISSING, isOfShape: false }, fit, walk);
    else visitMissing(member, [...path, key], fit, walk);
  }
}

function visitMissing({ schema, required }: Member, path: Path, fit: Fit, walk: Walk): void {
  if (schema.variants.some((variant) => variant.keyword(DEFAULT_KEYWORD))) fit.gaps.push(path);
  else if (required && !schema.isUnknown) report({ path, message: MISSING, isOfShape: true }, fit, walk);
}

function report(fault: Fault, fit: Fit, walk: Walk): void {
  if (!walk.excused.has(keyOf(fault))) fit.faults.push(fault);
}

function expected({ choices, variants }: SchemaReader): string {
  const names = choices?.map((choice) => JSON.stringify(choice)) ?? variants.map(({ type }) => type);
  return [...new Set(names)].join(' or ') || 'nothing';
}

function keyOf({ path, message }: Fault): string {
  return JSON.stringify([path, message]);
}

function emptyFit(): Fit {
  return { faults: [], gaps: [], marked: [], extraKeys: 0 };
}
