import { Graph } from '../../schemas/manifest/graph.js';
import type { Manifest, ManifestNode } from '../../schemas/manifest/manifest.js';
import { endingsOf } from '../../schemas/manifest/nodes.js';

/** A manifest, indexed once for all the runs that follow it. */
export interface Plan {
  readonly manifest: Manifest;
  /** Names this very manifest, wording and schemas included. */
  readonly digest: string;
  readonly graph: Graph<ManifestNode>;
  /** The `finally` steps, in order. */
  readonly finally: readonly ManifestNode[];
}

export function createPlan(manifest: Manifest, digest: string): Plan {
  return { manifest, digest, graph: new Graph(manifest.nodes), finally: manifest.nodes.filter(endingsOf) };
}
