import { step, wait, workflow } from 'remand';

export default workflow('order', {
  steps: [step('ship')],
  finally: [wait('cool-off', { for: '1d' }), step('archive')],
});
