import type { Manifest } from '../../../schemas/manifest/manifest.js';
import {
  type Box,
  COLOURS,
  type DiagramOptions,
  FRAME_COLOURS,
  INK_COLOUR,
  KICKBACK_COLOUR,
  pictureOf,
} from './picture.js';

const SHAPES: Record<Box['kind'], [string, string]> = {
  step: ['(', ')'],
  check: ['{{', '}}'],
  approval: ['([', '])'],
  wait: ['[/', '/]'],
  each: ['[[', ']]'],
  tool: ['[[', ']]'],
};

/** A workflow as a Mermaid flowchart. */
export function toMermaid(manifest: Manifest, options: DiagramOptions = {}): string {
  const { title, boxes, frames, needs, kickbacks } = pictureOf(manifest, options);
  // A label such as `end` is a keyword to Mermaid, so nodes are known by number.
  const ids = new Map(boxes.map(({ label }, index) => [label, `n${index}`]));
  const styleOf = (box: Box): keyof typeof COLOURS => box.status ?? box.kind;
  const styleAll = (chosen: Box[], style: string): string[] =>
    chosen.map(({ label }) => `style ${ids.get(label)} ${style}`);
  const statements = [
    ...boxes.map((box) => {
      const [open, close] = SHAPES[box.kind];
      const text = [`<b>${escapeText(box.label)}</b>`, ...box.lines.map(escapeText)].join('<br/>');
      return `${ids.get(box.label)}${open}"${text}"${close}:::${styleOf(box)}`;
    }),
    ...frames.flatMap(({ kind, labels }, index) => [
      `subgraph f${index} [" "]`,
      ...labels.map((label) => `  ${ids.get(label)}`),
      'end',
      `style f${index} fill:none,stroke:${FRAME_COLOURS[kind]}`,
    ]),
    ...needs.map(
      ({ from, to, isEnding, isCall }) =>
        `${ids.get(from)} ${isCall ? '<-->' : isEnding ? '-.->' : '-->'} ${ids.get(to)}`,
    ),
    ...kickbacks.map(({ gate, target, text }) => `${ids.get(gate)} -. "${escapeText(text)}" .-> ${ids.get(target)}`),
    ...kickbacks.map((_, index) => `linkStyle ${needs.length + index} stroke:${KICKBACK_COLOUR}`),
    ...[...new Set(boxes.map(styleOf))].map(
      (name) => `classDef ${name} fill:${COLOURS[name].fill},stroke:${COLOURS[name].stroke},color:${INK_COLOUR}`,
    ),
    ...styleAll(
      boxes.filter((box) => box.conditional),
      'stroke-dasharray:5 3',
    ),
    ...styleAll(
      boxes.filter((box) => box.irreversible),
      'stroke-width:3px',
    ),
  ];
  const header = [
    '---',
    `title: ${JSON.stringify(title)}`,
    'config: { flowchart: { wrappingWidth: 320 } }',
    '---',
    'flowchart TD',
  ];
  return `${[...header, ...statements.map((statement) => `  ${statement}`)].join('\n')}\n`;
}

/**
 * Mermaid finds HTML, Markdown, maths, icons, directives and `direction TB` even inside quotes,
 * so only ASCII that is known to be inert is left as it is.
 */
function escapeText(text: string): string {
  return text.replace(
    /[^A-Za-z0-9 .,?!='()\u00a0-\u{10ffff}-]|(?<=direction) |[ﬂ¶]/gu,
    (character) => `#${character.codePointAt(0)};`,
  );
}
