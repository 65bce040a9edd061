import { approval, step, workflow } from 'remand';

export default workflow('ship', {
  steps: [
    step('design', { maxKickbacks: 1 }),
    step('implement', { maxKickbacks: 2 }),
    approval('approve', { question: 'Ship it?', target: ['implement', 'design'] }),
  ],
});
