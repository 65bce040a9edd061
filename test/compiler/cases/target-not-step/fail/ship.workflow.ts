import { approval, check, step, workflow } from 'remand';

export default workflow('ship', {
  steps: [
    step('implement'),
    check('test', { target: 'implement', maxKickbacks: 3 }),
    approval('approve', { question: 'Ship it?', target: 'test', maxKickbacks: 1 }),
  ],
});
