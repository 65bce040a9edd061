import { step, workflow } from 'remand';

export default workflow('ship', {
  steps: [step('build', { needs: ['sign'] }), step('test', { needs: ['build'] }), step('sign', { needs: ['test'] })],
});
