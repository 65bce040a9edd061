import { step, workflow } from 'remand';

export default workflow('ship', {
  steps: [step('test'), step('build'), step('test-build')],
});
