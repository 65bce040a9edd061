import { type Command, Option } from 'commander';
import type { OutputOptions } from '../options/common.js';
import { EXIT } from '../process/exit.js';
import { print, printAside, printJson, reserveStdout } from '../process/output.js';

const FORMATS = ['mermaid', 'dot', 'svg'] as const;

interface GraphOptions extends OutputOptions {
  format: (typeof FORMATS)[number];
}

export function addGraph(program: Command): void {
  program
    .command('graph')
    .description('draw a workflow, with its kickbacks and their budgets')
    .argument('<workflow>', 'the name of a workflow, or the path of its declaration')
    .addOption(new Option('--format <format>', 'what to print').choices(FORMATS).default('mermaid'))
    .action(graph);
}

/** A picture helps most when a workflow is wrong, so it is drawn whenever its graph can be read. */
async function graph(name: string, { format, json }: GraphOptions): Promise<void> {
  reserveStdout();
  const { buildProject, findWorkflow, lookUp, requireSound } = await import('../project/build.js');
  const { toDot, toMermaid, toSvg } = await import('../../runtime/presentation/diagram/index.js');
  const project = await buildProject({ write: false });
  // Stale generated files do not matter, since the diagram is made from the declaration.
  const errors = project.diagnostics.filter(({ severity, code }) => severity === 'error' && code !== 'output-stale');
  if (!lookUp(project, name)) requireSound({ ...project, ok: errors.length === 0, diagnostics: errors });
  const { manifest } = findWorkflow(project, name);

  const diagram = await { mermaid: toMermaid, dot: toDot, svg: toSvg }[format](manifest);
  if (json) printJson({ workflow: manifest.name, format, diagram });
  else print(diagram.trimEnd());
  const error = errors.find(({ workflow }) => workflow === manifest.name);
  if (error) {
    printAside('error', `"${manifest.name}" does not compile (${error.code}): run \`remand check\``);
    process.exitCode = EXIT.failed;
  }
}
