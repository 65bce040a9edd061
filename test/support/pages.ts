import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { split } from 'shlex';
import { CHECKOUT, type Folder, requestIn } from './cli.js';

export const read = (page: string) => readFileSync(join(CHECKOUT, page), 'utf8');

/** Writes out each block of a page whose first line is a comment with a file name. */
export function writeFilesIn(page: string, folder: Folder) {
  for (const [, text = '', name = ''] of read(page).matchAll(/^```ts\n(\/\/ (\S+\.m?ts)\n.*?)^```/gms))
    folder.write(name, text);
}

/** The arguments of each `remand` command on a page. */
export function commandsIn(page: string) {
  return [...read(page).matchAll(/^(?:\$ )?(?:npx )?remand (.*?)(?: +# .*)?$/gm)].map(([, line = '']) => split(line));
}

/** Runs commands as a reader would, with the latest request in place of `<request>`, and gives what each printed. */
export async function follow(folder: Folder, commands: string[][], request = '') {
  const printed: string[] = [];
  let latest = request;
  for (const words of commands) {
    const { code, stdout, stderr } = await folder.remand(
      ...words.map((word) => (word === '<request>' ? latest : word)),
    );
    if (code !== 0 && code !== 3) throw new Error(`remand ${words.join(' ')} exited with ${code}:\n${stdout}${stderr}`);
    if (/remand (approve|reply) /.test(stdout)) latest = requestIn(stdout);
    printed.push(stdout);
  }
  return printed;
}
