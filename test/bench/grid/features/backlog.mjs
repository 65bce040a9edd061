// Features whose size is that of the store.
import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { endedRun, range } from './scenarios.mjs';

/** Dana's requests are the newest, so a search that reads from the oldest has to pass all the others. */
const DANAS = 5;

const countOld = (text) => new Set(text.match(/old-\d+/g)).size;
const startFor = (engine, workflow, id, reviewer) => engine.start(workflow, { reviewer }, { id, by: 'sam' });

/** A run in four is declined, and the others wait for one of fifty people. */
async function fill(engine, workflow, size, atOnce) {
  const add = async (n) => {
    const by = n < size - DANAS ? `reviewer${n % 50}` : 'dana';
    const { requests } = await startFor(engine, workflow, `old-${n}`, by);
    if (n % 4 > 0 || by === 'dana') return;
    await engine.answer(requests[0].id, { by, groups: ['staff'], approved: false, note: 'No' }, { drive: true });
  };
  for (let first = 0; first < size; first += atOnce) {
    await Promise.all(range(Math.min(atOnce, size - first), (n) => add(first + n)));
  }
  // Temporal's listings lag behind its writes.
  while ((await engine.countRequests({ for: 'dana', groups: ['staff'] })) < Math.min(size, DANAS))
    await setTimeout(100);
}

const FILLED = {
  counts: 'runs in the store',
  size: 1000,
  sizeOnTemporal: 15,
  fill,
  workflow: () => ({
    input: 'z.object({ reviewer: z.string() })',
    options: `steps: [
      step('claim', { output: z.object({ reference: z.string(), amount: z.int() }) }),
      approval('review', { question: 'Pay this claim?', approvers: { from: 'input.reviewer', within: ['@staff'] }, final: 'decline', timeout: '30d' }),
      step('pay', { irreversible: true }),
    ]`,
    handlers: `claim: ({ runId }) => ({ reference: 'Claim of ' + runId, amount: 120 }), pay() {}`,
  }),
};

const lookup = (act, more) => ({ ...FILLED, isLookup: true, act, ...more });

/** Each call gets a run of its own, which the door has not read before. */
const FRESH_RUNS = {
  people: () => ['erin'],
  async prepare(engine, workflow, { id, calls }) {
    const runs = await Promise.all(range(calls, (n) => startFor(engine, workflow, `${id}-${n}`, 'erin')));
    return { requests: runs.map(({ requests }) => requests[0].id) };
  },
};

export const BACKLOG = {
  audit: { ...FILLED, needs: 'audit', act: async (door, { size }) => assert.equal(countOld(await door.audit()), size) },

  listings: { ...FILLED, act: async (door, { size }) => assert.equal(countOld(await door.runs(size + 10_000)), size) },

  'first-page': lookup(async (door) => assert.equal(countOld(await door.pending('dana')), DANAS)),

  'inbox-page': lookup(async (door) => assert.equal(countOld(await door.page('/', 'dana')), DANAS), { needs: 'page' }),

  'one-request': lookup(
    async (door, { id, requests }, n) => assert((await door.request(requests[n])).includes(`Claim of ${id}-${n}`)),
    FRESH_RUNS,
  ),

  'one-answer': lookup(
    async (door, { id, requests }, n) => {
      await door.answer(requests[n], { by: 'erin', approved: true });
      await door.finish(`${id}-${n}`);
    },
    {
      ...FRESH_RUNS,
      verify: (engine, { id, calls }) => Promise.all(range(calls, (n) => endedRun(engine, `${id}-${n}`))),
    },
  ),
};
