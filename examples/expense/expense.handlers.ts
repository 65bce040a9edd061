import { appendFile, mkdir } from 'node:fs/promises';
import { implement } from './expense.gen.js';

export default implement({
  // Only the requester can act on a no, so a step that has been sent back pauses and asks them.
  submit: ({ input, findings, previous, resumed, suspend }) => {
    if (findings.length === 0) return input;
    return resumed ?? suspend(previous ?? input);
  },

  // A waived approval has no output, and the types say so.
  pay: async ({ outputs, idempotencyKey }) => {
    const payment = {
      ...outputs.submit,
      costCentre: outputs.finance?.form.costCentre ?? 'petty cash',
      billable: outputs.finance?.form.billable ?? false,
      idempotencyKey,
    };
    await mkdir(new URL('out', import.meta.url), { recursive: true });
    await appendFile(new URL('out/payments.jsonl', import.meta.url), `${JSON.stringify(payment)}\n`);
  },
});
