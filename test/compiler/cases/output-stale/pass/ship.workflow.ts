import { approval, step, workflow } from 'remand';

export default workflow('ship', {
  steps: [
    step('build'),
    // Added since the last compile.
    approval('approve', { question: 'Ship it?', final: true }),
  ],
});
