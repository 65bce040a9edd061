import type { ListedRun, RequestAddress, RequestIndex, RequestQuery, RunQuery } from '../../../engine/store.js';
import { RemandError } from '../../../errors.js';
import { ASKED_AT, CHANGED_AT, DUE_AT, STARTED_AT } from '../attributes.js';
import { keyOfRequest, keyOfRun } from '../keys.js';
import type { Content } from '../log/content.js';
import type { Logs } from '../log/logs.js';
import { type Catalogue, IS_OPEN, latest, type Row, tagged } from './catalogue.js';
import { inOrder, type Order } from './order.js';
import { tag } from './summary.js';

const NEWEST_RUNS: Order = { attribute: STARTED_AT.name, timeOf: ({ startedAt }) => startedAt, direction: -1 };
const OLDEST_ASKING: Order = { attribute: ASKED_AT.name, timeOf: ({ firstAskedAt }) => firstAskedAt, direction: 1 };
const READ_AT_ONCE = 25;
const MOST_FOUND = 5;

/** Answers the index's questions. Rows say which runs to look at, and requests come from those runs' logs. */
export class Queries {
  readonly #catalogue: Catalogue;
  readonly #logs: Logs;

  constructor(catalogue: Catalogue, logs: Logs) {
    this.#catalogue = catalogue;
    this.#logs = logs;
  }

