import { check, step, workflow } from 'remand';
import { z } from 'zod';

const remedy = z.enum(['refund', 'credit']);

export default workflow('incident', {
  description: 'Finds out why customers were overcharged, and pays them back.',
  input: z.object({ amount: z.number().positive().describe('What customers were overcharged in all.') }),
  steps: [
    step('triage', { output: z.object({ service: z.string(), errors: z.int() }) }),
    step('diagnose', { output: z.object({ minutes: z.int(), evidence: z.array(z.string()) }) }),
    check('conclusive', { target: 'diagnose', maxKickbacks: 3 }),
    step('chooseRemedy', {
      output: remedy,
      suspend: {
        question: 'How should customers be paid back?',
        detail: z.object({ amount: z.number(), evidence: z.array(z.string()) }),
        value: z.object({ remedy }),
        approvers: 'starter',
      },
    }),
    // No approval is declared: rule HITL-01 in remand.config.ts holds this step when the amount calls for one.
    step('applyRemediation', { tags: ['moves-money'], irreversible: true }),
  ],
});
