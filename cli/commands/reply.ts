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
  const { answerRequest } = await import('../answering/answer.js');
  const { fillIn } = await import('../answering/fill-in.js');
  const { readJsonOption, suggestOption } = await import('../options/json.js');
  const { missingTemplate, overPrefill } = await import('../answering/prefill.js');
  const given = await readJsonOption('--value', options.value);
  await answerRequest(requestId, 'reply', options, ({ request, prompts, submit }) => {
    const send = (value: unknown) => submit({ value });
    if (!prompts)
      return send(overPrefill(request, given)).catch(suggestOption(given, '--value', missingTemplate(request)));
    return fillIn(prompts, { name: 'value', schema: request.form, prefill: request.prefill, given, submit: send });
  });
}
