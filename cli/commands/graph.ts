import { type Command, Option } from 'commander';
import { addAppOption } from '../options/app.js';
import type { OutputOptions } from '../options/common.js';
import { EXIT } from '../process/exit.js';
import { print, printAside, printJson, reserveStdout } from '../process/output.js';

const FORMATS = ['mermaid', 'dot', 'svg'] as const;

interface GraphOptions extends OutputOptions {
  app?: string;
  format: (typeof FORMATS)[number];
}

export function addGraph(program: Command): void {
  addAppOption(program.command('graph'))
    .description('draw a workflow, with its kickbacks and their budgets')
    .argument('<workflow>', 'the name of a workflow, or the path of its declaration')
    .addOption(new Option('--format <format>', 'what to print').choices(FORMATS).default('mermaid'))
    .action(graph);
}

/** A picture helps most when a workflow is wrong, so it is drawn whenever its graph can be read. */
async function graph(name: string, { format, json, app }: GraphOptions): Promise<void> {
  reserveStdout();
  const { openCode } = await import('../project/open-code.js');
  const { toDot, toMermaid, toSvg } = await import('../../runtime/presentation/diagram/index.js');
  const { manifest, fault } = await (await openCode({ app })).toDraw(name);

  const diagram = await { mermaid: toMermaid, dot: toDot, svg: toSvg }[format](manifest);
  if (json) printJson({ workflow: manifest.name, format, diagram });
  else print(diagram.trimEnd());
  if (fault) {
    printAside('error', `"${manifest.name}" does not compile (${fault}): run \`remand check\``);
    process.exitCode = EXIT.failed;
  }
}
