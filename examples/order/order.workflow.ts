import { approval, requireBefore, requireHumanBefore, step, wait, workflow } from 'remand';
import { z } from 'zod';

export default workflow('order', {
  description: 'Reserves stock, waits for the payment, and ships. An order that is not shipped is put right.',
  input: z.object({ product: z.enum(['lamp', 'desk']), quantity: z.int().min(1).max(20) }),
  // Orders for one product take turns, so two of them never count the same stock.
  exclusive: 'input.product',
  onFailure: 'end',
  steps: [
    step('reserve', { output: z.object({ total: z.number() }), undo: true }),
    step('charge', { output: z.object({ payment: z.string() }), undo: true }),
    wait('paid', { message: z.object({ receipt: z.string() }), key: 'charge.payment', timeout: '1h' }),
    approval('manager', {
      question: 'Ship this large order?',
      about: ['input', 'reserve', 'paid'],
      waiveWhen: { 'reserve.total': { lte: 500 } },
      final: 'decline',
    }),
    step('ship', { irreversible: true }),
  ],
  finally: [step('notify')],
  rules: [
    requireBefore('paid', 'ship', { id: 'PAID-FIRST' }),
    requireHumanBefore('ship', { id: 'LARGE-ORDER', when: { 'reserve.total': { gt: 500 } } }),
  ],
});
