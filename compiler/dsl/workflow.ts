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
  /** Steps that run in order once the run is ending for good, after its undos. */
  finally?: readonly Node[];
  rules?: readonly Rule[];
  description?: string;
  /** Who may start it over HTTP, besides operators. Default: nobody else. */
  starters?: readonly string[] | 'anyone';
  /** One run at a time is under way: in all, or for each value at a path such as `'input.tag'`. Others wait in order. */
  exclusive?: boolean | string;
  /** Failed nodes end the run for good once nothing else can move. Without this, it stays open to `retry`. */
  onFailure?: 'end';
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
