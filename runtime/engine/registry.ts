import { klona } from 'klona/json';
import { z } from 'zod';
import { isOver, type Request, type Run } from '../../schemas/run/views.js';
import { digest } from '../../schemas/values/digest.js';
import { RemandError } from '../errors.js';
import { createPlan, type Plan } from '../machine/index.js';
import type { Workflow } from '../workflow.js';

/** A workflow that this process has loaded. */
export interface LoadedWorkflow {
  readonly workflow: Workflow;
  readonly plan: Plan;
}

/** What a run is pinned to. */
export type Pin = Pick<Run, 'id' | 'workflow' | 'fingerprint'>;

const compiledSchema = z.object({ manifest: z.object({ fingerprint: z.string() }), schemas: z.object({}) });

/** The workflows of an engine. Several versions of one may stand side by side while old runs drain. */
export class WorkflowRegistry {
  readonly #loaded = new WeakMap<Workflow, LoadedWorkflow>();
  readonly #byFingerprint = new Map<string, LoadedWorkflow>();
  readonly #latest = new Map<string, LoadedWorkflow>();

  constructor(workflows: readonly Workflow[]) {
    for (const workflow of workflows) this.#latest.set(workflow.name, this.add(workflow));
  }

  /** Makes a workflow known, and gives the code that will drive its runs. */
  add(workflow: Workflow): LoadedWorkflow {
    const code = this.#loaded.get(workflow) ?? this.#load(workflow);
    const { fingerprint } = workflow.manifest;
    const known = this.#byFingerprint.get(fingerprint);
    if (known && !workflow.handlers) return known;
    this.#byFingerprint.set(fingerprint, code);
    if (this.#latest.get(workflow.name) === known) this.#latest.set(workflow.name, code);
    return code;
  }

  #load(workflow: Workflow): LoadedWorkflow {
    if (!compiledSchema.safeParse(workflow).success) {
      const message =
        'expected a compiled workflow: the default export of a handlers file, or "workflow" from a .gen file';
      throw new RemandError('option-invalid', message);
    }
    const code = { workflow, plan: createPlan(workflow.manifest, digest(workflow.manifest)) };
    this.#loaded.set(workflow, code);
    return code;
  }

  find(fingerprint: string): LoadedWorkflow | undefined {
    return this.#byFingerprint.get(fingerprint);
  }

  /** All the code that can drive a run. */
  drivers(): LoadedWorkflow[] {
    return [...this.#byFingerprint.values()].filter(canDrive);
  }

  /** The version that runs migrate to. */
  latest({ id, workflow }: Pin): LoadedWorkflow {
    const code = this.#latest.get(workflow);
    if (code) return code;
    throw new RemandError('workflow-unknown', `run ${id} belongs to the workflow "${workflow}", which is not loaded`);
  }

  /** The code that may drive a run. Throws if there is none. */
  driver(pin: Pin): LoadedWorkflow {
    const { id, workflow, fingerprint } = pin;
    const code = this.find(fingerprint) ?? this.latest(pin);
    if (this.needsMigration(pin)) {
      const message = `"${workflow}" has changed since run ${id} began: migrate the run (remand migrate), or resume it with the code that it began with`;
      throw new RemandError('migration-needed', message);
    }
    if (canDrive(code)) return code;
    throw new RemandError(
      'handler-missing',
      `run ${id} cannot be driven: "${workflow}" is loaded without its handlers`,
    );
  }

  canDrive({ fingerprint }: Pin): boolean {
    const code = this.find(fingerprint);
    return code !== undefined && canDrive(code);
  }

  needsMigration({ workflow, fingerprint }: Pin): boolean {
    return this.#latest.has(workflow) && !this.#byFingerprint.has(fingerprint);
  }

  /** A copy for a caller, with what only the loaded code can tell. */
  showRun(run: Run): Run {
    const requests = run.requests.map((request) => this.#current(request, run));
    return klona({ ...run, requests, needsMigration: !isOver(run) && this.needsMigration(run) });
  }

  showRequest(request: Request, pin: Pin): Request {
    return klona(this.#current(request, pin));
  }

  /** Schemas may change under an open request, and the form that is shown must be the one that is checked. */
  #current(request: Request, pin: Pin): Request {
    if (request.state !== 'pending' && request.state !== 'claimed') return request;
    const code = this.find(pin.fingerprint);
    if (!code) return { ...request, needsMigration: this.needsMigration(pin) };
    const { form: _stored, ...rest } = request;
    const { json } = formOf(code, request);
    return json ? { ...rest, form: json } : rest;
  }
}

/** A workflow of approvals alone has no handlers to miss. */
function canDrive({ workflow }: LoadedWorkflow): boolean {
  return workflow.handlers !== undefined || workflow.manifest.nodes.every(({ kind }) => kind === 'approval');
}

/** What some code asks to be filled in for a request. */
export function formOf(
  { workflow, plan }: LoadedWorkflow,
  { kind, label }: Request,
): { schema?: z.core.$ZodType; json?: Request['form'] } {
  const node = plan.graph.find(label);
  const schemas = workflow.schemas.nodes.get(label);
  if (kind === 'approval' && node?.kind === 'approval') return { schema: schemas?.form, json: node.form };
  if (kind === 'suspend' && node?.kind === 'step') return { schema: schemas?.value, json: node.suspend?.value };
  return {};
}
