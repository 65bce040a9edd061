import { implement } from './order.gen.js';
import { PRODUCTS, read, readAll, remove, write } from './shop.js';

export default implement({
  reserve: {
    run: async ({ input: { product, quantity }, idempotencyKey }) => {
      const { price, stock } = PRODUCTS[product];
      const others = await readAll(`reservations/${product}`);
      others.delete(idempotencyKey);
      const left = [...others.values()].reduce((rest, taken) => rest - Number(taken), stock);
      if (quantity > left) throw new Error(`only ${left} left`);
      await write(`reservations/${product}`, idempotencyKey, String(quantity));
      return { total: price * quantity };
    },
    // An undo is also called for a round that failed halfway, so it goes by the key that `run` had, not by its output.
    undo: ({ input, runKey }) => remove(`reservations/${input.product}`, runKey),
  },

  charge: {
    run: async ({ outputs, runId, idempotencyKey }) => {
      await write('payments', idempotencyKey, String(outputs.reserve.total));
      return { payment: `pay-${runId}` };
    },
    undo: async ({ runKey }) => {
      const amount = await read('payments', runKey);
      if (amount !== undefined) await write('reversals', runKey, amount);
    },
  },

  ship: ({ input, outputs, idempotencyKey }) =>
    write('shipments', idempotencyKey, `${input.quantity} × ${input.product}, receipt ${outputs.paid.receipt}`),

  notify: ({ outcome, runId, idempotencyKey }) => {
    const news = outcome.status === 'passed' ? 'is on its way' : `is off: ${outcome.note ?? outcome.status}`;
    return write('letters', idempotencyKey, `Order ${runId} ${news}`);
  },
});
