import type { Request } from '../../../schemas/run/views.js';
import type { ViewerEngine } from '../viewer-engine.js';
import type { Shown } from '../visibility.js';

/** One request, or those of several items at the same node. */
export type Row = [Shown<Request>, ...Shown<Request>[]];

export interface WorklistQuery {
  all?: boolean;
  workflow?: string;
  after?: string;
}

export interface Worklist {
  rows: Row[];
  /** The `after` of the next page. */
  next: string | undefined;
  /** Of all pages. With `isMore`, there are more than that. */
  count: { requests: number; isMore: boolean };
}

export const ROWS = 25;
/** A scope may ask thousands of questions at once. A page takes in only so many. */
const MOST_REQUESTS = 1000;
/** On Temporal, each request that is counted costs a read. */
const MOST_COUNTED = 100;

/** The calls of a tool are not grouped: each is to be judged beside the calls before it. */
export function groupOf({ id, runId, label, kind, tool }: Request): string {
  return tool === undefined ? `${label} ${kind} ${runId}` : id;
}

export async function readWorklist(engine: ViewerEngine, query: WorklistQuery): Promise<Worklist> {
  const { rows, next } = await readRows(engine, query);
  const shown = rows.flat().length;
  if (next === undefined && query.after === undefined) return { rows, next, count: { requests: shown, isMore: false } };
  const most = Math.max(shown, MOST_COUNTED);
  const counted = await engine.count({ all: query.all, workflow: query.workflow, limit: most + 1 });
  return { rows, next, count: { requests: Math.min(counted, most), isMore: counted > most } };
}

async function readRows(engine: ViewerEngine, query: WorklistQuery): Promise<Omit<Worklist, 'count'>> {
  const groups = new Map<string, Row>();
  const upTo = (next: string | undefined): Omit<Worklist, 'count'> => ({ rows: [...groups.values()], next });
  let { after } = query;
  for (let read = 0; read < MOST_REQUESTS; ) {
    // The first batch is one page. Batches double only while items keep joining rows, so few runs past the page are read.
    const limit = Math.max(ROWS + 1, read);
    const batch = await engine.rows({ ...query, after, limit });
    for (const request of batch) {
      const group = groups.get(groupOf(request));
      if (group) group.push(request);
      else if (groups.size < ROWS) groups.set(groupOf(request), [request]);
      else return upTo(after);
      after = request.id;
    }
    if (batch.length < limit) return upTo(undefined);
    read += limit;
  }
  return upTo(after);
}
