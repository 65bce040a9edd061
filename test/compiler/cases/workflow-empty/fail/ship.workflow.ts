import { workflow } from 'remand';

export default workflow('ship', {
  steps: [],
});
