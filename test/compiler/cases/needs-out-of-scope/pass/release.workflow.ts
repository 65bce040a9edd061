import { each, step, workflow } from 'remand';

export default workflow('release', {
  steps: [
    each('targets', { over: ['linux', 'mac'], steps: [step('build')] }),
    step('publish-all', { needs: ['targets'] }),
  ],
});
