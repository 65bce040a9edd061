import type { Duration } from '../../schemas/declaration/duration.js';
import type { Background } from '../../schemas/run/background.js';
import type { Via } from '../../schemas/run/events.js';
import { isOpen, type Request, type Run } from '../../schemas/run/views.js';
import type { Chunk, Claim, Engine, LoggedEvent, Page, RequestFilter, RunFilter } from '../engine/api.js';
import { RemandError } from '../errors.js';
import { mayRecall, whyNotApprover } from '../machine/index.js';
import type { AnswerBody } from './api/contract.js';
import { DAMAGED, HttpError } from './http-error.js';
import { personOf, type Viewer } from './identity.js';
import { Operations } from './operations.js';
import { outlineReplay, type Replay, replay, type Viewpoint } from './replay/replay.js';
import {
  mayReadRequest,
  mayReadRun,
  outlineEvent,
  outlineIncompatible,
  outlineRequest,
  outlineRun,
  type Shown,
} from './visibility.js';

/** What has come of a request that is closed. */
export interface Sequel {
  /** Without its requests. */
  run: Shown<Run>;
  /** Its no declined the run, or its item. */
  declined?: boolean;
  /** Why it was superseded, for those who may read it, or cancelled while its run went on. */
  reason?: string;
  successor?: Background['successor'];
}

export interface Watching {
  updates: AsyncIterable<LoggedEvent | Chunk>;
  /** Whether the caller, as they are known later, may go on reading. */
  allows: (viewer: Viewer) => boolean;
}

type ViewerFilter = Omit<RequestFilter, 'for' | 'groups'> & { all?: boolean };

/** The engine as one person may use it. Pages and the API reach it in no other way, so they cannot disagree. */
export class ViewerEngine {
  readonly viewer: Viewer;
  readonly operations: Operations;
  readonly #engine: Engine;
  readonly #via: Via;
  readonly #onChanged: (run: Run) => void;

  constructor(engine: Engine, viewer: Viewer, via: Via, onChanged: (run: Run) => void) {
    this.viewer = viewer;
    this.#engine = engine;
    this.#via = via;
    this.#onChanged = onChanged;
    const show = (run: Run): Promise<Shown<Run>> => this.#showRun(run);
    this.operations = new Operations({ engine, viewer, via, onChanged, show, request: (id) => this.request(id) });
  }

  /** What waits for this person, or with `all` every open request. */
  async requests(filter: ViewerFilter): Promise<Shown<Request>[]> {
    return this.#showRequests(await this.#engine.requests(this.#ownFilter(filter)));
  }

  /** As `requests`, without earlier notes and subjects, so that a list costs the same however many rounds it has had. */
  rows(filter: ViewerFilter): Promise<Shown<Request>[]> {
    return this.requests({ ...filter, brief: true });
  }

  count(filter: Omit<ViewerFilter, 'runId' | 'after'>): Promise<number> {
    return this.#engine.countRequests(this.#ownFilter(filter));
  }

  #ownFilter({ all, ...filter }: ViewerFilter): RequestFilter {
    const { name, groups } = this.viewer;
    return all ? filter : { ...filter, for: name, groups };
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

  /** Without its requests, of which a scope may have thousands. */
  async summary(id: string): Promise<Shown<Run>> {
    return this.#showRun({ ...(await this.#engine.get(id)), requests: [] });
  }

  workflowNames(): string[] {
    return this.#engine.workflows().map(({ manifest }) => manifest.name);
  }

