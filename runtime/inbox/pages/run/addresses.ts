import { z } from 'zod';
import type { Links } from '../../../presentation/links.js';

const position = z.coerce.number().int().min(1).optional();

export const runQuery = z.object({
  at: position,
  node: z.string().optional(),
  item: position,
  graph: z.literal('whole').optional(),
});
export type RunQuery = z.infer<typeof runQuery>;

/** Links from the page of a run to itself. Their fragment scrolls the panel into view, which needs no script. */
export class RunAddresses {
  readonly links: Links;
  readonly runId: string;
  readonly query: RunQuery;

  constructor(links: Links, runId: string, query: RunQuery) {
    this.links = links;
    this.runId = runId;
    this.query = query;
  }

  event(at: number | undefined, fragment?: string): string {
    return this.#to({ at, graph: this.query.graph }, fragment);
  }

  node(node: string, item?: number): string {
    return this.#to({ ...this.query, node, item });
  }

  graph(graph: RunQuery['graph']): string {
    return this.#to({ ...this.query, graph });
  }

  #to(query: RunQuery, fragment = 'replay'): string {
    const given = Object.entries(query).flatMap(([name, value]): [string, string][] =>
      value === undefined ? [] : [[name, String(value)]],
    );
    return `${this.links.run(this.runId, given.length > 0 ? `?${new URLSearchParams(given)}` : '')}#${fragment}`;
  }
}
