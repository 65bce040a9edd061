import { inspect } from 'node:util';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { step, workflow } from '../../../compiler/dsl/index.js';
import { run } from '../../../runtime/testing.js';
import { build } from '../../support/build.js';

const UPSTREAM = { count: 1, list: [1, 2] };

/** Gives what `look` makes of a fresh `outputs`, in a workflow that is padded to some size. */
async function seen(padding, look) {
  const fillers = Array.from({ length: padding }, (_, index) => `filler${index}`);
  const declaration = workflow('outputs', {
    steps: [
      step('aside', { output: z.string() }),
      step('count', { output: z.number(), needs: [] }),
      step('list', { output: z.array(z.number()), needs: ['count'] }),
      step('look', { needs: ['list'] }),
      ...fillers.map((label) => step(label)),
    ],
  });
  let result: unknown;
  const handlers = {
    ...Object.fromEntries(fillers.map((label) => [label, () => {}])),
    aside: () => 'not upstream',
    count: () => 1,
    list: () => [1, 2],
    look({ outputs }) {
      result = look(outputs);
    },
  };
  expect(await run(build(declaration, handlers), {})).toMatchObject({ status: 'passed', outputs: UPSTREAM });
  return result;
}

test.each([0, 150])('outputs behave as a plain object of the handler’s own, beside %i more nodes', async (padding) => {
  const looks = [
    [(outputs) => [outputs.list, outputs.aside, outputs.nothing], [[1, 2], undefined, undefined]],
    [(outputs) => ['count' in outputs, 'aside' in outputs, Object.hasOwn(outputs, 'list')], [true, false, true]],
    [(outputs) => ({ ...outputs }), UPSTREAM],
    [(outputs) => JSON.parse(JSON.stringify(Object.freeze(outputs))), UPSTREAM],
    [(outputs) => inspect(outputs), '{ count: 1, list: [ 1, 2 ] }'],
    [(outputs) => outputs.list.push(3) && outputs.list, [1, 2, 3]],
    [(outputs) => ({ ...Object.assign(outputs, { count: 2, list: [] }) }), { count: 2, list: [] }],
    [(outputs) => delete outputs.count && Object.keys(outputs), ['list']],
  ];
  for (const [look, expected] of looks) expect(await seen(padding, look), String(look)).toEqual(expected);
});
