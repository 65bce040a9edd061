import { each, step, workflow } from 'remand';

export default workflow('release', {
  steps: [each('targets', { over: ['linux', 'mac', 'windows'], steps: [step('build')] })],
});
