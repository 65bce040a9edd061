import { approval, check, requireHumanBefore, step, workflow } from 'remand';
import { z } from 'zod';

const regionTotal = z.object({ region: z.string(), orders: z.int(), cents: z.int() });

export default workflow('ship-it', {
  description: 'Exports a sales report, and publishes it once a person has said yes.',
  input: z.object({ ticket: z.string().regex(/^[\w-]+$/, 'expected letters, digits and hyphens, such as T-1') }),
  steps: [
    step('analyse', { output: z.array(regionTotal) }),
    step('implement', { output: z.object({ csv: z.string() }) }),
    check('test', { target: 'implement', maxKickbacks: 3 }),
    approval('approve', {
      question: 'Publish this report?',
      target: 'implement',
      maxKickbacks: 1,
      approvers: 'anyone',
    }),
    step('deploy', { irreversible: true, output: z.object({ published: z.string() }) }),
  ],
  rules: [requireHumanBefore('deploy', { id: 'HITL-01' })],
});
