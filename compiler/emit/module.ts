import { IndentationText, Project, QuoteKind } from 'ts-morph';
import type { Manifest } from '../../schemas/manifest/manifest.js';
import type { Lowered } from '../lower/lowered.js';
import { declareContract } from './contract.js';
import { Declarer } from './declarer.js';
import { declareNodeTypes } from './node-types.js';

/** What a generated module says, apart from its types. */
export interface ModulePlan {
  readonly stamp: string;
  /** The name of the declaration's file, without its extension. */
  readonly module: string;
  readonly declarationImport: string;
  readonly configImports: readonly string[];
  /** Of the configs that it must not import. */
  readonly configDigests: readonly string[];
}

/** The text of a `*.gen.ts` below its header. It uses erasable syntax only, and nothing that CommonJS refuses. */
export async function moduleText(workflow: Lowered, manifest: Manifest, plan: ModulePlan): Promise<string> {
  const declare = new Declarer(workflow);
  const { values, statements } = declare;
  values.declare('Input', 'input', workflow.source.input, 'parsed');
  values.declare('StartInput', 'input', workflow.source.input, 'given');
  declareNodeTypes(declare);
  declareContract(declare, manifest);

  const project = new Project({
    useInMemoryFileSystem: true,
    skipLoadingLibFiles: true,
    manipulationSettings: { indentationText: IndentationText.TwoSpaces, quoteKind: QuoteKind.Single },
  });
  const valueTypes = project.createSourceFile('values.ts', await values.text());
  valueTypes.formatText();
  const configs = plan.configImports.map((specifier, index) => ({ name: `config${index || ''}`, specifier }));

  return `import * as remand from 'remand/runtime';
${[...configs, { name: 'declaration', specifier: plan.declarationImport }].map(({ name, specifier }) => `import ${name} from ${JSON.stringify(specifier)};`).join('\n')}

interface Schemas extends remand.SchemasOf<typeof declaration> {
  [key: string]: unknown;
}

${valueTypes.getFullText().trim()}

${project.createSourceFile('nodes.ts', { statements }).getFullText().trim()}

export const manifest: remand.Workflow['manifest'] = JSON.parse(${jsonTemplate(manifest)});

/** Without handlers: enough to start a run and to answer its requests. */
export const workflow: remand.Workflow<StartInput, Outputs, Contract> = remand.defineWorkflow({
  declaration,
  configs: [${configs.map(({ name }) => name).join(', ')}],
  configDigests: ${JSON.stringify(plan.configDigests)},
  manifest,
  module: ${JSON.stringify(plan.module)},
  stamp: '${plan.stamp}',
});

/** The workflow with a handler for each step and check. */
export function implement<Services = unknown>(
  handlers: Handlers<NoInfer<Services>>,
): remand.Workflow<StartInput, Outputs, Contract> & remand.NeedsServices<Services> {
  return remand.implementWorkflow(workflow, handlers);
}
`;
}

/** Text rather than an object literal, which `tsc` would have to check and in which `__proto__` is no plain key. */
function jsonTemplate(manifest: Manifest): string {
  const lines = Object.entries(manifest).map(([key, value]) => {
    const items = Array.isArray(value) ? value.map((item) => `\n    ${JSON.stringify(item)}`) : [];
    return `  "${key}": ${items.length > 0 ? `[${items.join(',')}\n  ]` : JSON.stringify(value)}`;
  });
  return `\`{\n${lines.join(',\n').replace(/\\|`|\$(?=\{)/g, '\\$&')}\n}\``;
}
