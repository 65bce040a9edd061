import type { Manifest } from '../../schemas/manifest/manifest.js';
import type { Via } from '../../schemas/run/events.js';
import type { Request, Run } from '../../schemas/run/views.js';
import { quoteShort } from '../../schemas/values/text.js';
import type { Engine } from '../engine/api.js';
import { type ErrorCode, RemandError } from '../errors.js';
import { seatOf } from '../machine/index.js';
import type { CancelBody, DelegateBody, ResolveBody, SendBody, StartBody } from './api/contract.js';
import { HttpError } from './http-error.js';
import type { Viewer } from './identity.js';
import { mayCancel, maySend, mayStart, ownSeat } from './rights.js';
import { mayReadRequest, mayReadRun, type Shown } from './visibility.js';

export interface OperationDependencies {
  readonly engine: Engine;
  readonly viewer: Viewer;
  readonly via: Via;
  /** Has a run that was changed driven. */
  readonly onChanged: (run: Run) => void;
  /** Gives as much of a run as the viewer may read. */
  readonly show: (run: Run) => Promise<Shown<Run>>;
  readonly request: (id: string) => Promise<Shown<Request>>;
}

/** For someone who may not read the run, in place of messages that name its items or files. */
const OUTLINED: Partial<Record<ErrorCode, string>> = {
  'in-doubt': 'an irreversible step of this run has or may have taken effect, and must be resolved',
  'nothing-to-resolve': 'that step is not in doubt',
  'request-closed': 'that request is closed',
};

/** What one person may do to runs, apart from answering. */
export class Operations {
  readonly #dependencies: OperationDependencies;

  constructor(dependencies: OperationDependencies) {
    this.#dependencies = dependencies;
  }

  /** The workflows that this person may start, by name. */
  startable(): Manifest[] {
    const { engine, viewer } = this.#dependencies;
    const manifests = engine.workflows().map(({ manifest }) => manifest);
    return manifests.filter((each) => mayStart(viewer, each)).sort((one, other) => one.name.localeCompare(other.name));
  }

  /** Only an operator is told whether a workflow that they cannot start exists. */
  requireStartable(name: string): Manifest {
    const found = this.startable().find((manifest) => manifest.name === name);
    if (found) return found;
    const quoted = quoteShort(name);
    if (!this.#dependencies.viewer.operator) throw notAllowed(`start ${quoted}`, 'one of its "starters"');
    throw new HttpError(404, 'workflow-unknown', `this server has no workflow ${quoted}`);
  }

  /** `senders` are those of the code as it is now, so that taking a name out also counts for older runs. */
  maySend({ workflow }: Pick<Run, 'workflow'>, label: string): boolean {
    const { engine, viewer } = this.#dependencies;
    const nodes = engine.workflows().find(({ name }) => name === workflow)?.manifest.nodes;
    return maySend(
      viewer,
      nodes?.find((node) => node.label === label),
    );
  }

  requireSender(run: Run, label: string): void {
    if (!this.maySend(run, label)) throw notAllowed(`send to ${quoteShort(label)}`, 'one of its "senders"');
  }

  requireCanceller(run: Run): void {
    if (!mayCancel(this.#dependencies.viewer, run)) throw notAllowed('cancel this run', 'whoever started it');
  }

  requireOperator(action: string): void {
    if (!this.#dependencies.viewer.operator) throw notAllowed(action);
  }

  /** Without `from`, it is enough that there is a seat which they may hand on. */
  requireSeat(request: Request, from?: string): void {
    const { viewer } = this.#dependencies;
    const own = ownSeat(viewer, request);
    const isOwn = own !== undefined && (from === undefined || seatOf(request, from) === own);
    if (!isOwn && !viewer.operator) throw notAllowed('hand this seat on', 'the approver whose seat it is');
  }

  /** The declaration that a run is pinned to, which is part of its outline. */
  manifest(runId: string): Promise<Manifest> {
    return this.#dependencies.engine.manifest(runId);
  }

  async start({ workflow: name, input, id }: StartBody): Promise<Shown<Run>> {
    const { engine, viewer, via, onChanged, show } = this.#dependencies;
    const manifest = this.requireStartable(name);
    const workflow = engine.workflows().find((each) => each.manifest === manifest);
    if (!workflow) throw new Error(`the workflow "${name}" is no longer loaded`);
    const run = await engine.start(workflow, input, { id, by: viewer.name, via, drive: false });
    onChanged(run);
    return show(run);
  }

  send(runId: string, body: SendBody): Promise<Shown<Run>> {
    return this.#change(runId, (run) => this.#send(run, body));
  }

  /** As `send`, for one of many: a view of the run would cost as much as all its items. */
  async sendOnly(runId: string, body: SendBody): Promise<void> {
    await this.#record(runId, (run) => this.#send(run, body));
  }

  #send(run: Run, { label, value, ...options }: SendBody): Promise<Run> {
    const { engine, viewer, via } = this.#dependencies;
    this.requireSender(run, label);
    return engine.send(run.id, label, value, { ...options, by: viewer.name, via });
  }

  cancel(runId: string, body: CancelBody): Promise<Shown<Run>> {
    const { engine, viewer } = this.#dependencies;
    return this.#change(runId, (run) => {
      this.requireCanceller(run);
      if (body.abandon) this.requireOperator('skip the undos and "finally" steps of a run');
      return engine.cancel(run.id, { ...body, by: viewer.name });
    });
  }

  retry(runId: string): Promise<Shown<Run>> {
    const { engine, viewer } = this.#dependencies;
    this.requireOperator('retry a run');
    return this.#change(runId, ({ id }) => engine.retry(id, { by: viewer.name, drive: false }));
  }

  resolve(runId: string, { label, ...resolution }: ResolveBody): Promise<Shown<Run>> {
    const { engine, viewer, via } = this.#dependencies;
    this.requireOperator('resolve a step');
    return this.#change(runId, ({ id }) => engine.resolve(id, label, { ...resolution, by: viewer.name }, { via }));
  }

  async delegate(requestId: string, { from, to }: DelegateBody): Promise<Shown<Request>> {
    const { engine, viewer, via, request: show } = this.#dependencies;
    const request = await engine.request(requestId);
    this.requireSeat(request, from);
    const delegating = engine.delegate(requestId, { by: viewer.name, from, to }, { via });
    await delegating.catch(async (thrown: unknown) => {
      // The request in an error is whole, and even an approver may not read all of that.
      const bare = thrown instanceof RemandError ? new RemandError(thrown.code, thrown.message) : thrown;
      throw mayReadRequest(viewer, request) ? bare : outlined(bare);
    });
    return show(request.id);
  }

  async #change(runId: string, call: (run: Run) => Promise<Run>): Promise<Shown<Run>> {
    return this.#dependencies.show(await this.#record(runId, call));
  }

  async #record(runId: string, call: (run: Run) => Promise<Run>): Promise<Run> {
    const { engine, viewer, onChanged } = this.#dependencies;
    const run = await engine.get(runId);
    try {
      const changed = await call(run);
      onChanged(changed);
      return changed;
    } catch (thrown) {
      throw mayReadRun(viewer, run) ? thrown : outlined(thrown);
    }
  }
}

function outlined(thrown: unknown): unknown {
  if (!(thrown instanceof RemandError)) return thrown;
  const message = OUTLINED[thrown.code];
  return message === undefined ? thrown : new RemandError(thrown.code, message);
}

function notAllowed(action: string, other?: string): HttpError {
  return new HttpError(403, 'not-allowed', `only an operator${other ? ` or ${other}` : ''} may ${action}`);
}
