import { step, workflow } from 'remand';

export default workflow('release', {
  steps: [step('publish')],
});
