import { type Scalar, splitKey } from '../../../schemas/manifest/condition.js';
import type { ManifestNode } from '../../../schemas/manifest/manifest.js';
import type { Scenario } from '../../../schemas/solver/scenario.js';
import { elementsOf, fieldsOf, type Shape } from '../../../schemas/solver/shape.js';
import type { Assignment } from '../../../schemas/solver/variables.js';
import type { ConditionFault } from '../../analysis/condition-faults.js';
import type { PathFault } from '../../analysis/path-faults.js';
import type { Wording } from '../problem.js';
import { nearest, quote, quoteList } from '../words.js';

const MOST_VALUES = 8;

/** The witness line that gives the values of a scenario, if any matter. */
export function valuesLine({ values, undecided }: Scenario): string[] {
  if (undecided) return ['values: the conditions are too intricate to rule this out'];
  const list = (later: boolean): string => {
    const said = values.filter((each) => each.later === later).map(describeAssignment);
    return [...said.slice(0, MOST_VALUES), ...(said.length > MOST_VALUES ? ['…'] : [])].join(', ');
  };
  const phases = [list(false), list(true) && `later, ${list(true)}`].filter((phase) => phase !== '');
  return phases.length > 0 ? [`values: ${phases.join('; ')}`] : [];
}

function describeAssignment({ key, value, relation }: Assignment): string {
  switch (relation) {
    case 'contains':
    case 'lacks':
      return `${key} ${relation} ${JSON.stringify(value)}`;
    case 'declines':
      return `a no at ${quote(key)} declines the item`;
    case 'has-fact':
      return `${quote(key)} has acted in an earlier round, so nothing in it is waived`;
    case undefined:
      if (Array.isArray(value) && value.length === 0) return `${key} is empty`;
      return value === undefined ? `${key} is missing` : `${key} = ${JSON.stringify(value)}`;
  }
}

export function emptyListFix(scope: ManifestNode): string {
  return scope.kind === 'each' && typeof scope.over === 'string'
    ? `give the schema of ${quote(scope.over)} a .min(1)`
    : `give ${quote(scope.label)} an item`;
}

/** Whose condition or path it is. */
export interface Reader {
  /** Such as: `when` of "deploy". */
  owner: string;
  /** The node that reads it, or the first of several. */
  label: string;
  /** `input`, then the upstream nodes that give a value, nearest first. */
  readable(): string[];
  /** `item` or `input`, if the reader has one with this field. */
  sourceWith(field: string): string | undefined;
  waitsForReader(source: string): boolean;
  /** The reader, or its scope if the source is outside that. */
  waiterFor(source: string): string;
}

export function conditionInvalid(found: ConditionFault, reader: Reader): Wording {
  const [fault, help] = explain(found, reader);
  return { code: 'condition-invalid', message: `${reader.owner} ${fault}`, help };
}

export function explainPath(found: PathFault & { key: string }, reader: Reader): [fault: string, help: string] {
  const { key } = found;
  const { source, path } = splitKey(key);
  const choices = (sources = reader.readable()): string => `start the key with ${quoteList(sources, 'or')}`;
  const misplaced = (fields: readonly string[]): string | undefined => {
    const holder = reader.sourceWith(fields[0] ?? '');
    return holder && `did you mean ${quote([holder, ...fields].join('.'))}?`;
  };
  switch (found.fault) {
    case 'unknown': {
      if (source === 'item') return ['reads "item", but only a node inside an each() or a tool() has one', choices()];
      const sources = reader.readable();
      const meant = nearest(source, sources);
      const help = meant ? `did you mean ${quote([meant, ...path].join('.'))}?` : choices(sources);
      return [`reads ${quote(source)}, which is not in the workflow`, misplaced([source, ...path]) ?? help];
    }
    case 'not-upstream':
      return [
        `reads ${quote(source)}, which ${quote(reader.label)} does not wait for`,
        reader.waitsForReader(source)
          ? choices()
          : `add ${quote(source)} to the \`needs\` of ${quote(reader.waiterFor(source))}`,
      ];
    case 'in-scope':
      return [
        `reads ${quote(source)}, which has a value for each item of ${quote(found.scope)}`,
        `read it inside ${quote(found.scope)}, or sum up the items in a step after it and read that`,
      ];
    case 'in-tool':
      return [
        `reads ${quote(source)}, which ${source === found.tool ? 'is a tool, and has no value of its own' : `has a value for each call of ${quote(found.tool)}`}`,
        `inside the tool, a call's arguments are "item"; after it, let ${quote(found.caller)} return what you need, and read that`,
      ];
    case 'no-output':
      return [
        `reads ${quote(source)}, which has no output`,
        `return the value from a step with \`output\`, or ${choices()}`,
      ];
    case 'no-field': {
      // The `input` of a tool is read as `item`, so the two are easily taken for each other.
      const other = found.depth === 0 && (source === 'input' || source === 'item') ? misplaced(path) : undefined;
      const help = other ?? fieldHelp(source, path, found.depth, found.parent);
      return [`reads ${quote(key)}, which is not in the schema`, help];
    }
    case 'opaque':
      return [
        `reads into ${quote([source, ...path.slice(0, found.depth)].join('.'))}, whose shape is unknown: it comes from a transform or z.custom()`,
        'say what that gives with .pipe(), as in .transform(…).pipe(z.object({ … }))',
      ];
  }
}

