import { step, workflow } from 'remand';

export default workflow('ship', {
  steps: [step('build'), step('lint', { needs: [] }), step('deploy', { needs: ['lint', 'build'] })],
});
