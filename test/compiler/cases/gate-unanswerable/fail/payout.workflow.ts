import { approval, step, workflow } from 'remand';

export default workflow('payout', {
  steps: [
    step('draft'),
    approval('review', { question: 'Is it right?', approvers: ['ana', 'ben'], quorum: 2, final: true }),
    approval('release', { question: 'Pay it?', approvers: ['ben'], distinctFrom: ['review'], final: true }),
  ],
});
