import { join } from 'shlex';
import type { Remedy } from '../../runtime/presentation/problems.js';
import { withoutPassword } from '../../runtime/stores/postgres/connection/passwords.js';
import { printable } from '../../schemas/values/text.js';
import type { StoreOptions } from '../options/common.js';
import { colours } from '../process/output.js';

/** A command to paste into a shell, which reaches the same runs as the one that prints it. */
export function command(store: StoreOptions, name: string, ids: string | string[] = [], ...flags: string[]): string {
  // A copy installed in the project is not on the user's PATH, so it needs `npx`.
  const program = /node_modules[\\/]\.bin[\\/]/.test(process.argv[1] ?? '') ? ['npx', 'remand'] : ['remand'];
  const options = [...flags, ...storeFlags(store)];
  const operands = [ids].flat();
  const rest = operands.some((id) => id.startsWith('-')) ? [...options, '--', ...operands] : [...operands, ...options];
  return shellLine([...program, name, ...rest]);
}

export function remedyCommand({ command: name, operands, flags }: Remedy, store: StoreOptions): string {
  return command(store, name, operands, ...flags);
}

/** A sentence, and under it the command that it introduces. */
export function advice(sentence: string, line: string): string[] {
  return [sentence, `  ${colours.cyan(line)}`];
}

function storeFlags({ app, db, temporal, namespace, taskQueue }: StoreOptions): string[] {
  const flags = {
    '--app': app,
    '--db': db && withoutPassword(db),
    '--temporal': temporal,
    '--namespace': namespace,
    '--task-queue': taskQueue,
  };
  return Object.entries(flags).flatMap(([flag, value]) =>
    value === undefined ? [] : value === true ? [flag] : [flag, value],
  );
}

export function shellLine(words: string[]): string {
  return printable(join(words));
}