function explain(found: ConditionFault, reader: Reader): [fault: string, help: string] {
  const { key } = found;
  switch (found.fault) {
    case 'not-node':
      return [
        `uses \`ran\` on ${quote(key)}, which is not a node`,
        'ask `ran` of a label alone, and `exists` of a value',
      ];
    case 'not-list':
      return [
        `uses \`contains\` on ${quote(key)}, which is ${kinds(found.shape)}`,
        'only a list contains values: compare the whole value, or list the ones that you accept with `in`',
      ];
    case 'wrong-element': {
      const meant = nearestChoice(found);
      const isPlain = found.shape.variants.some(({ type }) => type !== 'object' && type !== 'array');
      const help = isPlain
        ? `write ${kinds(found.shape)}`
        : 'compute a list of plain values in a step, and look in that';
      return [
        `looks in ${quote(key)} for ${JSON.stringify(found.value)}, but each of its items is ${kinds(found.shape)}`,
        meant ? `did you mean ${quote(meant)}?` : help,
      ];
    }
    case 'wrong-value': {
      const { value, shape } = found;
      const meant = nearestChoice(found);
      const inner = fieldsOf(shape).map((field) => `${key}.${field}`);
      const help = inner.length > 0 ? `compare a field: ${quoteList(inner, 'or')}` : valueHelp(shape);
      return [
        `compares ${quote(key)} with ${typeof value === 'string' ? quote(value) : value}, but it is ${kinds(shape)}`,
        meant ? `did you mean ${quote(meant)}?` : help,
      ];
    }
    case 'not-number':
      return [
        `uses \`${found.within.join('')}\` on ${quote(key)}, which is ${kinds(found.shape)}`,
        'only numbers have an order: list the values with `in`, or compute a number in a step',
      ];
    case 'impossible':
      return [
        `asks of ${quote(key)} what no value can meet`,
        'the operators of one key must all hold: for "either", write a list of conditions',
      ];
    default: {
      const [fault, help] = explainPath(found, reader);
      const isOfNode = found.fault === 'no-output' && splitKey(key).path.length === 0;
      return [fault, isOfNode ? `${help}; to ask whether it passed, write { ran: true }` : help];
    }
  }
}

function nearestChoice({ value, shape }: { value: Scalar; shape: Shape }): string | undefined {
  const words = shape.variants.flatMap(({ choices }) => choices ?? []).filter((word) => typeof word === 'string');
  return typeof value === 'string' ? nearest(value, words) : undefined;
}

function fieldHelp(source: string, path: readonly string[], depth: number, parent: Shape): string {
  const reached = quote([source, ...path.slice(0, depth)].join('.'));
  const fields = fieldsOf(parent);
  const meant = nearest(path[depth] ?? '', fields);
  if (meant) return `did you mean ${quote([source, ...path.with(depth, meant)].join('.'))}?`;
  if (fields.length > 0) return `${reached} has ${quoteList(fields, 'and')}`;
  if (parent.variants.some(({ type }) => type === 'object'))
    return `${reached} has no fields: add this one to its schema`;
  return `${reached} is ${kinds(parent)}: compute the value in a step, and read that`;
}

function valueHelp(shape: Shape): string {
  if (elementsOf(shape).variants.some(({ type }) => type !== 'object' && type !== 'array'))
    return 'ask whether the list has a value with { contains: … }';
  const isList = shape.variants.some(({ type }) => type === 'array' || type === 'object');
  return isList ? 'compute a single value in a step, and compare that' : `write ${kinds(shape)}`;
}

const KINDS = new Map([
  ['integer', 'a whole number'],
  ['boolean', 'true or false'],
  ['null', 'null'],
  ['object', 'an object'],
  ['array', 'a list'],
]);

export function kinds({ variants }: Shape): string {
  const each = variants.flatMap(
    ({ type, choices }) => choices?.map((value) => JSON.stringify(value)) ?? KINDS.get(type) ?? `a ${type}`,
  );
  const distinct = [...new Set(each)];
  return (
    [...distinct.slice(0, MOST_VALUES), ...(distinct.length > MOST_VALUES ? ['…'] : [])].join(' or ') || 'never there'
  );
}
