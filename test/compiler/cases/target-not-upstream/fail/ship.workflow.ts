import { approval, step, workflow } from 'remand';

export default workflow('ship', {
  steps: [
    step('analyse'),
    step('implement'),
    approval('approve', { question: 'Ship it?', target: 'deploy', maxKickbacks: 1 }),
    step('deploy'),
  ],
});
