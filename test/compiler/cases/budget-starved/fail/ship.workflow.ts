import { approval, check, step, workflow } from 'remand';

export default workflow('ship', {
  steps: [
    step('implement', { maxKickbacks: 3 }),
    check('test', { target: 'implement', maxKickbacks: 3 }),
    approval('approve', { question: 'Ship it?', target: 'implement', maxKickbacks: 1 }),
  ],
});
