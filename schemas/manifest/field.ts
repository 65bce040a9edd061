import { same } from '../values/json.js';

// How a field of the manifest is classed, and the three things that are worked out from that: what the fingerprint
// covers, how two versions differ, and how a node is renamed. The table itself is in fields.ts.

/** A class for every field, the optional ones included. */
export type Fields<Holder> = { readonly [Key in keyof Holder]-?: Field<Holder[Key]> };

export interface Field<Value> {
  /**
   * Only names and options are in the fingerprint. What is derived from other fields is never compared, and parts,
   * such as the nodes, have a table of their own. Access is read from the code as it is now, whatever a run is pinned to.
   */
  readonly role: 'name' | 'option' | 'access' | 'wording' | 'schema' | 'derived' | 'parts';
  /** As an author spells it, if that is not its key. */
  readonly option?: string;
  /** Its default. Writing that out is the same as leaving the field out. */
  readonly usual?: Value;
  readonly type?: FieldType<NonNullable<Value>>;
  /** For an option that has options. */
  readonly fields?: Fields<NonNullable<Value>>;
  /**
   * What a migration does to a node when this has changed: keeps it, asks its open request again, or voids it for this
   * reason. For a rule, anything but `'keep'` revokes the yeses to its holds.
   */
  readonly migration: 'keep' | 'ask' | { readonly redo: string };
  /** `'analysed'` if other fields decide its effect too, so that a file in schemas/changes must read it. */
  readonly effect: 'neutral' | 'analysed' | Direction<Value>;
}

export interface FieldType<Value> {
  /** Equal for two values that mean the same. */
  normal?(value: Value): unknown;
  show?(value: Value): string;
  /** For a value that names nodes. */
  relabel?(value: Value, labelOf: (label: string) => string): Value;
}

/** Both values have their default filled in. */
export interface Direction<Value> {
  weakens(before: Value, after: Value): boolean;
}

/** The table of some node, rule or option. */
export type AnyFields = Readonly<Record<string, Field<unknown>>>;

export interface Difference {
  readonly field: Field<unknown>;
  /** As an author spells it, such as `['suspend', 'timeout']`. */
  readonly option: readonly string[];
  readonly before: unknown;
  readonly after: unknown;
  /** It is inside an option that only one version has, which is a difference of its own. */
  readonly isImplied: boolean;
}

/** The names and options of a node, a rule or a workflow, in their normal form and without defaults. */
export function essenceOf(holder: object, fields: AnyFields): Record<string, unknown> {
  const counted = Object.entries(fields).filter(([, { role }]) => role === 'name' || role === 'option');
  return Object.fromEntries(counted.map(([key, field]) => [key, normalOf(Reflect.get(holder, key), field)]));
}

function normalOf(value: unknown, { usual, fields, type }: Field<unknown>): unknown {
  if (value === undefined || value === null || same(value, usual)) return undefined;
  if (fields) return essenceOf(value, fields);
  return type?.normal ? type.normal(value) : value;
}

/** Every field that means something else in the second version, in the order of the table. */
export function differencesOf(before: unknown, after: unknown, fields: AnyFields): Difference[] {
  const isImplied = before === undefined || after === undefined;
  return Object.entries(fields).flatMap(([key, field]): Difference[] => {
    if (field.role === 'derived' || field.role === 'parts') return [];
    const [old, now] = [before, after].map((holder): unknown => Reflect.get(Object(holder), key) ?? field.usual);
    if (old === now) return [];
    const name = field.option ?? key;
    const own = { field, option: [name], before: old, after: now, isImplied };
    if (!field.fields) return same(normalOf(old, field), normalOf(now, field)) ? [] : [own];
    const inner = differencesOf(old, now, field.fields).map((each) => ({ ...each, option: [name, ...each.option] }));
    return (old === undefined) === (now === undefined) ? inner : [own, ...inner];
  });
}

/** Whether a difference is weaker in itself, whatever else has changed. */
export function weakens({ field: { effect }, before, after }: Difference): boolean {
  return typeof effect === 'object' && effect.weakens(before, after);
}

/** A copy in which every mention of a node has its new label. */
export function relabelled<Holder extends object>(
  holder: Holder,
  fields: AnyFields,
  labelOf: (label: string) => string,
): Holder {
  const copy = { ...holder };
  for (const [key, { type, fields: inner }] of Object.entries(fields)) {
    const value: unknown = Reflect.get(holder, key);
    if (value === undefined || value === null) continue;
    if (inner) Reflect.set(copy, key, relabelled(value, inner, labelOf));
    else if (type?.relabel) Reflect.set(copy, key, type.relabel(value, labelOf));
  }
  return copy;
}
