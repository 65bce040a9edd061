import { approval, step, workflow } from 'remand';

export default workflow('ship', {
  steps: [
    step('implement', { maxKickbacks: 0 }),
    approval('approve', { question: 'Ship it?', target: 'implement', maxKickbacks: 2 }),
  ],
});
