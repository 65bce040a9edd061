import type { z } from 'zod';
import type { Node, Spelt } from './nodes.js';
import { record } from './record.js';

export interface ToolOptions<Inner extends string = string, Named extends string = string> {
  /** What a model is told of it. */
  description?: string;
  /** What a call is given. The nodes inside have it as `item`. Default: nothing. */
  input?: z.core.$ZodType;
  /** How often it may be called in a whole run. Invalid calls count, and a kickback refills nothing. */
  maxCalls: number;
  /** The nodes that run once for each call. */
  steps: readonly Node<Inner, Named>[];
}

/** A scope: nodes that run once for each call that a step's handler makes. It goes in the step's `tools`. */
export function tool<Label extends string, Inner extends string, Named extends string = never>(
  label: Label,
  options: ToolOptions<Inner, Named>,
): Node<Label | NoInfer<Inner>, NoInfer<Spelt<Named>>> {
  return record('tool', tool, [label, options]);
}
