import { step, wait, workflow } from 'remand';

export default workflow('order', {
  steps: [step('ship'), wait('cool-off', { for: '1d' })],
  finally: [step('archive')],
});
