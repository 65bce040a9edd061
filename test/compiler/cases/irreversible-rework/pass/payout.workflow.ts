import { approval, step, workflow } from 'remand';

export default workflow('payout', {
  steps: [
    step('draft'),
    approval('approve', { question: 'Pay this?', target: 'draft', maxKickbacks: 1 }),
    step('pay', { needs: ['approve'], irreversible: true }),
  ],
});
