import { html, raw } from 'hono/html';
import { fitsSvg, toSvg } from '../../../presentation/diagram/index.js';
import type { Replay } from '../../replay/replay.js';
import type { Html } from '../text.js';
import type { RunAddresses } from './addresses.js';
import { LOOKS, tally } from './standing.js';

// A page cannot scroll a box to a node without a script. So a graph that is too large to read on a phone is cropped
// here, around the node in focus, and the whole of it is a link away.

/** In points. */
const LARGEST_WHOLE = { width: 400, height: 460 };
const WINDOW = { width: 340, height: 260 };

export async function graphView(addresses: RunAddresses, { manifest, nodes, focus }: Replay): Promise<Html> {
  if (!fitsSvg(manifest))
    return html`<p class="faint">This workflow is too large to draw here. Try <code>remand graph</code>.</p>`;
  const drawn = nodes.map(({ label, standing, items }) => ({
    label,
    status: LOOKS[standing][1],
    words: items ? tally(items) : standing,
    isChosen: label === focus?.node.label,
  }));
  const svg = await toSvg(manifest, { nodes: drawn });
  const summary = drawn.map(({ label, words }) => `${label}: ${words}`).join(', ');
  const figure = (name: string, drawing: string): Html =>
    html`<div class="graph ${name}" role="img" aria-label="${summary}" ${name === 'whole' && raw('tabindex="0"')}>${raw(drawing)}</div>`;
  const [, , width = 0, height = 0] = numbersIn(/viewBox="([^"]+)"/, svg);
  if (width <= LARGEST_WHOLE.width && height <= LARGEST_WHOLE.height) return figure('small', svg);
  if (addresses.query.graph === 'whole')
    return html`<a class="hint" href="${addresses.graph(undefined)}">Only around this node</a>${figure('whole', svg)}`;
  return html`${figure('cropped', cropped(svg, width, height))}<a class="hint" href="${addresses.graph('whole')}">The whole graph</a>`;
}

function cropped(svg: string, width: number, height: number): string {
  const [shiftX = 0, shiftY = 0] = numbersIn(/translate\(([^)]+)\)/, svg);
  const outline = numbersIn(/class="node [^"]*\bchosen\b[^"]*">.*? (?:points|d)="([^"]+)"/s, svg);
  const span = (axis: 0 | 1, shift: number, whole: number, least: number): [start: number, length: number] => {
    const edges = outline.filter((_, index) => index % 2 === axis).map((coordinate) => coordinate + shift);
    // Before anything has happened there is no focus, and the top of the graph is shown.
    const [low, high] = edges.length > 0 ? [Math.min(...edges), Math.max(...edges)] : axis === 0 ? [0, whole] : [0, 0];
    const length = edges.length > 0 ? Math.max(least, high - low) : least;
    const centred = (low + high - length) / 2;
    return [whole < length ? (whole - length) / 2 : Math.max(0, Math.min(centred, whole - length)), length];
  };
  const [[left, across], [top, down]] = [span(0, shiftX, width, WINDOW.width), span(1, shiftY, height, WINDOW.height)];
  return svg.replace(/viewBox="[^"]+"/, `viewBox="${[left, top, across, down].map(Math.round).join(' ')}"`);
}

function numbersIn(pattern: RegExp, svg: string): number[] {
  return (pattern.exec(svg)?.[1]?.match(/-?[\d.]+/g) ?? []).map(Number);
}
