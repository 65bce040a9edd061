import type { Restoration } from '../../runtime/stores/sqlite/backup/restore.js';
import { counted, printable } from '../../schemas/values/text.js';
import type { StoreOptions } from '../options/common.js';
import { command } from './command.js';
import { columns, paragraphs } from './text.js';

const REASONS = {
  effect: 'an irreversible step or an undo has run since',
  stop: 'it was refused or cancelled since, and would go on',
  exclusive: 'it has ended since, and a run that stays has its exclusive key',
  pruned: 'it has ended and been pruned since',
};

export function describeRestoration(restoration: Restoration, store: StoreOptions): string[] {
  const { takenAt, runs, tokens, replaced, damaged } = restoration;
  const source = takenAt ? `the backup of ${printable(takenAt)}` : 'a copy that has no tokens or webhooks';
  const removed = runs.removed > 0 ? ` Removed ${counted(runs.removed, 'later run')}.` : '';
  const revoked = tokens?.stillRevoked ? ` Left ${counted(tokens.stillRevoked, 'token')} revoked.` : '';
  return paragraphs([
    [`Restored ${counted(runs.restored, 'run')} from ${source}.${removed}${revoked}`],
    section(
      'These runs were not taken back (--rewind-all does that):',
      runs.kept.map(({ id, reason }) => [printable(id), REASONS[reason]]),
    ),
    section(
      'These runs may have come to an irreversible step after the backup. Find out before you let them go on:',
      runs.uncertain.map(({ id, isHeld, isWaiting }) => [
        printable(id),
        isHeld
          ? `${isWaiting ? 'once its turn or time has come, ' : ''}no worker takes it until: ${command(store, 'resume', id)}`
          : 'it waits for an answer or a retry',
      ]),
    ),
    section(
      'These tokens work again. Revoke any that you had revoked after the backup:',
      (tokens?.uncertain ?? []).map(({ id, name }) => [printable(id), printable(name)]),
    ),
    section(
      'The database was damaged, so restart any process that has it open. It is now:',
      damaged.map((path) => [printable(path)]),
    ),
    damaged.length > 0
      ? section('The rest of what was there is saved in:', replaced ? [[printable(replaced)]] : [])
      : section('To undo this restore:', replaced ? [[command(store, 'restore', replaced)]] : []),
  ]);
}

function section(heading: string, rows: readonly string[][]): string[] {
  return rows.length === 0 ? [] : [heading, ...columns(rows, '  ')];
}
