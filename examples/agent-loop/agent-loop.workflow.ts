import { approval, check, requireHumanBefore, step, workflow } from 'remand';
import { z } from 'zod';

export default workflow('agent-loop', {
  description: 'A writer changes code until the checks pass and a person agrees, and only then is it merged.',
  input: z.object({ task: z.string().default('Add slugify(title), which turns a title into a URL slug') }),
  steps: [
    step('checkout', { output: z.object({ repository: z.string() }) }),
    step('plan', { output: z.string() }),
    step('implement', { output: z.object({ commit: z.string(), code: z.string() }), retries: 2, timeout: '5m' }),
    check('lint', { needs: ['implement'], target: 'implement', maxKickbacks: 2, timeout: '1m' }),
    check('tests', { needs: ['implement'], target: 'implement', maxKickbacks: 3, timeout: '5m' }),
    approval('review', {
      question: 'Merge this change?',
      approvers: 'starter',
      target: ['implement', 'plan'],
      maxKickbacks: 2,
    }),
    step('merge', { irreversible: true }),
  ],
  rules: [requireHumanBefore('merge', { id: 'HUMAN-REVIEW' })],
});
