import { listed } from '../../runtime/presentation/terms.js';
import { CommandError, EXIT } from '../process/exit.js';

const MOST_NAMES = 10;

/** Each name once, however many versions it has. */
export function namesOf(workflows: readonly { name: string }[]): string[] {
  return [...new Set(workflows.map(({ name }) => name))];
}

export function unknownWorkflow(name: string, place: string, workflows: readonly { name: string }[]): CommandError {
  const names = namesOf(workflows).map((known) => `"${known}"`);
  const shown = names.slice(0, MOST_NAMES - 1);
  const known = listed(names.length > MOST_NAMES ? [...shown, `${names.length - shown.length} more`] : names);
  return new CommandError('workflow-unknown', `there is no workflow "${name}": ${place} has ${known}`, EXIT.usage);
}
