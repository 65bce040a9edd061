// Features in which one run takes many calls. Where a door is to make fewer, the set-up makes the first ones.
import assert from 'node:assert/strict';
import { eachOrder, endedRun, LIST_ORDERS, range, startPaused } from './scenarios.mjs';

/** `call(door, trial, n)` makes the nth call. The set-up passes it the engine, in the shape of a door. */
function manyCalls(call) {
  const firstTimed = ({ size, calls }) => Math.max(0, size - calls);
  return {
    async prepare(engine, workflow, trial) {
      const paused = await startPaused(engine, workflow, trial);
      const door = {
        answer: (id, answer) => engine.answer(id, { groups: ['staff'], ...answer }),
        send: (id, label, value, key) => engine.send(id, label, value, { key }),
      };
      for (let n = 0; n < firstTimed(trial); n++) await call(door, { ...trial, ...paused }, n);
      await engine.resume(trial.id);
      return paused;
    },
    async act(door, trial) {
      for (let n = firstTimed(trial); n < trial.size; n++) await call(door, trial, n);
      await door.finish(trial.id);
    },
  };
}

export const ANSWERS = {
  quorums: {
    counts: 'yeses',
    size: 100,
    sizeOnTemporal: 5,
    people: (size) => range(size, (n) => `voter${n}`),
    workflow: (size) => ({
      options: `steps: [
        approval('vote', { question: 'Adopt this?', approvers: ['@staff'], quorum: ${size}, excludeStarter: true, final: 'decline' }),
        step('tally', { output: z.int() }),
      ]`,
      handlers: 'tally: ({ outputs }) => outputs.vote.approvals.length',
    }),
    ...manyCalls((door, { requests }, n) => door.answer(requests[0], { by: `voter${n}`, approved: true })),
    verify: async (engine, { id, size }) => assert.equal((await endedRun(engine, id)).outputs.tally, size),
  },

  'each-answers': {
    counts: 'items, each approved',
    size: 50,
    sizeOnTemporal: 3,
    workflow: () => ({
      options: `steps: [${eachOrder(
        `approval('allow', { question: 'Ship this?', final: 'decline', timeout: '1d' }), step('ship', { output: z.int() })`,
      )}]`,
      handlers: `${LIST_ORDERS}, ship: ({ item }) => item.total`,
    }),
    ...manyCalls((door, { requests }, n) => door.answer(requests[n], { by: 'dana', approved: true })),
    async verify(engine, { id, size }) {
      const { orders } = (await endedRun(engine, id)).outputs;
      assert.equal(orders.filter(({ item, outputs }) => outputs.ship === item.total).length, size);
    },
  },

  waits: {
    counts: 'messages',
    size: 50,
    sizeOnTemporal: 3,
    // The messages come in the reverse of the order in which their waits began.
    workflow: () => ({
      options: `steps: [${eachOrder(`wait('paid', { message: z.int(), key: 'item.id', timeout: '1d' })`)}]`,
      handlers: LIST_ORDERS,
    }),
    ...manyCalls((door, { id, size }, n) => door.send(id, 'paid', size - 1 - n, `order-${size - 1 - n}`)),
    async verify(engine, { id, size }) {
      const { orders } = (await endedRun(engine, id)).outputs;
      assert.equal(orders.filter(({ item, outputs }) => outputs.paid === item.total).length, size);
    },
  },
};
