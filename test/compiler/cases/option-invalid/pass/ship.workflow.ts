import { step, workflow } from 'remand';

export default workflow('ship', {
  steps: [step('build', { retries: 2 }), step('publish', { irreversible: true })],
});
