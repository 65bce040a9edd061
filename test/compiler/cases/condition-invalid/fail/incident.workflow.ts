import { step, workflow } from 'remand';
import { z } from 'zod';

export default workflow('incident', {
  input: z.object({ amount: z.number() }),
  steps: [
    step('triage', { output: z.object({ severity: z.enum(['low', 'high']) }) }),
    step('page', { when: { 'triage.severity': 'hihg' } }),
    step('refund', { when: { 'input.amuont': { gt: 0 } } }),
  ],
});
