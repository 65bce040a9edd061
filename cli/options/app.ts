import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import { projectRoot } from '../../runtime/roots.js';
import { usageError } from '../process/exit.js';
import { STARTING_FOLDER } from '../project/folders.js';

export function addAppOption(command: Command): Command {
  return command
    .option('--app <file>', 'a built module that exports the workflows (default: $REMAND_APP, or the sources)')
    .hook('preAction', () => void command.setOptionValue('app', chosenApp(command.opts().app)));
}

/** As with `REMAND_DB`, a path in the variable is from the root of the project, and an empty one is refused. */
function chosenApp(flag: string | undefined): string | undefined {
  const path = flag ?? process.env.REMAND_APP?.trim();
  if (path === undefined) return undefined;
  const [source, folder] =
    flag === undefined ? ['REMAND_APP', projectRoot(STARTING_FOLDER)] : ['--app', STARTING_FOLDER];
  if (path === '') throw usageError(`${source} is empty: expected a file, such as dist/app.js`);
  const file = resolve(folder, path);
  if (statSync(file, { throwIfNoEntry: false })?.isFile()) return file;
  throw usageError(`${source}: there is no file at ${file}; has the application been built?`);
}
