import { expect, test } from 'vitest';
import { each, step } from '../../../compiler/dsl/index.js';
import { LIMITS } from '../../../schemas/values/limits.js';
import { ask, flow, listInput, text } from '../../support/flows.js';
import { yes } from '../conformance/play.js';
import { freshQueue, inspect, openEngine, serverForThisFile } from './server.js';

const address = await serverForThisFile();

test('a list of the greatest length runs, with a request open for every item, and another engine reads it', async () => {
  const place = { address, taskQueue: freshQueue() };
  const list = Array.from({ length: LIMITS.items }, (_, index) => `item-${index}`);
  const steps = [
    each('all', { over: 'input.list', maxItems: LIMITS.items, steps: [step('work', text), ask('review')] }),
  ];
  const many = flow({ input: listInput, steps });
  const engine = await openEngine({ ...place, workflows: [many] });
  const { id, requests } = await engine.start(many, { list });
  expect([many.calls('work').length, requests.length]).toEqual([list.length, list.length]);
  const segments = await inspect(place, id);
  console.info(
    `history of ${list.length} items: ${segments.reduce((sum, { bytes }) => sum + bytes, 0)} bytes in ${segments.length} workflows`,
  );

  const other = await openEngine({ ...place, workflows: [] });
  expect((await other.answer(requests.at(-1).id, yes())).requests).toHaveLength(list.length - 1);
  expect(await other.cancel(id)).toMatchObject({ status: 'cancelled', requests: [] });
}, 600_000);
