import { dirname } from 'node:path';
import { any as findUp } from 'empathic/find';

/** Where the command was typed. Its paths keep that meaning when the working folder changes. */
export const STARTING_FOLDER: string = process.cwd();

/** The nearest folder that looks like the top of a project, so that all its subfolders share one database. */
export function projectRoot(): string {
  const marker = findUp(['.remand', 'remand.config.ts', 'package.json'], { cwd: STARTING_FOLDER });
  return marker === undefined ? STARTING_FOLDER : dirname(marker);
}
