import type { AnswerOptions } from '../options/common.js';
import { readJsonOption, suggestOption } from '../options/json.js';
import { answerRequest, FILLED_PART } from './answer.js';
import { fillIn } from './fill-in.js';
import { missingTemplate, overPrefill } from './prefill.js';

/** A yes with its form, or a reply with its value. Either comes from an option, the prefill, or a terminal. */
export async function answerFilled(
  requestId: string,
  verb: 'approve' | 'reply',
  options: AnswerOptions & { note?: string; form?: string; value?: string },
): Promise<void> {
  const name = FILLED_PART[verb];
  const flag = `--${name}`;
  const given = await readJsonOption(flag, options[name]);
  await answerRequest(requestId, verb, options, ({ request, prompts, submit }) => {
    const send = (filled: unknown) =>
      submit(verb === 'reply' ? { value: filled } : { approved: true, note: options.note, form: filled });
    if (prompts && (request.form || verb === 'reply'))
      return fillIn(prompts, { name, schema: request.form, prefill: request.prefill, given, submit: send });
    return send(overPrefill(request, given)).catch(suggestOption(given, flag, missingTemplate(request)));
  });
}
