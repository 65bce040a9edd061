import type { Command } from 'commander';
import { type AnswerOptions, addAnswerOptions, collect } from '../options/common.js';

interface RefuseOptions extends AnswerOptions {
  note?: string;
  target?: string;
  item?: string[];
}

export function addRefuse(program: Command): void {
  const command = program
    .command('refuse')
    .description('say no, with a note, and resume the run')
    .option('--note <text>', 'what to fix (required; asked for at a terminal)')
    .option('--target <label>', 'the step to send it back to, if the gate offers several')
    .option(
      '--item <key>',
      'an item to redo, if that step is in an earlier list; repeat it for more (default: all)',
      collect,
    );
  addAnswerOptions(command).action(refuse);
}

async function refuse(requestId: string, options: RefuseOptions): Promise<void> {
  const { answerRequest } = await import('../answering/answer.js');
  const { suggestOption } = await import('../options/json.js');
  const { pickableKeys } = await import('../render/request.js');
  await answerRequest(requestId, 'refuse', options, async ({ request, prompts, submit }) => {
    const { targets, routes } = request;
    const note = options.note ?? (await prompts?.text(targets.length > 0 ? 'What should be fixed' : 'Why not'));
    const target =
      options.target ?? (targets.length > 1 ? await prompts?.choice('Send it back to', targets) : undefined);
    const keys = pickableKeys(routes.find((route) => route.target === (target ?? targets[0])));
    const items =
      options.item ?? (keys.length > 0 ? await prompts?.someItems('Which items should be redone', keys) : undefined);
    return submit({ approved: false, note, target, items }).catch(suggestOption(note, '--note', 'what to fix'));
  });
}
