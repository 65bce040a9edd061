import type { EachNode, WaitNode } from '../../../schemas/manifest/manifest.js';
import { elementsOf, fieldsOf, type Shape } from '../../../schemas/solver/shape.js';
import type { Mixup } from '../../analysis/messages.js';
import type { ItemKeyFault, OptionFault } from '../../analysis/path-faults.js';
import type { Wording } from '../problem.js';
import { nearest, quote, quoteList } from '../words.js';
import { explainPath, kinds, type Reader, valuesLine } from './conditions.js';

const KEY = 'text or a number';
const WANTED = {
  over: 'a list',
  until: 'an ISO time, as text',
  key: KEY,
  exclusive: KEY,
  from: 'a name, or a list of names',
};

/** The reader of `exclusive`, which comes before every node. */
export const AT_START: Reader = {
  owner: '`exclusive`',
  label: '',
  readable: () => ['input'],
  sourceWith: () => undefined,
  waitsForReader: () => true,
  waiterFor: () => '',
};

export function pathInvalid(found: OptionFault, reader: Reader): Wording {
  const { path } = found;
  const wanted = (): string =>
    found.option === 'prefill'
      ? `${kindsInFull(found.wanted)}, as the form's ${quote(found.field)} is`
      : WANTED[found.option];
  const [fault, help] =
    found.fault === 'wrong-shape'
      ? [
          `reads ${quote(path)}, which is ${kindsInFull(found.shape)}`,
          `it must be ${wanted()}${orField(found.shape, `${path}.`)}`,
        ]
      : explainPath({ ...found, key: path }, reader);
  return { code: 'path-invalid', message: `${reader.owner} ${fault}`, help };
}

function kindsInFull(shape: Shape): string {
  const isList = shape.variants.length > 0 && shape.variants.every(({ type }) => type === 'array');
  return isList ? `a list in which each is ${kinds(elementsOf(shape))}` : kinds(shape);
}

export function prefillUnknown(label: string, field: string, form: Shape): Wording {
  const fields = fieldsOf(form);
  const meant = nearest(field, fields);
  const help = fields.length > 0 ? `choose ${quoteList(fields, 'or')}` : 'make the `form` a z.object() with that field';
  return {
    code: 'path-invalid',
    message: `\`prefill\` of ${quote(label)} fills ${quote(field)}, which is not a field of its form`,
    help: meant ? `did you mean ${quote(meant)}?` : help,
  };
}

function orField(shape: Shape, prefix: string): string {
  const fields = fieldsOf(shape).map((field) => prefix + field);
  return fields.length > 0 ? `: name a field, such as ${quoteList(fields, 'or')}` : '';
}

export function itemKeyInvalid(node: EachNode, found: ItemKeyFault): Wording {
  const [message, help] = explainItemKey(node, found);
  return { code: 'path-invalid', message, help };
}

function explainItemKey({ label, key }: EachNode, found: ItemKeyFault): [message: string, help: string] {
  const owner = `\`key\` of ${quote(label)}`;
  switch (found.fault) {
    case 'opaque':
      return [
        `${owner} reads into a part of unknown shape: it comes from a transform or z.custom()`,
        'say what that gives with .pipe(), as in .transform(…).pipe(z.object({ … }))',
      ];
    case 'wrong-shape':
      return key === undefined
        ? [
            `${quote(label)} has no \`key\`, and each of its items is ${kinds(found.shape)}`,
            `say with \`key\` what tells them apart, which must be ${KEY}${orField(found.shape, '')}`,
          ]
        : [
            `${owner} reads ${quote(key)}, which is ${kinds(found.shape)}`,
            `it must be ${KEY}${orField(found.shape, `${key}.`)}`,
          ];
    case 'no-field': {
      const path = key?.split('.') ?? [];
      const fields = fieldsOf(found.parent);
      const near = nearest(path[found.depth] ?? '', fields);
      const meant = path[0] === 'item' && found.depth === 0 ? path.slice(1) : near && path.with(found.depth, near);
      const help = fields.length > 0 ? `choose ${quoteList(fields, 'or')}` : 'remove `key`: the item is its own';
      return [
        `${owner} reads ${quote(key ?? '')}, which its items do not have`,
        meant && meant.length > 0 && fields.length > 0 ? `did you mean ${quote(meant.join('.'))}?` : help,
      ];
    }
  }
}

export function waitMixesItems({ label, key }: WaitNode, scope: string): Wording {
  const reason = key === undefined ? 'it has no `key`' : `${quote(key)} is the same in all of them`;
  return {
    code: 'wait-ambiguous',
    message: `a message for one item of ${quote(scope)} could pass ${quote(label)} in another: ${reason}`,
    help: `give it a \`key\` that starts with "item", or with a node inside ${quote(scope)}`,
  };
}

/** `giver` is the nearest step with an output that is redone whenever the wait is. */
export function waitMixesRounds(
  { label, key, scope }: WaitNode,
  { route, scenario }: Extract<Mixup, { between: 'rounds' }>,
  giver: string | undefined,
): Wording {
  const [wait, gate, target] = [label, route.gate.label, route.target.label].map(quote);
  const reason = key === undefined ? 'it has no `key`' : `${quote(key)} is not made afresh`;
  const step = `a step ${scope === undefined ? '' : `inside ${quote(scope)} `}just before it`;
  return {
    code: 'wait-ambiguous',
    message: `a late message for one round of ${wait} could pass the next: ${reason}`,
    witness: [
      `order: ${wait} waits, a no at ${gate} goes back to ${target}, and ${wait} waits again`,
      ...valuesLine(scenario),
    ],
    help: `give it a \`key\` that is new in each round, such as an id that ${giver ? quote(giver) : step} returns`,
  };
}
