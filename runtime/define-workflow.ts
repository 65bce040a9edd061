import { basename, dirname } from 'node:path';
import {
  DECLARED,
  type Declared,
  field,
  framesOf,
  isDeclared,
  nodesOf,
  noInputSchema,
} from '../schemas/declaration/calls.js';
import { configsAbove, digestOfConfig, stampOf } from '../schemas/declaration/stamp.js';
import { isZodSchema } from '../schemas/declaration/zod-tree.js';
import { withFingerprint } from '../schemas/manifest/fingerprint.js';
import type { Manifest } from '../schemas/manifest/manifest.js';
import { hasHandler, hasUndo } from '../schemas/manifest/nodes.js';
import type { Contract } from '../schemas/run/contract.js';
import { RemandError } from './errors.js';
import type { NodeSchemas, Workflow } from './workflow.js';

/** What a generated module knows. */
export interface Compiled {
  readonly declaration: unknown;
  /** The configs that guarded it when it was compiled, nearest first. */
  readonly configs: readonly unknown[];
  /** Those that guarded it from outside its TypeScript project, and so are known by their text. */
  readonly configDigests?: readonly string[];
  readonly manifest: Manifest;
  readonly stamp: string;
  /** The name of the declaration's file, without folder or extension. A workflow made in memory has none. */
  readonly module?: string;
}

/** For generated modules. It throws if the source has changed, so that a new gate is never skipped in silence. */
export function defineWorkflow<Input, Outputs, Types extends Contract>(
  compiled: Compiled,
): Workflow<Input, Outputs, Types> {
  const { declaration, configs, configDigests = [], manifest, stamp, module } = compiled;
  const stale = (reason: string): RemandError =>
    new RemandError('output-stale', `workflow "${manifest.name}" ${reason}: run \`remand compile\``);
  if (!isDeclared(declaration, 'workflow') || stampOf(declaration, configs, manifest) !== stamp) {
    throw stale(`${configs.length > 0 ? 'or its config ' : ''}has changed since it was compiled`);
  }
  const found = module === undefined ? [] : configsOnDisk(declaration, module);
  const others = found.filter((file) => configDigests.length === 0 || !configDigests.includes(digestOfConfig(file)));
  if (others.length > configs.length) {
    const fault =
      found.length > configs.length + configDigests.length
        ? 'was not compiled with every config above it'
        : 'has a config that has changed since it was compiled';
    throw stale(`${fault} (${others.join(', ')})`);
  }

  // An earlier release may have generated the module.
  return { name: manifest.name, manifest: withFingerprint(manifest), schemas: declaredSchemas(declaration) };
}

/** The author's own schemas. They can be read from a declaration that does not compile. */
export function declaredSchemas(declaration: Declared<'workflow'>): Workflow['schemas'] {
  const [, options] = declaration.arguments;
  const nodes = nodesOf(declaration).map(({ kind, arguments: [label, nodeOptions] }): [string, NodeSchemas] => [
    String(label),
    kind === 'tool' ? { call: schemaAt(nodeOptions, 'input') ?? noInputSchema } : schemasOf(nodeOptions),
  ]);
  const input = schemaAt(options, 'input') ?? noInputSchema;
  return { input, nodes: new Map(nodes) };
}

/** For generated modules: the workflow with a handler for each step and check, and no other. */
export function implementWorkflow<Input, Outputs, Types extends Contract>(
  workflow: Workflow<Input, Outputs, Types>,
  given: object,
): Workflow<Input, Outputs, Types> {
  const handled = workflow.manifest.nodes.filter(hasHandler);
  const entries = new Map<string, unknown>(Object.entries(given ?? {}));
  const handlers = new Map<string, (context: never) => unknown>();
  const undos = new Map<string, (context: never) => unknown>();
  const faults = { missing: [] as string[], withoutUndo: [] as string[], withUndo: [] as string[] };
  for (const node of handled) {
    const { label } = node;
    const entry = entries.get(label);
    const [run, undo] = [field(entry, 'run'), field(entry, 'undo')];
    entries.delete(label);
    if (hasUndo(node) && typeof run === 'function' && typeof undo === 'function') {
      handlers.set(label, run.bind(entry));
      undos.set(label, undo.bind(entry));
    } else if (hasUndo(node) && entry !== undefined) faults.withoutUndo.push(label);
    else if (typeof entry === 'function') handlers.set(label, entry.bind(given));
    else faults[undo === undefined ? 'missing' : 'withUndo'].push(label);
  }
  const about = (labels: string[], fault: (list: string) => string): string[] =>
    labels.length > 0 ? [fault(labels.map((label) => JSON.stringify(label)).join(', '))] : [];
  const found = [
    ...about(faults.missing, (list) => `no handler for ${list}`),
    ...about(faults.withoutUndo, (list) => `"undo: true" on ${list}, whose handler must be { run, undo }`),
    ...about(faults.withUndo, (list) => `an undo handler for ${list}, which does not declare "undo: true"`),
    ...about([...entries.keys()], (list) => `no step or check to go with the handler ${list}`),
  ];
  if (found.length > 0)
    throw new RemandError('handler-missing', `workflow "${workflow.name}" has ${found.join(', and ')}`);
  return { ...workflow, handlers, undos };
}

/** A helper elsewhere may have called `workflow()`, so the declaration's own frame is found by its name. */
function configsOnDisk(declaration: Declared, module: string): string[] {
  const frames = framesOf(declaration[DECLARED]);
  const frame = frames.find(({ file }) => basename(file).startsWith(`${module}.`)) ?? frames[0];
  return frame ? configsAbove(dirname(frame.file)) : [];
}

function schemasOf(options: unknown): NodeSchemas {
  const suspend = field(options, 'suspend');
  return {
    output: schemaAt(options, 'output'),
    form: schemaAt(options, 'form'),
    detail: schemaAt(suspend, 'detail'),
    value: schemaAt(suspend, 'value'),
    message: schemaAt(options, 'message'),
  };
}

function schemaAt(options: unknown, key: string): NodeSchemas['output'] {
  const schema = field(options, key);
  return isZodSchema(schema) ? schema : undefined;
}
