import type { Command } from 'commander';
import type { OutputOptions } from '../options/common.js';
import { colours, print, printAside, printJson } from '../process/output.js';

export function addInit(program: Command): void {
  program.command('init').description('add a first workflow to this folder').action(init);
}

async function init(options: OutputOptions): Promise<void> {
  const { STARTER, scaffold } = await import('../project/scaffold.js');
  const { command } = await import('../render/command.js');
  const files = scaffold();
  if (options.json) printJson({ workflow: STARTER, files });
  else {
    print([
      ...files.map(
        ({ path, action }) => `  ${(action === 'kept' ? colours.dim : colours.green)(action.padEnd(7))}  ${path}`,
      ),
      '',
      'Run it. It will pause and ask you:',
      `  ${colours.cyan(command({}, 'run', STARTER))}`,
      '',
      `That writes ${STARTER}.manifest.json. Commit it, so that "remand diff" can tell when a change weakens a control.`,
    ]);
  }
  if (files.some(({ action }) => action === 'linked')) {
    printAside(
      'note',
      'the links point at the copy of Remand that you ran; install it here before you share the project',
    );
  }
}
