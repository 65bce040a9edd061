import type { z } from 'zod';
import type { Declared } from '../../schemas/declaration/calls.js';
import type { Node } from './nodes.js';
import { record } from './record.js';
import type { Rule } from './rules.js';

export type Declaration = Declared<'workflow'>;
export type Config = Declared<'defineConfig'>;

export interface WorkflowOptions<Label extends string = string> {
  /** What a run starts with. Without it, a run takes `{}` or nothing. */
  input?: z.core.$ZodType;
  steps: readonly Node<Label, NoInfer<Label>>[];
  rules?: readonly Rule[];
  description?: string;
  /** The kickbacks allowed in a whole run. */
  maxKickbacks?: number;
}

export interface ConfigOptions {
  /** Rules that guard every workflow in the config's folder and below. */
  rules?: readonly Rule[];
  /** Where the declarations are, as patterns from the config's folder. Default: every `*.workflow.ts`. */
  include?: readonly string[];
  /** How generated modules end their relative imports. Default: `'.js'`. */
  importExtension?: '.js' | '.ts' | '';
}

/** The default export of a `*.workflow.ts` file. */
export function workflow<Label extends string>(name: string, options: WorkflowOptions<Label>): Declaration {
  return record('workflow', workflow, [name, options]);
}

/** The default export of `remand.config.ts`. */
export function defineConfig(options: ConfigOptions): Config {
  return record('defineConfig', defineConfig, [options]);
}
