import { appendFile, mkdir } from 'node:fs/promises';
import { implement } from './contract.gen.js';

export default implement({
  // After a no, the starter edits the terms as they last stood.
  draft: ({ input, findings, previous, resumed, suspend }) => {
    if (findings.length === 0) return input.terms;
    return resumed?.terms ?? suspend(undefined, { prefill: { terms: previous ?? input.terms } });
  },

  cover: ({ input }) => ({
    subject: `Contract with ${input.party}`,
    body: 'Please find our contract enclosed, and return a signed copy.',
  }),

  // What goes out is the letter as the director left it.
  send: async ({ input, outputs, idempotencyKey }) => {
    const sent = { to: input.party, ...outputs.sign.form, terms: outputs.draft, idempotencyKey };
    await mkdir(new URL('out', import.meta.url), { recursive: true });
    await appendFile(new URL('out/sent.jsonl', import.meta.url), `${JSON.stringify(sent)}\n`);
  },
});
