import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import { approval, artifact, step, wait, workflow } from '../../compiler/dsl/index.js';
import { build } from './build.js';

/** All at once, it asks, waits for a message and, if its input says so, fails or is left in doubt. */
export const order = build(
  workflow('order', {
    description: 'Ships an order once it is paid for',
    input: z.object({ customer: z.string().min(2), trouble: z.enum(['none', 'crash', 'doubt']).default('none') }),
    starters: ['@sales'],
    steps: [
      step('terms', { output: artifact() }),
      approval('review', {
        question: 'Take this order?',
        about: ['input', 'terms'],
        final: true,
        approvers: ['dana', 'ana'],
        delegable: ['@legal'],
      }),
      wait('paid', { needs: [], message: z.object({ amount: z.number().positive() }), senders: ['bank'] }),
      step('pack', { needs: [], output: z.string() }),
      step('book', { needs: [], irreversible: true, output: z.object({ receipt: z.string() }) }),
    ],
  }),
  {
    terms: (context) => context.artifact(fileURLToPath(new URL('../../LICENSE', import.meta.url))),
    pack({ input, attempt }) {
      if (input.trouble === 'crash' && attempt === 1) throw new Error('the printer has jammed');
      return 'SECRET-run';
    },
    book({ input }) {
      if (input.trouble === 'doubt') throw new Error('the courier did not answer');
      return { receipt: 'R-1' };
    },
  },
);
