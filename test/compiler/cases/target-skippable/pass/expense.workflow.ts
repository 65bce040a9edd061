import { check, step, workflow } from 'remand';
import { z } from 'zod';

export default workflow('expense', {
  input: z.object({ amount: z.number() }),
  steps: [
    step('justify', { when: { 'input.amount': { gt: 1000 } } }),
    check('audit', { when: { 'input.amount': { gt: 5000 } }, target: 'justify', maxKickbacks: 1 }),
  ],
});
