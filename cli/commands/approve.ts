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
  const { answerRequest } = await import('../answering/answer.js');
  const { fillIn } = await import('../answering/fill-in.js');
  const { readJsonOption, suggestOption } = await import('../options/json.js');
  const { missingTemplate, overPrefill } = await import('../answering/prefill.js');
  const given = await readJsonOption('--form', options.form);
  await answerRequest(requestId, 'approve', options, ({ request, prompts, submit }) => {
    const sayYes = (form: unknown) => submit({ approved: true, note: options.note, form });
    if (!prompts || !request.form)
      return sayYes(overPrefill(request, given)).catch(suggestOption(given, '--form', missingTemplate(request)));
    return fillIn(prompts, { name: 'form', schema: request.form, prefill: request.prefill, given, submit: sayYes });
  });
}
