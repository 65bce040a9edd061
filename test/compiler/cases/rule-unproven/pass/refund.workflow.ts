import { approval, requireHumanBefore, step, workflow } from 'remand';
import { z } from 'zod';

export default workflow('refund', {
  input: z.object({ amount: z.number() }),
  steps: [
    step('draft'),
    approval('approve', { question: 'Refund this?', waiveWhen: { 'input.amount': { lte: 1000 } }, final: true }),
    step('pay', { irreversible: true }),
  ],
  rules: [requireHumanBefore('pay', { id: 'HITL-01', when: { 'input.amount': { gt: 1000 } } })],
});
