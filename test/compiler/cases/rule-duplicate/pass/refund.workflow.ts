import { approval, atMost, requireHumanBefore, step, workflow } from 'remand';

export default workflow('refund', {
  steps: [approval('approve', { question: 'Refund this?', final: true }), step('pay')],
  rules: [requireHumanBefore('pay', { id: 'PAY-01' }), atMost('pay', 1, { id: 'PAY-02' })],
});
