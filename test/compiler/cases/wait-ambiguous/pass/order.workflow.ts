import { check, step, wait, workflow } from 'remand';
import { z } from 'zod';

export default workflow('order', {
  input: z.object({ order: z.string() }),
  steps: [
    step('charge', { output: z.object({ intent: z.string() }) }),
    wait('paid', { message: z.object({ ok: z.boolean() }), key: 'charge.intent' }),
    check('settled', { target: 'charge', maxKickbacks: 1 }),
  ],
});
