import { approval, step, workflow } from 'remand';

export default workflow('ship', {
  steps: [
    step('plan', { maxKickbacks: 2 }),
    step('implement'),
    approval('approve', { question: 'Ship it?', target: 'implement', maxKickbacks: 1 }),
  ],
});
