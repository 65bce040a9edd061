import { Graph } from '../../../schemas/manifest/graph.js';
import type { Manifest } from '../../../schemas/manifest/manifest.js';
import { RemandError } from '../../errors.js';
import { toDot } from './dot.js';
import type { DiagramOptions } from './picture.js';

/** Layout blocks the thread, and its time grows faster than the number of nodes and of rows that edges cross. */
const LAYOUT_LIMIT = 2000;

/** Whether a workflow is small enough for `toSvg`. */
export function fitsSvg(manifest: Manifest): boolean {
  const rows = new Map<string, number>();
  const row = (label: string): number => rows.get(label) ?? 0;
  let size = 0;
  const graph = new Graph(manifest.nodes);
  for (const { label } of graph.sorted) {
    const needs = graph.parents(label);
    rows.set(label, 1 + needs.reduce((deepest, need) => Math.max(deepest, row(need)), 0));
    size += needs.reduce((crossed, need) => crossed + row(label) - row(need), 1);
  }
  for (const { gate, target } of manifest.routes) size += row(gate) - row(target);
  return size <= LAYOUT_LIMIT;
}

/**
 * A workflow as one `<svg>` element, fit for a file or a page. CSS overrides its colours: the drawing is `g.remand`,
 * edges are `.needs`, `.call` or `.kickback`, and a `.node` has its kind, `.status-…`, `.conditional`, `.irreversible` and
 * `.final`. A `.cluster` is the border of a `.scope` or of the `.finally` steps.
 */
export async function toSvg(manifest: Manifest, options: DiagramOptions = {}): Promise<string> {
  if (!fitsSvg(manifest)) {
    throw new RemandError(
      'option-invalid',
      `"${manifest.name}" is too large to lay out as SVG: draw it as DOT and give that to Graphviz`,
    );
  }
  const { instance } = await import('@viz-js/viz');
  // A new instance each time, so that a server keeps none of Graphviz's memory or its state after an error.
  const file = (await instance()).renderString(toDot(manifest, options), { format: 'svg' });
  return file.slice(file.indexOf('<svg'));
}
