// Features that compare two versions of a workflow.
import assert from 'node:assert/strict';
import { git } from '../../projects.mjs';
import { endedRun, startPaused } from './scenarios.mjs';

/** Regions, ten abreast, of a step and a check. The second version has smaller budgets, and another last step. */
const rollout = (size, budget, last) => ({
  options: `steps: [
    ...range(${size}, (n) => [
      step('build' + n, { output: z.object({ version: z.int() }), needs: n < 10 ? [] : ['test' + (n - 10)] }),
      check('test' + n, { needs: ['build' + n], target: 'build' + n, maxKickbacks: ${budget} }),
    ]).flat(),
    approval('release', { question: 'Release these?', about: 'input', final: true }),
    step('${last}', { output: z.int() }),
  ]`,
  handlers: `...named('build', ${size}, (version) => () => ({ version })),
    ...named('test', ${size}, () => () => ({ approved: true })), ${last}: () => 1`,
});

/** Stages, ten abreast, whose approvals are waived up to a limit. */
const payouts = (size, limit) => ({
  options: `steps: range(${size}, (n) => [
    step('quote' + n, { output: z.object({ amount: z.number() }), needs: n < 10 ? [] : ['pay' + (n - 10)] }),
    approval('allow' + n, { question: 'Pay this?', needs: ['quote' + n], waiveWhen: { ['quote' + n + '.amount']: { lte: ${limit} } }, final: true }),
    step('pay' + n, { irreversible: true, needs: ['allow' + n] }),
  ]).flat()`,
  handlers: '',
});

export const CHANGES = {
  migration: {
    counts: 'pairs of nodes',
    size: 200,
    needs: 'migrate',
    before: (size) => rollout(size, 2, 'notify'),
    workflow: (size) => rollout(size, 1, 'announce'),
    async prepare(engine, workflow, trial) {
      const { requests } = await startPaused(engine, workflow, trial);
      await engine.answer(requests[0], { by: 'dana', approved: true });
    },
    async act(door, { id }) {
      await door.migrate(id);
      await door.finish(id);
    },
    verify: async (engine, { id }) => assert.equal((await endedRun(engine, id)).outputs.announce, 1),
  },

  diff: {
    counts: 'weakened gates',
    size: 50,
    needs: 'diff',
    storeless: 'it reads no store',
    before: (size) => payouts(size, 100),
    workflow: (size) => payouts(size, 200),
    prepare(_engine, _workflow, { project, projectBefore }) {
      git(project, 'init');
      git(project, '--work-tree', projectBefore, 'add', ':/grid.*');
      git(project, 'commit', '--allow-empty', '--message', 'Before');
    },
    async act(door, { size }) {
      assert.equal(new Set((await door.diff()).match(/weaker +allow\d+/g)).size, size);
    },
  },
};
