// The parts that scenarios have in common.
import assert from 'node:assert/strict';

export const range = (length, make) => Array.from({ length }, (_, index) => make(index));

export async function startAndFinish(door, { workflow, size, id }) {
  await door.start(workflow, { size }, id);
  await door.finish(id);
}

export async function startPaused(engine, workflow, { size, id }) {
  const { status, requests } = await engine.start(workflow, { size }, { id, by: 'sam' });
  assert.equal(status, 'paused');
  return { requests: requests.map((request) => request.id) };
}

export function answerAndFinish(answer) {
  return async (door, { id, requests }) => {
    await door.answer(requests[0], { by: 'dana', ...answer });
    await door.finish(id);
  };
}

export async function endedRun(engine, id, status = 'passed') {
  const run = await engine.get(id);
  assert.equal(run.status, status, `the run is ${run.status}: ${JSON.stringify(run.failures)}`);
  return run;
}

export async function countEvents(engine, id, type) {
  return (await engine.events(id)).filter((event) => event.type === type).length;
}

/** The source of an `each` over `size` orders, and of the handler that lists them. */
export const eachOrder = (steps, options = '') =>
  `step('list', { output: z.array(z.object({ id: z.string(), total: z.int() })).min(1) }),
  each('orders', { over: 'list', key: 'id', maxItems: 10_000, ${options} steps: [${steps}] })`;

export const LIST_ORDERS = `list: ({ input }) => range(input.size, (total) => ({ id: 'order-' + total, total }))`;
