import type { EngineOptions } from '../../runtime/engine/api.js';
import type { NodeSchemas, Workflow } from '../../runtime/workflow.js';
import type { Manifest } from '../../schemas/manifest/manifest.js';

/** The part of an engine's options that users write. */
export type LoadedCode = Pick<EngineOptions, 'workflows' | 'services'>;

/** The schema that checks what a person gives. */
export interface NeededSchema {
  readonly label: string;
  readonly part: keyof NodeSchemas;
}

export interface AuthorSchemas {
  /** The run's workflow, or none. Never a stand-in: the engine fills in defaults with whatever schemas it is given. */
  readonly workflows: readonly Workflow[];
  /** Why the needed schema is not at hand. */
  readonly missing?: string;
}

/** Where a command gets its workflows: from the sources of the project, or from a built application. */
export interface Code {
  /** The newest version of a workflow, and what an engine needs to drive it. */
  toStart(name: string): Promise<LoadedCode & { workflow: Workflow }>;
  /** For the stored runs of one workflow. */
  toDrive(name: string): Promise<LoadedCode>;
  toDriveAll(): Promise<LoadedCode>;
  /** Every workflow, perhaps without handlers. */
  toMigrate(): Promise<readonly Workflow[]>;
  /** Enough to mark the runs of these workflows that need migration. It writes no file. */
  toList(names: readonly string[]): Promise<readonly Workflow[]>;
  /** For a decision on a run. Code that is broken does not throw, so that the decision is not lost. */
  toRecord(stored: Manifest, needed: NeededSchema | undefined): Promise<AuthorSchemas>;
  /** `fault` says why a workflow that can be drawn does not compile. */
  toDraw(name: string): Promise<{ manifest: Manifest; fault?: string }>;
}
