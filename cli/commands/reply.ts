import type { Command } from 'commander';
import { type AnswerOptions, addAnswerOptions } from '../options/common.js';

interface ReplyOptions extends AnswerOptions {
  value?: string;
}

export function addReply(program: Command): void {
  const command = program
    .command('reply')
    .description('give a paused step the value it asked for, and resume the run')
    .option(
      '--value <json|@file>',
      'the value, or the fields in which it differs from its prefill (asked for at a terminal)',
    );
  addAnswerOptions(command).action(reply);
}

async function reply(requestId: string, options: ReplyOptions): Promise<void> {
  const { answerFilled } = await import('../answering/filled-answer.js');
  await answerFilled(requestId, 'reply', options);
}
