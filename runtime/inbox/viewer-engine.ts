import type { Duration } from '../../schemas/declaration/duration.js';
import type { EventOf, Via } from '../../schemas/run/events.js';
import { isOpen, type Request, type Run } from '../../schemas/run/views.js';
import type { Claim, Engine, LoggedEvent, Page, RequestFilter, RunFilter } from '../engine/api.js';
import { RemandError } from '../errors.js';
import type { AnswerBody } from './api/contract.js';
import { DAMAGED } from './http-error.js';
import { personOf, type Viewer } from './identity.js';
import { type Replay, replay } from './replay.js';
import {
  mayReadRequest,
  mayReadRun,
  outlineEvent,
  outlineIncompatible,
  outlineRequest,
  outlineRun,
  type Shown,
} from './visibility.js';

export interface Sequel {
  run: Shown<Run>;
  /** Why the request was superseded, for those who may read it. */
  reason?: string;
  /** The id of the latest request that has taken the place of a superseded one. */
  successor?: string;
}

/** The engine as one person may use it. Pages and the API reach it in no other way, so they cannot disagree. */
export class ViewerEngine {
  readonly viewer: Viewer;
  readonly #engine: Engine;
  readonly #via: Via;
  readonly #onAnswered: (run: Run) => void;

  constructor(engine: Engine, viewer: Viewer, via: Via, onAnswered: (run: Run) => void) {
    this.viewer = viewer;
    this.#engine = engine;
    this.#via = via;
    this.#onAnswered = onAnswered;
  }

  /** What waits for this person, or with `all` every open request. */
  async requests({
    all,
    ...filter
  }: Omit<RequestFilter, 'for' | 'groups'> & { all?: boolean }): Promise<Shown<Request>[]> {
    const { name, groups } = this.viewer;
    return this.#showRequests(await this.#engine.requests(all ? filter : { ...filter, for: name, groups }));
  }

  async request(id: string): Promise<Shown<Request>> {
    return this.#showRequest(await this.#engine.request(id));
  }

  async runs(filter: RunFilter): Promise<Shown<Run>[]> {
    return Promise.all((await this.#engine.runs(filter)).map((run) => this.#showRun(run)));
  }

  async run(id: string): Promise<Shown<Run>> {
    return this.#showRun(await this.#engine.get(id));
  }

  async events(runId: string, page: Pick<Page, 'limit'> & { after?: number }): Promise<Shown<LoggedEvent>[]> {
    return this.#showEvents(await this.#engine.get(runId), await this.#engine.events(runId, page));
  }

  /** What has come of a request that is closed. */
  async sequel(request: Shown<Request>): Promise<Sequel | undefined> {
    if (isOpen(request)) return undefined;
    const { id, runId, state, withheld } = request;
    const run = await this.run(runId);
    if (state !== 'superseded') return { run };
    const events = await this.#engine.events(runId);
    const closed = events.find((event) => event.type === 'request-closed' && event.requestId === id);
    const reason = !withheld && closed?.type === 'request-closed' ? closed.reason : undefined;
    const latest = askings(events, request).at(-1)?.requestId;
    return { run, reason, successor: latest === id ? undefined : latest };
  }

  /** The run as it stood at an event, with the events around that one. */
  async replay(run: Run, at: number | undefined): Promise<Replay> {
    const found = await replay(this.#engine, run.id, at);
    return { ...found, events: await this.#showEvents(run, found.events) };
  }

  async answer(id: string, body: AnswerBody): Promise<Shown<Run>> {
    await this.admit(id);
    const answering = this.#engine.answer(id, { ...body, ...personOf(this.viewer) }, { via: this.#via });
    const run = await this.#redacting(answering).catch(async (thrown: unknown) => {
      // An answer that is turned down may still supersede a request, and so leave the run with work.
      const closed = thrown instanceof RemandError && thrown.code === 'request-closed' && thrown.details.request;
      if (closed) await this.#engine.get(closed.runId).then(this.#onAnswered, () => {});
      throw thrown;
    });
    this.#onAnswered(run);
    return this.#showRun(run);
  }

  /** A claim keeps others from answering, so it takes an approver or an admin. */
  async claim(id: string, duration: Duration | undefined): Promise<Claim> {
    if (!this.viewer.admin) await this.admit(id);
    return this.#redacting(this.#engine.claim(id, { by: this.viewer.name, for: duration }));
  }

  release(id: string, claim: string): Promise<void> {
    return this.#redacting(this.#engine.release(id, { claim }));
  }

  /** An answer is checked for this too, but for a closed request only after parsing the form, whose errors would reveal it. */
  async admit(id: string): Promise<void> {
    await this.#engine.admit(id, personOf(this.viewer), { via: this.#via });
  }

  /** An error that carries the request, as after a lost race, may show only as much of it as this person may read. */
  async #redacting<Result>(call: Promise<Result>): Promise<Result> {
    try {
      return await call;
    } catch (thrown) {
      if (!(thrown instanceof RemandError) || !thrown.details.request) throw thrown;
      const request = await this.#showRequest(thrown.details.request);
      throw new RemandError(thrown.code, thrown.message, { ...thrown.details, request });
    }
  }

  async #showRun(run: Run): Promise<Shown<Run>> {
    if (this.viewer.admin) return run;
    const shown = mayReadRun(this.viewer, run) ? run : outlineRun(run, await this.#showRequests(run.requests));
    return run.damaged === undefined ? shown : { ...shown, damaged: DAMAGED };
  }

  #showRequests(requests: readonly Request[]): Promise<Shown<Request>[]> {
    return Promise.all(requests.map((request) => this.#showRequest(request)));
  }

  async #showRequest(whole: Request): Promise<Shown<Request>> {
    if (mayReadRun(this.viewer, whole)) return whole;
    if (!mayReadRequest(this.viewer, whole)) return outlineRequest(whole);
    const request = { ...whole, incompatible: outlineIncompatible(whole) };
    if (request.previousSubject === undefined) return request;
    // The previous subject is another request's, which an escalation or a migration may have put to other people.
    const asked = askings(await this.#engine.events(request.runId), request);
    const previous = asked[asked.findIndex(({ requestId }) => requestId === request.id) - 1];
    if (previous && (await this.#mayRead(previous.requestId))) return request;
    return { ...request, previousSubject: undefined, unchanged: false };
  }

  /** An approver reads how their own requests were opened, answered and closed, and the outline of the rest. */
  async #showEvents(run: Run, events: readonly LoggedEvent[]): Promise<Shown<LoggedEvent>[]> {
    if (mayReadRun(this.viewer, run)) return [...events];
    const readable = new Map<string, boolean>();
    const shown: Shown<LoggedEvent>[] = [];
    for (const event of events) {
      const isOfRequest =
        event.type === 'request-opened' || event.type === 'request-answered' || event.type === 'request-closed';
      const id = isOfRequest ? event.requestId : undefined;
      if (id !== undefined && !readable.has(id)) readable.set(id, await this.#mayRead(id));
      shown.push(id !== undefined && readable.get(id) ? event : outlineEvent(event));
    }
    return shown;
  }

  async #mayRead(requestId: string): Promise<boolean> {
    return mayReadRequest(this.viewer, await this.#engine.request(requestId));
  }
}

/** Each time that the question of a request was put, oldest first. */
function askings(events: readonly LoggedEvent[], { label, kind }: Request): EventOf<'request-opened'>[] {
  return events.flatMap((event) =>
    event.type === 'request-opened' && event.label === label && event.kind === kind ? [event] : [],
  );
}
