import stringWidth from 'string-width';
import type { Manifest } from '../../../schemas/manifest/manifest.js';
import type { Frame } from './frames.js';
import {
  type Box,
  COLOURS,
  type DiagramOptions,
  FRAME_COLOURS,
  INK_COLOUR,
  KICKBACK_COLOUR,
  pictureOf,
} from './picture.js';

const FONT = 'fontname="Helvetica"';
const CORNERS: Record<Box['kind'], string[]> = {
  step: [],
  check: ['rounded'],
  approval: ['rounded'],
  wait: ['rounded'],
  each: [],
  tool: [],
};

/** A workflow in Graphviz's DOT language. Its `class` attributes become CSS classes in an SVG. */
export function toDot(manifest: Manifest, options: DiagramOptions = {}): string {
  const { title, boxes, frames, needs, kickbacks } = pictureOf(manifest, options);
  const kickbackStyle = `dir=back, style=dashed, color="${KICKBACK_COLOUR}", fontcolor="${KICKBACK_COLOUR}"`;
  const callStyle = `class="call", dir=both, color="${FRAME_COLOURS.scope}"`;
  // Inside a border, Graphviz draws two edges between the same nodes on top of each other.
  const framed = new Set(frames.flatMap(({ labels }) => labels));
  const straight = new Set(
    needs.filter(({ from, to }) => framed.has(from) && framed.has(to)).map(({ from, to }) => `${from} ${to}`),
  );
  const portsOf = (gate: string, target: string): string =>
    straight.has(`${target} ${gate}`) ? ', tailport=w, headport=w' : '';
  const statements = [
    `graph [class="remand", label=<${escapeText(title)}>, labelloc=t, ${FONT}, fontsize=14, fontcolor="${INK_COLOUR}", pad=0.2, nodesep=0.4, ranksep=0.3]`,
    `node [shape=box, ${FONT}, fontsize=13, fontcolor="${INK_COLOUR}", width=1.7, margin="0.2,0.1"]`,
    `edge [${FONT}, fontsize=11, color="${COLOURS.step.stroke}", arrowsize=0.7]`,
    ...boxes.map(nodeStatement),
    ...frames.map(frameStatement),
    ...needs.map(
      ({ from, to, isEnding, isCall }) =>
        `${id(from)} -> ${id(to)} [${isCall ? callStyle : 'class="needs", weight=8'}${isEnding ? ', style=dotted' : ''}]`,
    ),
    // Written from the target with the arrow reversed, so that a kickback never changes which node is drawn first.
    ...kickbacks.map(
      ({ gate, target, text }) =>
        `${id(target)} -> ${id(gate)} [class="kickback", label=< ${escapeText(text)} >, ${kickbackStyle}${portsOf(gate, target)}]`,
    ),
  ];
  return `digraph workflow {\n${statements.map((statement) => `  ${statement};\n`).join('')}}\n`;
}

function frameStatement({ kind, labels }: Frame, index: number): string {
  const colour = FRAME_COLOURS[kind];
  const look = `class="${kind}", label="", style=rounded, margin=12, color="${colour}"`;
  return `subgraph cluster_${index} { graph [${look}]; ${labels.map(id).join('; ')} }`;
}

function nodeStatement(box: Box): string {
  const { fill, stroke } = COLOURS[box.status ?? box.kind];
  const marks = (['conditional', 'irreversible', 'final', 'chosen'] as const).filter((mark) => box[mark]);
  const classes = [box.kind, ...marks, ...(box.status ? [`status-${box.status}`] : [])];
  const style = ['filled', ...CORNERS[box.kind], ...(box.conditional ? ['dashed'] : [])];
  const rows = [
    `<b>${escapeText(box.label)}</b>`,
    ...box.lines.map((line) => `<font point-size="10">${escapeText(fitted(line))}</font>`),
  ].map((row) => `<tr><td>${row}</td></tr>`);
  const attributes = [
    `class="${classes.join(' ')}"`,
    `label=<<table border="0" cellspacing="0" cellpadding="1">${rows.join('')}</table>>`,
    `style="${style.join(',')}"`,
    `fillcolor="${fill}"`,
    `color="${stroke}"`,
    `penwidth=${box.irreversible ? 3 : 1.2}`,
  ];
  return `${id(box.label)} [${attributes.join(', ')}]`;
}

/**
 * Without fonts, Graphviz measures text by its bytes, which leaves a CJK character a sixth too little room. A space that
 * does not break makes up for three of them. It also knows no direction, so a right-to-left line is set apart.
 */
function fitted(line: string): string {
  const wide = Math.max(0, stringWidth(line) - [...line].length);
  const isolated = /[\p{Script=Arabic}\p{Script=Hebrew}]/u.test(line) ? `\u2068${line}\u2069` : line;
  return isolated + '\u00a0'.repeat(Math.ceil(wide / 3));
}

/** Quoted, since `graph` and `node` are keywords and a hyphen is an operator. */
function id(label: string): string {
  return JSON.stringify(label);
}

/** Even in an HTML label, Graphviz replaces `\N` and its kin with names. */
function escapeText(text: string): string {
  return text.replaceAll('\\', '\\\\').replace(/[&<>"'\]]/g, (character) => `&#${character.codePointAt(0)};`);
}
