import type { Command } from 'commander';
import { type AnswerOptions, addAnswerOptions } from '../options/common.js';

interface ApproveOptions extends AnswerOptions {
  note?: string;
  form?: string;
}

export function addApprove(program: Command): void {
  const command = program
    .command('approve')
    .description('say yes, and resume the run')
    .option('--note <text>', 'a remark for the log')
    .option(
      '--form <json|@file>',
      'the form, or the fields in which it differs from its prefill (asked for at a terminal)',
    );
  addAnswerOptions(command).action(approve);
}

async function approve(requestId: string, options: ApproveOptions): Promise<void> {
  const { answerFilled } = await import('../answering/filled-answer.js');
  await answerFilled(requestId, 'approve', options);
}
