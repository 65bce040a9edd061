import { approval, requireHumanBefore, step, workflow } from 'remand';
import { z } from 'zod';

const letter = z.object({ subject: z.string().min(1), body: z.string().min(1) });

export default workflow('contract', {
  description: 'Has a contract reviewed by everyone who is named for it, then sends it with a covering letter.',
  input: z.object({ party: z.string().min(1), terms: z.string().min(1), reviewers: z.array(z.string()).min(1) }),
  steps: [
    step('draft', {
      output: z.string(),
      suspend: {
        question: 'The contract was sent back. What should its terms be now?',
        value: z.object({ terms: z.string().min(1) }),
        approvers: 'starter',
      },
    }),
    approval('review', {
      question: 'Do you agree to this contract?',
      // The starter picks the reviewers, so `within` keeps them from picking just anyone.
      approvers: { from: 'input.reviewers', within: ['@staff'] },
      quorum: 'all',
      excludeStarter: true,
      delegable: ['@legal'],
      recall: true,
      remind: '1d',
      target: 'draft',
      maxKickbacks: 3,
    }),
    step('cover', { output: letter }),
    approval('sign', {
      question: 'Send the contract with this letter?',
      about: ['draft'],
      approvers: ['@directors'],
      form: letter,
      prefill: { subject: 'cover.subject', body: 'cover.body' },
      final: 'decline',
    }),
    step('send', { irreversible: true }),
  ],
  rules: [requireHumanBefore('send', { id: 'SIGN-1' })],
});
