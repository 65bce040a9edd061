import { step, workflow } from 'remand';

const regions = JSON.parse('{}');

export default workflow('ship', {
  steps: [...regions.enabled.map((region: string) => step(`deploy-${region}`))],
});
