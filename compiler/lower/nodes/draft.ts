import type { z } from 'zod';
import type { checkOptionsSchema } from '../../../schemas/declaration/options.js';
import type { GateNode, ManifestNode } from '../../../schemas/manifest/manifest.js';
import type { NodeSource } from '../lowered.js';

/** A node whose own options have been read. Its `needs` are still as written. */
export interface Draft {
  readonly node: ManifestNode;
  readonly needs: readonly string[] | undefined;
  readonly source: NodeSource;
  /** For a scope, its `steps` as written, unless they could not be read. */
  readonly members?: readonly unknown[];
  /** For a step, its `tools` as written. */
  readonly tools?: readonly unknown[];
}

/** Where a node is listed. */
export interface Position {
  readonly label: string;
  readonly scope: string | undefined;
  readonly isFinally: boolean;
  /** For a tool, the step that lists it. */
  readonly caller?: string;
}

export type CheckOptions = z.output<typeof checkOptionsSchema>;

export function anyNode(
  label: string,
  { tags, description }: Pick<CheckOptions, 'tags' | 'description'>,
): Pick<ManifestNode, 'label' | 'needs' | 'maxRounds' | 'tags' | 'description'> {
  return { label, needs: [], maxRounds: null, tags, description };
}

export function limitsOf({ maxKickbacks, timeout }: CheckOptions): Pick<GateNode, 'maxKickbacks' | 'timeoutMs'> {
  return { maxKickbacks, timeoutMs: timeout };
}
