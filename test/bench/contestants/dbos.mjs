import assert from 'node:assert/strict';
import { DBOS } from '@dbos-inc/dbos-sdk';

const step = (name, work) => DBOS.runStep(async () => work(), { name });

const chain = DBOS.registerWorkflow(
  async (length) => {
    let ran = 0;
    for (let index = 0; index < length; index++) await step(`s${index}`, () => void ran++);
    return ran;
  },
  { name: 'chain' },
);

/** A person is asked with an event and answers with a message. */
const shipIt = DBOS.registerWorkflow(
  async (ticket) => {
    const analysis = await step('analyse', () => `export for ${ticket}`);
    for (let round = 1, note = ''; ; round++) {
      const csv = await step('implement', () => analysis + note);
      if (!(await step('test', () => csv !== ''))) continue;
      await DBOS.setEvent(`request-${round}`, { csv });
      const answer = await DBOS.recv(`answer-${round}`);
      if (answer.approved) return { csv, deployed: await step('deploy', () => true) };
      ({ note } = answer);
    }
  },
  { name: 'ship-it' },
);

export async function open({ url, schema }) {
  const database = { systemDatabaseUrl: url, systemDatabaseSchemaName: schema };
  DBOS.setConfig({ name: 'bench', ...database, runAdminServer: false, logLevel: 'error' });
  await DBOS.launch();
  return {
    close: () => DBOS.shutdown(),

    chain: (length) => async () => assert.equal(await chain(length), length),

    shipIt: () => async () => {
      const handle = await DBOS.startWorkflow(shipIt)('T-1');
      for (const [index, answer] of [{ approved: false, note: ' with a header' }, { approved: true }].entries()) {
        await DBOS.getEvent(handle.workflowID, `request-${index + 1}`);
        await DBOS.send(handle.workflowID, answer, `answer-${index + 1}`);
      }
      assert.deepEqual(await handle.getResult(), { csv: 'export for T-1 with a header', deployed: true });
    },
  };
}