  async runs({ workflow, status, starter, after, limit }: RunQuery): Promise<ListedRun[]> {
    const catalogue = this.#catalogue;
    const tags = [...(workflow === undefined ? [] : [tag.workflow(workflow)]), ...(status ? [tag.status(status)] : [])];
    const conditions = tags.map((each) => tagged(each));
    const before = after === undefined ? undefined : (await this.#read(keyOfRun(after)))?.startedAt;
    const fits = (row: Row): boolean =>
      (before === undefined || `${row.startedAt} ${row.id}` < `${before} ${after}`) &&
      (workflow ?? row.workflow) === row.workflow &&
      (status ?? row.status) === row.status &&
      (starter === undefined || starter === (row.starter ?? starter));
    // No run starts after it has closed, so those that closed earlier cannot be among the newest.
    const isEnough = (rows: Row[]): boolean =>
      rows.filter((row) => fits(row) && row.startedAt > (rows.at(-1)?.closedAt ?? '~')).length >= limit;
    // A workflow of format 1 is terminated when it is taken over, and keeps the status that it had then.
    const isCurrent = status ? [`(ExecutionStatus != 'Terminated' OR ${tagged(tag.status('failed'))})`] : [];
    const others = this.#withWritten(catalogue.search([catalogue.format1, ...conditions, ...isCurrent], isEnough));
    if (starter !== undefined) conditions.push(tagged(tag.starter(starter)));
    if (before !== undefined) conditions.push(`${STARTED_AT.name} <= '${before}'`);

    const found: Row[] = [];
    for await (const rows of inOrder(catalogue, [catalogue.format2, ...conditions], NEWEST_RUNS, limit, others)) {
      found.push(...rows.filter(fits));
      if (found.length >= limit) break;
    }
    return found
      .slice(0, limit)
      .map(({ id, workflow, fingerprint, status }) => ({ id, workflow, fingerprint, status }));
  }

  async requests({ workflow, person, after, limit }: RequestQuery): Promise<RequestAddress[]> {
    const catalogue = this.#catalogue;
    const conditions = [
      IS_OPEN,
      person ? tagged(tag.anyone, ...person.keys.map(tag.person)) : tagged(tag.asking),
      ...(workflow === undefined ? [] : [tagged(tag.workflow(workflow))]),
      ...(after?.openedAt ? [`${CHANGED_AT.name} >= '${after.openedAt}'`] : []),
    ];
    const mayFit = (row: Row): boolean =>
      (row.lastAskedAt ?? '') >= (after?.openedAt ?? '') && (workflow ?? row.workflow) === row.workflow;
    const waits = ({ isOpen, audience, excluded }: RequestIndex): boolean =>
      isOpen &&
      (!person || (!excluded.includes(person.name) && (audience?.some((key) => person.keys.includes(key)) ?? true)));

    const cursorRun = after && placed(await this.#read(keyOfRun(after.runId)));
    const from = cursorRun?.find(({ id }) => id === after?.id)?.place ?? after?.openedAt ?? '';
    let found: PlacedRequest[] = [];
    const others = this.#withWritten(catalogue.search([catalogue.format1, ...conditions]));
    const batches = inOrder(catalogue, [catalogue.format2, ...conditions], OLDEST_ASKING, limit, others);
    const addresses = (): RequestAddress[] => found.map(({ id, runId }) => ({ id, runId }));
    for await (const batch of batches) {
      for (const rows = batch.filter(mayFit); rows[0]; ) {
        // Once the page is full, a run that began asking later can add nothing to it.
        if ((rows[0].firstAskedAt ?? '') > (found[limit - 1]?.openedAt ?? '~')) return addresses();
        const logs = await this.#readAll(rows.splice(0, Math.min(limit - found.length + 1, READ_AT_ONCE)));
        found.push(...logs.flatMap(placed).filter((request) => request.place > from && waits(request)));
        found = found.sort((left, right) => (left.place < right.place ? -1 : 1)).slice(0, limit);
      }
      if ((batch.at(-1)?.firstAskedAt ?? '') >= (found[limit - 1]?.openedAt ?? '~')) break;
    }
    return addresses();
  }

  async findRequests(prefix: string): Promise<RequestAddress[]> {
    const fitting = (logs: (Content | undefined)[]): RequestAddress[] =>
      logs.flatMap(placed).flatMap(({ id, runId }) => (id.startsWith(prefix) ? [{ id, runId }] : []));
    const key = keyOfRequest(prefix);
    const known = key === undefined ? undefined : this.#logs.of(key).content;
    if (known?.requests.has(prefix)) return [{ id: prefix, runId: known.runId }];
    const named = key === undefined ? [] : fitting([await this.#logs.read(key)]);
    if (named.length > 0 || !/^[0-9a-z]{4,}$/.test(prefix)) return named;
    const { anyFormat } = this.#catalogue;
    const listed = await this.#catalogue.search([anyFormat, tagged(tag.request(prefix), tag.crowded)]);
    const ids = [...listed.map(({ id }) => id), ...fitting(this.#logs.known()).map(({ runId }) => runId)];
    return fitting(await this.#readAll([...new Set(ids)].map((id) => ({ id })))).slice(0, MOST_FOUND);
  }

  /** The runs with a timer that is due, and those that wait in a queue. */
  async due(now: number): Promise<{ timed: string[]; queued: Row[] }> {
    const { format1, format2 } = this.#catalogue;
    const isDue = `(${DUE_AT.name} <= '${new Date(now).toISOString()}' OR ${tagged(tag.queued)})`;
    const either = `((${format2} AND ${isDue}) OR (${format1} AND ${tagged('timed')}))`;
    const rows = latest(await this.#withWritten(this.#catalogue.search([IS_OPEN, either])));
    const timed = rows.filter(({ due = Infinity }) => due <= now).map(({ id }) => id);
    return { timed, queued: rows.filter(({ queue }) => queue !== undefined) };
  }

  async #withWritten(listed: Promise<Row[]>): Promise<Row[]> {
    return [...(await listed), ...this.#catalogue.written()];
  }

  #readAll(rows: readonly Pick<Row, 'id'>[]): Promise<(Content | undefined)[]> {
    return Promise.all(rows.map(({ id }) => this.#read(keyOfRun(id))));
  }

  /** One damaged run does not spoil a listing. */
  #read(key: string): Promise<Content | undefined> {
    return this.#logs.read(key).catch((thrown: unknown) => {
      if (thrown instanceof RemandError && thrown.code === 'run-damaged') return this.#logs.of(key).content;
      throw thrown;
    });
  }
}

/** `place` sorts as text in the order in which requests opened. */
type PlacedRequest = RequestIndex & { runId: string; place: string };

function placed(content: Content | undefined): PlacedRequest[] {
  if (!content) return [];
  const { runId, requests } = content;
  const key = keyOfRun(runId);
  return [...requests.values()].map((request, index) => ({
    ...request,
    runId,
    place: `${request.openedAt} ${key} ${String(index).padStart(10, '0')}`,
  }));
}
