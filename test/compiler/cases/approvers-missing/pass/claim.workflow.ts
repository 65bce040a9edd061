import { approval, step, workflow } from 'remand';
import { z } from 'zod';

export default workflow('claim', {
  steps: [
    step('submit', { suspend: { question: 'How much?', value: z.number(), approvers: 'starter' } }),
    approval('finance', { question: 'Pay this?', approvers: ['@finance'], final: true }),
  ],
});
