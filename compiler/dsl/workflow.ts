import type { Declared } from '../../schemas/declaration/calls.js';
import type { SchemaEntry } from '../../schemas/declaration/schema-types.js';
import type { AllOf, Node, Schema } from './nodes.js';
import { record } from './record.js';
import type { Rule } from './rules.js';

export interface Declaration<Schemas extends SchemaEntry = SchemaEntry> extends Declared<'workflow'> {
  /** Never set: it gives the generated module the types of the schemas. */
  readonly types?: { readonly schemas: Schemas };
}

export type Config = Declared<'defineConfig'>;

interface Options<Steps, Last, Input> {
  /** What a run starts with. Without it, a run takes `{}` or nothing. */
  input?: Input;
  steps: Steps;
  /** Steps that run in order once the run is ending for good, after its undos. */
  finally?: Last;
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

export type WorkflowOptions<Label extends string = string> = Options<
  readonly Node<Label, NoInfer<Label>>[],
  readonly Node[],
  Schema
>;

export interface ConfigOptions {
  /** Rules that guard every workflow in the config's folder and below. */
  rules?: readonly Rule[];
  /** Where the declarations are, as patterns from the config's folder. Default: every `*.workflow.ts`. */
  include?: readonly string[];
  /** How generated modules end their relative imports. Default: what the tsconfig calls for. */
  importExtension?: '.js' | '.ts' | '';
}

/** The list as it is if it names only its own labels, and otherwise a type that puts the error on the node at fault. */
type WellSpelt<Steps extends readonly Node[]> = [AllOf<Steps, 'named'>] extends [AllOf<Steps, 'label'>]
  ? Steps
  : NoInfer<{ [Index in keyof Steps]: Node<string, AllOf<Steps, 'label'>> }>;

// The lists are inferred as tuples: `tsc` gives up on an array literal of more than 1,000 different types.
/** The default export of a `*.workflow.ts` file. */
export function workflow<
  const Steps extends readonly Node[],
  const Last extends readonly Node[] = [],
  Input extends Schema = Schema,
>(
  name: string,
  options: Options<WellSpelt<Steps>, Last, Input>,
): NoInfer<Declaration<['input', Input] | AllOf<Steps, 'schemas'> | AllOf<Last, 'schemas'>>> {
  return record('workflow', workflow, [name, options]);
}

/** The default export of `remand.config.ts`. */
export function defineConfig(options: ConfigOptions): Config {
  return record('defineConfig', defineConfig, [options]);
}
