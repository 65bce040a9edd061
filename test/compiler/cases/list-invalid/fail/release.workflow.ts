import { each, step, workflow } from 'remand';

export default workflow('release', {
  steps: [each('targets', { over: ['linux', 'mac', 'linux'], steps: [step('build')] })],
});
