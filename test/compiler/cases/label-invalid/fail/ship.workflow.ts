import { step, workflow } from 'remand';

export default workflow('ship', {
  steps: [step('run tests')],
});
