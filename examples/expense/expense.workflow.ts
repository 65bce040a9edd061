import { approval, requireHumanBefore, step, workflow } from 'remand';
import { z } from 'zod';

const expense = z.object({ amount: z.number().positive(), purpose: z.string().min(1) });

export default workflow('expense', {
  description: 'Pays small expenses at once, and larger ones when finance agrees.',
  input: expense,
  steps: [
    step('submit', {
      output: expense,
      suspend: {
        question: 'Finance sent this expense back. What should it say now?',
        detail: expense,
        value: expense,
        approvers: 'starter',
      },
    }),
    approval('finance', {
      question: 'Pay this expense?',
      waiveWhen: { 'submit.amount': { lte: 100 } },
      approvers: ['@finance'],
      excludeStarter: true,
      form: z.object({
        costCentre: z
          .string()
          .regex(/^CC-\d{3}$/, 'expected CC- and three digits')
          .describe('such as CC-204'),
        billable: z.boolean().default(false),
      }),
      escalate: { after: '2d', to: ['@directors'] },
      timeout: '5d',
      onTimeout: 'refuse',
      target: 'submit',
      maxKickbacks: 2,
    }),
    step('pay', { irreversible: true }),
  ],
  // Raise the amount in `waiveWhen` above this one, and the build fails.
  rules: [requireHumanBefore('pay', { id: 'SPEND-100', when: { 'submit.amount': { gt: 100 } } })],
});
