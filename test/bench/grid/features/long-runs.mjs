// Features that read one long run, in a process that has not met it before.
import assert from 'node:assert/strict';
import { eachOrder, LIST_ORDERS, startPaused } from './scenarios.mjs';

/** Every item is sent back once, so none is folded away as routine. The whole is then reviewed for a second time. */
const LONG_RUN = {
  counts: 'items',
  size: 200,
  workflow: () => ({
    options: `steps: [
      ${eachOrder(`step('label', { output: z.string() }), check('legible', { target: 'label', maxKickbacks: 1 })`)},
      approval('review', { question: 'Print these?', target: 'label', maxKickbacks: 1 }),
    ]`,
    handlers: `${LIST_ORDERS},
      label: ({ key, round }) => 'Label ' + round + ' of ' + key,
      legible: ({ key, round }) => (round > 1 ? { approved: true } : { approved: false, note: 'Smudged: ' + key })`,
  }),
  async prepare(engine, workflow, trial) {
    const [first] = (await startPaused(engine, workflow, trial)).requests;
    const { requests } = await engine.answer(first, { by: 'dana', approved: false, note: 'Larger' }, { drive: true });
    return { request: requests[0].id };
  },
};

export const LONG_RUNS = {
  timeline: {
    ...LONG_RUN,
    async act(door, { id, size }) {
      assert.equal(new Set((await door.timeline(id)).match(/Smudged: order-\d+/g)).size, size);
    },
  },

  pages: {
    ...LONG_RUN,
    needs: 'page',
    async act(door, { id, request, size }) {
      assert((await door.page(`/runs/${id}`)).includes(`order-${size - 1}`), "the run's page lacks the last item");
      assert((await door.page(`/requests/${request}`)).includes('What changed'), "the request's page has no diff");
    },
  },
};
