// Its worker polls every 100 ms or more, and `result()` every second. Neither is used: the worker is told to look as soon
// as there is work, which is its best case, and the same as Remand driving a run in the call that frees it.
import assert from 'node:assert/strict';
import { setImmediate } from 'node:timers/promises';
import { OpenWorkflow } from 'openworkflow';
import { BackendSqlite } from 'openworkflow/sqlite';

export function open({ db }) {
  const backend = BackendSqlite.connect(db);
  // It sets WAL and leaves `synchronous` at SQLite's default, which must be FULL for a fair race.
  const assertFull = () => assert.equal(backend.db.prepare('PRAGMA synchronous').get().synchronous, 2);

  /** Runs the one run that is ready, until it waits or ends. */
  async function drive(worker, workflowRunId) {
    assert.equal(await worker.tick(), 1);
    for (;;) {
      await setImmediate();
      const run = await backend.getWorkflowRun({ workflowRunId });
      if (run.status !== 'running' || run.workerId === null) return run;
    }
  }

  return {
    close() {
      assertFull();
      return backend.stop();
    },

    chain(length) {
      const client = new OpenWorkflow({ backend });
      const workflow = client.defineWorkflow({ name: `chain${length}` }, async ({ step }) => {
        let ran = 0;
        for (let index = 0; index < length; index++) await step.run({ name: `s${index}` }, () => void ran++);
        return ran;
      });
      const worker = client.newWorker();
      return async () => assert.equal((await drive(worker, (await workflow.run()).workflowRun.id)).output, length);
    },

    /** A person answers with a signal. What they are shown is the stored output of a step, so no request is written. */
    shipIt() {
      const client = new OpenWorkflow({ backend });
      const workflow = client.defineWorkflow({ name: 'ship-it' }, async ({ input, step, run }) => {
        const analysis = await step.run({ name: 'analyse' }, () => `export for ${input.ticket}`);
        for (let round = 1, note = ''; ; round++) {
          const { csv } = await step.run({ name: `implement-${round}` }, () => ({ csv: analysis + note }));
          if (!(await step.run({ name: `test-${round}` }, () => csv !== ''))) continue;
          const { data: answer } = await step.waitForSignal({ name: `approve-${round}`, signal: run.id });
          if (answer.approved) return { csv, deployed: await step.run({ name: 'deploy' }, () => true) };
          ({ note } = answer);
        }
      });
      const worker = client.newWorker();
      return async () => {
        const { id } = (await workflow.run({ ticket: 'T-1' })).workflowRun;
        let run = await drive(worker, id);
        for (const data of [{ approved: false, note: ' with a header' }, { approved: true }]) {
          await client.sendSignal({ signal: id, data });
          run = await drive(worker, id);
        }
        assert.deepEqual(run.output, { csv: 'export for T-1 with a header', deployed: true });
      };
    },
  };
}