  async events(runId: string, page: Pick<Page, 'limit'> & { after?: number }): Promise<Shown<LoggedEvent>[]> {
    // The first event names the starter. Viewing the whole run for each page of a large log would cost far more.
    const [first] = this.viewer.admin ? [] : await this.#engine.events(runId, { limit: 1 });
    const startedBy = first?.type === 'run-started' ? first.by : undefined;
    const events = await this.#engine.events(runId, page);
    return mayReadRun(this.viewer, { startedBy }) ? events : Promise.all(events.map(this.#eventReader()));
  }

  /** Chunks have no outline, so this is for those who may read the run. It gives nothing if no more will come. */
  async watch(runId: string, after: number, signal: AbortSignal): Promise<Watching | undefined> {
    const run = await this.#engine.get(runId);
    const allows = (viewer: Viewer): boolean => mayReadRun(viewer, run);
    if (!allows(this.viewer))
      throw new HttpError(403, 'not-allowed', 'only an admin or whoever started it may watch this run');
    if (run.ended && (await this.#engine.events(runId, { after, limit: 1 })).length === 0) return undefined;
    return { updates: this.#engine.watch(runId, { after, signal }), allows };
  }

  /** Anyone may read it, apart from why a request was superseded, which may name an item. */
  async background({ id, state, withheld }: Shown<Request>): Promise<Background> {
    const background = await this.#engine.background(id);
    return withheld && state !== 'cancelled' ? { ...background, reason: undefined } : background;
  }

  /** Why this person may not answer. An outline cannot tell, since it lacks the names that were read from a path. */
  async bar(request: Shown<Request>): Promise<string | undefined> {
    const whole = request.withheld && request.within ? await this.#engine.request(request.id) : request;
    return whyNotApprover(whole, personOf(this.viewer));
  }

  /** Nothing while the request is open. */
  async sequel(request: Shown<Request>, { reason, successor }: Background): Promise<Sequel | undefined> {
    if (isOpen(request)) return undefined;
    const whole = await this.#engine.get(request.runId);
    const isDecided = request.state === 'answered' || request.state === 'expired';
    // An outline lacks the item.
    const declined =
      isDecided && declinedBy(request.withheld ? await this.#engine.request(request.id) : request, whole);
    const run = await this.#showRun({ ...whole, requests: [] });
    return { run, declined, reason, successor };
  }

  /** The run as it stood at an event, with the events around that one. */
  async replay(run: Run, viewpoint: Viewpoint): Promise<Replay> {
    const whole = await replay(this.#engine, run.id, viewpoint);
    if (mayReadRun(this.viewer, run)) return whole;
    const show = this.#eventReader();
    return outlineReplay(whole, async (event, isSummary) => (isSummary ? outlineEvent(event) : show(event)));
  }

  async answer(id: string, body: AnswerBody): Promise<Shown<Run>> {
    return this.#showRun(await this.#answer(id, body));
  }

  /** As `answer`, for one of many: a view of the run would cost as much as all its items. */
  async answerOnly(id: string, body: AnswerBody): Promise<void> {
    await this.#answer(id, body);
  }

  async #answer(id: string, body: AnswerBody): Promise<Run> {
    await this.admit(id, 'approved' in body && !body.approved);
    const answering = this.#engine.answer(id, { ...body, ...personOf(this.viewer) }, { via: this.#via });
    const run = await this.#redacting(answering).catch(async (thrown: unknown) => {
      // An answer that is turned down may still supersede a request, and so leave the run with work.
      const closed = thrown instanceof RemandError && thrown.code === 'request-closed' && thrown.details.request;
      if (closed) await this.#engine.get(closed.runId).then(this.#onChanged, () => {});
      throw thrown;
    });
    this.#onChanged(run);
    return run;
  }

  /** A claim keeps others from answering, so it takes an approver or an admin. */
  async claim(id: string, duration: Duration | undefined): Promise<Claim> {
    if (!this.viewer.admin) await this.admit(id);
    return this.#redacting(this.#engine.claim(id, { by: this.viewer.name, for: duration }));
  }

  release(id: string, claim: string): Promise<void> {
    return this.#redacting(this.#engine.release(id, { claim }));
  }

  /**
   * Refuses someone who may not answer. The engine checks an answer for that too, but on a closed request it parses the
   * form first, and those errors would tell a stranger what the form asks for.
   */
  async admit(id: string, isNo = false): Promise<void> {
    if (isNo && mayRecall(await this.#engine.request(id), personOf(this.viewer))) return;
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
    if (request.previousId !== undefined && (await this.#mayRead(request.previousId))) return request;
    return { ...request, previousSubject: undefined, unchanged: false };
  }

  /** An approver reads how their own requests were opened, handed on, answered and closed, and the outline of the rest. */
  #eventReader(): (event: LoggedEvent) => Promise<Shown<LoggedEvent>> {
    const readable = new Map<string, Promise<boolean>>();
    return async (event) => {
      const isOfRequest =
        event.type === 'request-opened' ||
        event.type === 'request-delegated' ||
        event.type === 'request-answered' ||
        event.type === 'request-closed';
      if (!isOfRequest) return outlineEvent(event);
      const mayRead = readable.get(event.requestId) ?? this.#mayRead(event.requestId);
      readable.set(event.requestId, mayRead);
      return (await mayRead) ? event : outlineEvent(event);
    };
  }

  async #mayRead(requestId: string): Promise<boolean> {
    return mayReadRequest(this.viewer, await this.#engine.request(requestId));
  }
}

function declinedBy({ label, item, round, final, answers }: Request, run: Run): boolean {
  if (answers.at(-1)?.approved === false && final === 'decline') return true;
  const items = run.nodes.flatMap((node) => node.items?.filter(({ key }) => key === item) ?? []);
  // A gate that declines only once its budget is spent has also said no in earlier rounds.
  return (item === undefined ? [run] : items).some(
    ({ declined, nodes }) =>
      declined?.label === label && nodes.some((node) => node.label === label && node.round === round),
  );
}
