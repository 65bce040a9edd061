import { expect, test } from 'vitest';
import { check, workflow } from '../../compiler/dsl/index.js';
import { run } from '../../runtime/testing.js';
import { build } from '../support/build.js';

test.each([true, undefined, 'ok'])('a check that returns %j is told what a verdict looks like', async (verdict) => {
  const flow = build(workflow('flow', { steps: [check('lint', { final: true })] }), { lint: () => verdict });
  expect((await run(flow, {})).failures).toMatchObject([
    {
      code: 'output-invalid',
      message: expect.stringMatching(/expected { approved: true }, or { approved: false, note }$/),
    },
  ]);
});
