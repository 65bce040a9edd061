import { keysOf } from '../../../schemas/manifest/people.js';
import type { Request, Run } from '../../../schemas/run/views.js';
import { fitsFilter } from '../../engine/calls/lookup.js';
import type { parseOptions } from '../../engine/calls/options.js';
import { damagedRun } from '../../engine/log/reading.js';
import { pinOf } from '../../engine/sessions/preparation.js';
import { findRequest, type RequestState, type RunState, viewRequest, viewRun } from '../../machine/index.js';
import { type Row, searchFresh, tagged } from './catalogue.js';
import type { Driver } from './driver.js';
import { keyOfRun } from './keys.js';
import { getRequest, getRun, loadListed, READ_AT_ONCE } from './lookup.js';
import { summaryOf, tag } from './summary.js';

export async function listRuns(driver: Driver, filter: ReturnType<typeof parseOptions.runs>): Promise<Run[]> {
  const { runs, registry } = driver;
  const { workflow, status, after, limit } = filter;
  const conditions = workflow === undefined ? [] : [tagged(tag.workflow(workflow))];
  // A timer that is due, with no worker to fire it, may be about to give a run this status.
  if (status) conditions.push(tagged(tag.status(status), tag.timed));
  const placeOf = ({ startedAt, id }: Pick<Row, 'startedAt' | 'id'>): string => `${startedAt} ${id}`;
  let before = after === undefined ? '~' : placeOf(summaryOf((await getRun(runs, after)).state));
  const mayFit = (row: Row): boolean =>
    placeOf(row) < before &&
    (workflow ?? row.workflow) === row.workflow &&
    ((status ?? row.status) === row.status || (row.due !== undefined && row.due <= Date.now()));
  // No run starts after it has closed, so those that closed earlier cannot be among the newest.
  const isEnough = (rows: Row[], { closedAt }: Row): boolean =>
    closedAt !== undefined && rows.filter((row) => mayFit(row) && row.startedAt > closedAt).length >= limit;

  const found: Run[] = [];
  for (;;) {
    const fitting = (await searchFresh(runs, conditions, isEnough)).filter(mayFit);
    const rows = fitting.sort((left, right) => compare(placeOf(right), placeOf(left))).slice(0, limit - found.length);
    for (let first = 0; first < rows.length; first += READ_AT_ONCE) {
      for (const [row, state] of await loadListed(runs, rows.slice(first, first + READ_AT_ONCE))) {
        const run = typeof state === 'string' ? damagedRun(row, state) : registry.showRun(viewRun(state));
        if ((status ?? run.status) === run.status) found.push(run);
      }
    }
    const last = rows.at(-1);
    if (!last || found.length === limit || (rows.length === fitting.length && fitting.length < limit)) return found;
    before = placeOf(last);
  }
}

export async function listRequests(
  { runs, registry }: Driver,
  filter: ReturnType<typeof parseOptions.requests>,
): Promise<Request[]> {
  const { for: by, groups, runId, workflow, after, limit } = filter;
  const cursor = after === undefined ? undefined : await getRequest(runs, after);
  const from = cursor ? placeOfRequest(cursor.run.state, findRequest(cursor.run.state, cursor.id)) : '';
  let found: { place: string; request: Request }[] = [];
  const consider = (state: RunState): void => {
    for (const open of state.open) {
      const place = placeOfRequest(state, open);
      const request = viewRequest(state, open);
      if (place > from && fitsFilter(request, filter)) {
        found.push({ place, request: registry.showRequest(request, pinOf(state)) });
      }
    }
    found = found.sort((left, right) => compare(left.place, right.place)).slice(0, limit);
  };

  if (runId !== undefined) consider((await getRun(runs, runId)).state);
  else {
    const conditions = [
      `ExecutionStatus = 'Running'`,
      by === undefined ? tagged(tag.asking) : tagged(tag.anyone, ...keysOf({ by, groups }).map(tag.person)),
      ...(workflow === undefined ? [] : [tagged(tag.workflow(workflow))]),
    ];
    const rows = (await searchFresh(runs, conditions))
      .filter(({ lastAskedAt, due }) => lastAskedAt && (`${lastAskedAt}~` > from || (due ?? Infinity) <= Date.now()))
      .sort((left, right) => compare(left.firstAskedAt ?? '', right.firstAskedAt ?? ''));
    // Once the page is full, a run that began asking later can add nothing to it.
    while (rows[0] && (rows[0].firstAskedAt ?? '') < (found[limit - 1]?.place ?? '~')) {
      for (const [, state] of await loadListed(runs, rows.splice(0, READ_AT_ONCE))) {
        if (typeof state !== 'string') consider(state);
      }
    }
  }
  return found.map(({ request }) => request);
}

/** Sorts as text in the order in which requests opened. */
function placeOfRequest({ started }: RunState, { opened }: RequestState): string {
  return `${opened.at} ${keyOfRun(started.runId)} ${String(opened.seq).padStart(10, '0')}`;
}

function compare(left: string, right: string): number {
  return Number(left > right) - Number(left < right);
}
