import type { Command } from 'commander';
import { type AnswerOptions, addAnswerOptions } from '../options/common.js';

interface RefuseOptions extends AnswerOptions {
  note?: string;
  target?: string;
}

export function addRefuse(program: Command): void {
  const command = program
    .command('refuse')
    .description('say no, with a note, and resume the run')
    .option('--note <text>', 'what to fix (required; asked for at a terminal)')
    .option('--target <label>', 'the step to send it back to, if the gate offers several');
  addAnswerOptions(command).action(refuse);
}

async function refuse(requestId: string, options: RefuseOptions): Promise<void> {
  const { answerRequest } = await import('../answering/answer.js');
  const { suggestOption } = await import('../options/json.js');
  await answerRequest(requestId, 'refuse', options, async ({ request, prompts, submit }) => {
    const { targets } = request;
    const note = options.note ?? (await prompts?.text(targets.length > 0 ? 'What should be fixed' : 'Why not'));
    const target =
      options.target ?? (targets.length > 1 ? await prompts?.choice('Send it back to', targets) : undefined);
    return submit({ approved: false, note, target }).catch(suggestOption(note, '--note', 'what to fix'));
  });
}
