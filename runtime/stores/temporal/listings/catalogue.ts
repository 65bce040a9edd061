import { CHANGED_AT, TAGS } from '../attributes.js';
import { FORMAT_1_TYPE } from '../log/format-1.js';
import { queues, WORKFLOW_TYPE } from '../protocol.js';
import type { Server } from '../server.js';
import { requireAttributes } from './registration.js';
import type { Summary } from './summary.js';

export interface Row extends Summary {
  /** When its workflow closed. */
  readonly closedAt?: string;
}

/** How far Temporal's listings are assumed to trail its histories, at the most. */
export const LAG_MS = 60_000;
export const IS_OPEN = "ExecutionStatus = 'Running'";
const PAGE = 500;

/** A condition that holds for runs with any of these tags. */
export function tagged(...tags: string[]): string {
  return `${TAGS.name} IN (${tags.map((each) => `'${each}'`).join(', ')})`;
}

/** Temporal's listing of this task queue's runs, and this store's own latest writes, which that may not show yet. */
export class Catalogue {
  /** Conditions, one of which every search needs. A segment that has handed over has no attributes. */
  readonly format2: string;
  readonly format1: string;
  readonly anyFormat: string;
  readonly #server: Server;
  readonly #written = new Map<string, { summary: Summary; at: number }>();

  constructor(server: Server) {
    const { taskQueue } = server;
    this.#server = server;
    this.format2 = `(WorkflowType = '${WORKFLOW_TYPE}' AND TaskQueue = '${queues.workflows(taskQueue)}' AND ${CHANGED_AT.name} IS NOT NULL)`;
    this.format1 = `(WorkflowType = '${FORMAT_1_TYPE}' AND TaskQueue = '${taskQueue}' AND ExecutionStatus != 'ContinuedAsNew')`;
    this.anyFormat = `(${this.format2} OR ${this.format1})`;
  }

  wrote(summary: Summary): void {
    const now = Date.now();
    this.#written.delete(summary.id);
    this.#written.set(summary.id, { summary, at: now });
    for (const [id, { at }] of this.#written) {
      if (at >= now - LAG_MS) break;
      this.#written.delete(id);
    }
  }

  written(): Summary[] {
    return [...this.#written.values()].filter(({ at }) => at >= Date.now() - LAG_MS).map(({ summary }) => summary);
  }

  /** Temporal gives the open workflows first, then the closed ones, the last to close first: `isEnough` can use that. */
  async search(conditions: readonly string[], isEnough: (rows: Row[]) => boolean = () => false): Promise<Row[]> {
    const rows: Row[] = [];
    let token: Uint8Array | undefined;
    do {
      const page = await this.page(conditions, PAGE, token);
      rows.push(...page.rows);
      token = page.next;
    } while (token && !isEnough(rows));
    return rows;
  }

  async page(
    conditions: readonly string[],
    pageSize: number,
    nextPageToken?: Uint8Array,
  ): Promise<{ rows: Row[]; next?: Uint8Array }> {
    const { service, namespace, sealer } = this.#server;
    await requireAttributes(this.#server);
    const request = { namespace, query: conditions.join(' AND '), pageSize, nextPageToken };
    const page = await this.#server.call(() => service.listWorkflowExecutions(request));
    const listed = page.executions.filter(({ memo }) => memo?.fields?.remand);
    const summaries = await sealer.open<Summary>(listed.flatMap(({ memo }) => memo?.fields?.remand ?? []));
    const rows = summaries.map((summary, index): Row => {
      const closed = listed[index]?.closeTime;
      return closed ? { ...summary, closedAt: new Date((Number(closed.seconds) + 1) * 1000).toISOString() } : summary;
    });
    return { rows, next: page.nextPageToken.length > 0 ? page.nextPageToken : undefined };
  }

  async count(conditions: readonly string[]): Promise<number> {
    const { service, namespace } = this.#server;
    const query = conditions.join(' AND ');
    return Number((await this.#server.call(() => service.countWorkflowExecutions({ namespace, query }))).count);
  }
}

/** One row for each run. Of two that are as far along, the later in the list stands. */
export function latest(rows: readonly Row[]): Row[] {
  const byRun = new Map<string, Row>();
  for (const row of rows) {
    const known = byRun.get(row.id) ?? row;
    // An id may have been used again after retention.
    if (row.startedAt === known.startedAt ? row.seq >= known.seq : row.startedAt > known.startedAt)
      byRun.set(row.id, row);
  }
  return [...byRun.values()];
}
