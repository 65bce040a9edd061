import { approval, step, workflow } from 'remand';

export default workflow('ship', {
  steps: [step('implement'), approval('approve', { question: 'Ship it?', target: 'implement', maxKickbacks: 1 })],
});
