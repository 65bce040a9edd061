import { dirname, join, relative, sep } from 'node:path';
import { belongsTo, keepsRuns, projectRoot } from '../../runtime/roots.js';
import { CommandError, EXIT } from '../process/exit.js';

/** Where the command was typed. Its paths keep that meaning when the working folder changes. */
export const STARTING_FOLDER: string = process.cwd();

/** Makes the root of the project the working folder, so that users' code never sees the subfolder someone stood in. */
export function enterProject(): string {
  const root = projectRoot(STARTING_FOLDER);
  process.chdir(root);
  process.env.PWD = root;
  return root;
}

/** An outer project sees the workflows of an inner one. Starting them from both would give them two databases. */
export function requireOwnWorkflow(name: string, declaration: string): void {
  const root = projectRoot(STARTING_FOLDER);
  const folder = dirname(declaration);
  const isInside = relative(root, folder).split(sep)[0] !== '..';
  if (!isInside || belongsTo(folder, root)) return;
  const owner = projectRoot(folder);
  const message = keepsRuns(owner)
    ? `"${name}" belongs to the project in ${owner}, which keeps its own runs: start it there, or name a database with --db`
    : `"${name}" is in ${owner}, which is not a part of the project in ${root}: commands typed there would use another database, so a run id could run twice. Start it there, name a database with --db, or, unless it is a repository of its own, list it under "workspaces" in ${join(root, 'package.json')}`;
  throw new CommandError('workflow-unknown', message, EXIT.usage);
}
