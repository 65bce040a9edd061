import { decode } from './history.js';
import { WORKFLOW_TYPE } from './protocol.js';
import type { Runs } from './runs.js';
import { type Summary, summaryOf, TAGS } from './summary.js';

export interface Row extends Summary {
  /** When its workflow closed. */
  readonly closedAt?: string;
}

/** How far Temporal's listings are assumed to trail its histories, at the most. */
export const LAG_MS = 60_000;
const PAGE = 1000;

/** A condition that holds for runs with any of these tags. */
export function tagged(...tags: string[]): string {
  return `${TAGS.name} IN (${tags.map((each) => `'${each}'`).join(', ')})`;
}

/**
 * The runs that fit all the conditions, as far as Temporal's listing knows.
 * Temporal gives the open workflows first, then the closed ones, the last to close first: `isEnough` can use that.
 */
export async function search(
  runs: Runs,
  conditions: readonly string[],
  isEnough: (found: Row[], last: Row) => boolean = () => false,
): Promise<Row[]> {
  const { server } = runs;
  await server.requireAttributes();
  const query = [
    `WorkflowType = '${WORKFLOW_TYPE}'`,
    `TaskQueue = '${server.taskQueue}'`,
    `ExecutionStatus != 'ContinuedAsNew'`,
    ...conditions,
  ].join(' AND ');
  const rows = new Map<string, Row>();
  const add = (row: Row): void => {
    if (row.seq >= (rows.get(row.id)?.seq ?? 0)) rows.set(row.id, row);
  };
  let nextPageToken: Uint8Array | undefined;
  do {
    const request = { namespace: server.endpoint.namespace, query, pageSize: PAGE, nextPageToken };
    const page = await server.call(() => server.connection.workflowService.listWorkflowExecutions(request));
    const listed = page.executions.flatMap(({ memo, closeTime }): Row[] => {
      const summary = decode<Summary>(memo?.fields?.remand);
      const closedAt = closeTime ? new Date((Number(closeTime.seconds) + 1) * 1000).toISOString() : undefined;
      return summary ? [{ ...summary, closedAt }] : [];
    });
    for (const row of listed) add(row);
    const last = listed.at(-1);
    nextPageToken = last && isEnough([...rows.values()], last) ? undefined : page.nextPageToken;
  } while (nextPageToken?.length);
  return [...rows.values()];
}

/** As `search`, with the runs that this engine has just changed, whether they fit or not. */
export async function searchFresh(...parameters: Parameters<typeof search>): Promise<Row[]> {
  const listed = await search(...parameters);
  const written = parameters[0].writtenSince(Date.now() - LAG_MS).map(summaryOf);
  const rows = new Map<string, Row>();
  for (const row of [...listed, ...written]) if (row.seq >= (rows.get(row.id)?.seq ?? 0)) rows.set(row.id, row);
  return [...rows.values()];
}
