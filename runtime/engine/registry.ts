import { z } from 'zod';
import { hasHandler } from '../../schemas/manifest/nodes.js';
import type { Request, Run } from '../../schemas/run/views.js';
import { digest } from '../../schemas/values/digest.js';
import { RemandError } from '../errors.js';
import { createPlan, type Plan, type RunState } from '../machine/index.js';
import type { Workflow } from '../workflow.js';

/** A workflow that this process has loaded. */
export interface LoadedWorkflow {
  readonly workflow: Workflow;
  readonly plan: Plan;
  /** What its handlers get, or a function that gives it. */
  readonly services: unknown;
}

/** What a run is pinned to. */
export type Pin = Pick<Run, 'id' | 'workflow' | 'fingerprint' | 'ending'>;

export function pinOf({ started, plan, ending }: RunState): Pin {
  return {
    id: started.runId,
    workflow: started.workflow,
    fingerprint: plan.manifest.fingerprint,
    ending: ending?.outcome.status,
  };
}

export const compiledSchema = z.object({ manifest: z.object({ fingerprint: z.string() }), schemas: z.object({}) });

/** The workflows of an engine. Several versions of one may stand side by side while old runs drain. */
export class WorkflowRegistry {
  readonly #byFingerprint = new Map<string, LoadedWorkflow>();
  readonly #latest = new Map<string, LoadedWorkflow>();
  readonly #services: unknown;

  constructor(workflows: readonly Workflow[], services?: unknown) {
    this.#services = services;
    for (const workflow of workflows) {
      const loaded = this.add(workflow);
      this.#latest.set(workflow.name, loaded);
    }
  }

  /** Makes a workflow known, and gives the code that will drive its runs. */
  add(workflow: Workflow): LoadedWorkflow {
    const same = this.#byFingerprint.get(workflow?.manifest?.fingerprint);
    if (same && same.workflow === workflow) return same;
    if (!compiledSchema.safeParse(workflow).success) {
      const message =
        'expected a compiled workflow: the default export of a handlers file, or "workflow" from a .gen file';
      throw new RemandError('option-invalid', message);
    }
    const { name, manifest, handlers } = workflow;
    const known = this.#byFingerprint.get(manifest.fingerprint);
    if (known && (!handlers || handlers === known.workflow.handlers)) return known;
    if (known?.workflow.handlers) {
      const message = `this engine already has other handlers for this version of "${name}", and a run does not remember which it began with: implement it once, and give each run what it needs through the "services" option. If one is an older copy, leave it out: its runs go on with the newer`;
      throw new RemandError('option-invalid', message);
    }
    const loaded = { workflow, plan: createPlan(manifest, digest(manifest)), services: this.#services };
    this.#byFingerprint.set(manifest.fingerprint, loaded);
    if (this.#latest.get(name) === known) this.#latest.set(name, loaded);
    return loaded;
  }

  find(fingerprint: string): LoadedWorkflow | undefined {
    return this.#byFingerprint.get(fingerprint);
  }

  /** The code that may drive runs of this fingerprint, if there is any. */
  findDriver(fingerprint: string): LoadedWorkflow | undefined {
    const loaded = this.find(fingerprint);
    return loaded && canDrive(loaded) ? loaded : undefined;
  }

  names(): Iterable<string> {
    return this.#latest.keys();
  }

  drivers(): LoadedWorkflow[] {
    return [...this.#byFingerprint.values()].filter(canDrive);
  }

  allLatest(): LoadedWorkflow[] {
    return [...this.#latest.values()];
  }

  /** The version that runs migrate to. */
  latest({ id, workflow }: Pin): LoadedWorkflow {
    const loaded = this.#latest.get(workflow);
    if (loaded) return loaded;
    throw new RemandError('workflow-unknown', `run ${id} belongs to the workflow "${workflow}", which is not loaded`);
  }

  /** The run's own version, with or without handlers. Throws if it is not loaded. */
  own(pin: Pin): LoadedWorkflow {
    const { id, workflow, fingerprint } = pin;
    if (!this.needsMigration(pin)) return this.find(fingerprint) ?? this.latest(pin);
    const other = pin.ending
      ? 'it is ending and takes no migration, so cancel it with "abandon" (--abandon) to skip its undos and "finally" steps'
      : 'migrate the run (remand migrate)';
    const message = `"${workflow}" has changed since run ${id} began: ${other}, or resume it with the code that it began with`;
    throw new RemandError('migration-needed', message);
  }

  /** The code that may drive a run. Throws if there is none. */
  driver(pin: Pin): LoadedWorkflow {
    const loaded = this.own(pin);
    if (canDrive(loaded)) return loaded;
    const message = `run ${pin.id} cannot be driven: "${pin.workflow}" is loaded without its handlers`;
    throw new RemandError('handler-missing', message);
  }

  needsMigration({ workflow, fingerprint }: Pin): boolean {
    return this.#latest.has(workflow) && !this.#byFingerprint.has(fingerprint);
  }
}

/** A workflow of approvals alone has no handlers to miss. */
function canDrive({ workflow }: LoadedWorkflow): boolean {
  return workflow.handlers !== undefined || !workflow.manifest.nodes.some(hasHandler);
}

/** What some code asks to be filled in for a request. */
export function formOf(
  { workflow, plan }: LoadedWorkflow,
  { kind, label }: Request,
): { schema?: z.core.$ZodType; json?: Request['form'] } {
  const node = plan.graph.find(label);
  const schemas = workflow.schemas.nodes.get(label);
  switch (kind) {
    case 'approval':
      return node?.kind === 'approval' ? { schema: schemas?.form, json: node.form } : {};
    case 'suspend':
      return node?.kind === 'step' ? { schema: schemas?.value, json: node.suspend?.value } : {};
    case 'hold':
    case 'budget':
      return {};
  }
}
