import { approval, requireHumanBefore, step, workflow } from 'remand';

export default workflow('refund', {
  steps: [approval('approve', { question: 'Refund this?', final: true }), step('pay', { tags: ['payment'] })],
  rules: [requireHumanBefore({ tag: 'payments' }, { id: 'HITL-01' })],
});
