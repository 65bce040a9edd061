import type { Declared } from '../../schemas/declaration/calls.js';
import type { SchemaEntry } from '../../schemas/declaration/schema-types.js';
import type { AllOf, Node, Schema } from './nodes.js';
import { record } from './record.js';
import type { Rule } from './rules.js';

/**
 * What `workflow` returns. Annotate a workflow with it if `tsc` says that its type cannot be named, or under
 * `isolatedDeclarations`, which also needs `typeof workflow` on the result of `implement`.
 *
 * The generated types are normally your schemas' own. With this annotation they are read from the JSON Schemas, and so
 * have no brands, `readonly` or results of transforms. The same goes for a node with a computed label, or from a helper
 * that takes any `z.ZodType`.
 */
export interface Declaration<Schemas extends SchemaEntry = SchemaEntry> extends Declared<'workflow'> {
  /** Never set: it gives the generated module the types of the schemas. */
  readonly types?: { readonly schemas: Schemas };
}

export type Config = Declared<'defineConfig'>;

interface Options<Steps, Last, Input> {
  /** What a run starts with. Without it, a run takes `{}` or nothing. */
  input?: Input | undefined;
  /** The nodes: at least one, and at most 10,000 in the whole workflow. */
  steps: Steps;
  /**
   * Steps that run in order once the run is ending for good, after its undos. They take no `needs`, `suspend`, `undo`,
   * `tools` or `maxKickbacks`, and no gate can target them. An exclusive run that never got its turn runs none.
   */
  finally?: Last | undefined;
  /** Policies that the compiler proves and the engine enforces. */
  rules?: readonly Rule[] | undefined;
  description?: string | undefined;
  /** Who may start it over HTTP, besides operators. Default: nobody else. */
  starters?: readonly string[] | 'anyone' | undefined;
  /**
   * One run at a time is under way: in all, or for each value at a path such as `'input.tag'`. Others wait in order,
   * with the run ahead in `run.queued.behind`. A run keeps its turn until it has ended for good.
   */
  exclusive?: boolean | string | undefined;
  /** Failed nodes end the run for good once nothing else can move. Without this, it stays open to `retry`. */
  onFailure?: 'end' | undefined;
  /** The kickbacks allowed in a whole run, shared by all gates and all items. */
  maxKickbacks?: number | undefined;
}

export type WorkflowOptions<Label extends string = string> = Options<
  readonly Node<Label, NoInfer<Label>>[],
  readonly Node[],
  Schema
>;

export interface ConfigOptions {
  /**
   * Rules that guard every workflow in the config's folder and below. If a path in a rule's `when` is missing from some
   * of the workflows that it guards, it counts as a missing value there, so the rule applies.
   */
  rules?: readonly Rule[] | undefined;
  /**
   * Patterns, from the config's folder, that choose among the `*.workflow.ts` files there. `!` excludes. Default: all,
   * outside `node_modules` and hidden folders.
   */
  include?: readonly string[] | undefined;
  /**
   * How generated modules end their relative imports. Default: `'.ts'` if the tsconfig allows it, `''` with
   * `module: commonjs` or with `moduleResolution: bundler` and `noEmit`, and otherwise `'.js'`.
   */
  importExtension?: '.js' | '.ts' | '' | undefined;
}

/** The list as it is if it names only its own labels, and otherwise a type that puts the error on the node at fault. */
type WellSpelt<Steps extends readonly Node[]> = [AllOf<Steps, 'named'>] extends [AllOf<Steps, 'label'>]
  ? Steps
  : NoInfer<{ [Index in keyof Steps]: Node<string, AllOf<Steps, 'label'>> }>;

// The lists are inferred as tuples: `tsc` gives up on an array literal of more than 1,000 different types.
/**
 * The default export of a `*.workflow.ts` file. The file runs at compile time and again in your program, and must give
 * the same workflow both times.
 *
 * The name and each label start with a letter, followed by up to 63 letters, digits, `_` or `-`. A misspelt label in
 * `needs`, `target`, `about` or `distinctFrom` is a `tsc` error, unless it is computed: `remand check` finds those.
 */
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

/**
 * The default export of `remand.config.ts`. Every config above a declaration applies to it, whatever folder a command
 * runs in. Their rules add up, and `include` and `importExtension` come from the nearest.
 *
 * A generated module imports its configs, so it fails to load if one has gone, and throws `output-stale` if one has
 * changed or a new one has appeared. A config that would upset the tsconfig's `rootDir` is not imported: its text is
 * compared, if the file is there.
 */
export function defineConfig(options: ConfigOptions): Config {
  return record('defineConfig', defineConfig, [options]);
}
