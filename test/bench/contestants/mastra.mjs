import assert from 'node:assert/strict';
import { createClient } from '@libsql/client';
import { Mastra } from '@mastra/core/mastra';
import { createStep, createWorkflow } from '@mastra/core/workflows';
import { LibSQLStore } from '@mastra/libsql';
import { z } from 'zod';

const anything = { inputSchema: z.looseObject({}), outputSchema: z.looseObject({}) };
const step = (id, execute) => createStep({ id, ...anything, execute });

export async function open({ db, full }) {
  // Mastra has no setting for durability, so FULL is set on a client of our own once Mastra has set NORMAL.
  const client = full ? createClient({ url: `file:${db}` }) : undefined;
  const storage = new LibSQLStore({ id: 'bench', ...(client ? { client } : { url: `file:${db}` }) });
  await storage.init();
  await client?.execute('PRAGMA synchronous = FULL');
  const register = (workflow) =>
    new Mastra({ workflows: { workflow: workflow.commit() }, storage, logger: false }).getWorkflow('workflow');
  let isOpen = true;
  return {
    async close() {
      if (!isOpen) return;
      isOpen = false;
      if (client) assert.equal((await client.execute('PRAGMA synchronous')).rows[0].synchronous, 2);
      await storage.close();
    },

    chain(length) {
      let ran = 0;
      const builder = createWorkflow({ id: `chain${length}`, ...anything });
      for (let index = 0; index < length; index++) {
        builder.then(
          step(`s${index}`, async () => {
            ran++;
            return {};
          }),
        );
      }
      const workflow = register(builder);
      return async () => {
        ran = 0;
        const { status } = await (await workflow.createRun()).start({ inputData: {} });
        assert.deepEqual([status, ran], ['success', length]);
      };
    },

    list(length) {
      const list = Array.from({ length }, (_, index) => index);
      const [number, numbers] = [z.number(), z.array(z.number())];
      const double = createStep({
        id: 'double',
        inputSchema: number,
        outputSchema: number,
        execute: async ({ inputData }) => inputData * 2,
      });
      const builder = createWorkflow({ id: `list${length}`, inputSchema: numbers, outputSchema: numbers });
      const workflow = register(builder.foreach(double, { concurrency: length }));
      return async () => {
        const { result } = await (await workflow.createRun()).start({ inputData: list });
        assert.deepEqual([result.length, result.at(-1)], [length, 2 * (length - 1)]);
      };
    },

    shipIt() {
      const round = createWorkflow({ id: 'round', ...anything })
        .then(
          step('implement', async ({ inputData }) => ({
            ...inputData,
            csv: inputData.analysis + (inputData.note ?? ''),
          })),
        )
        .then(step('test', async ({ inputData }) => ({ ...inputData, tested: inputData.csv !== '' })))
        .then(
          step('approve', async ({ inputData, resumeData, suspend }) =>
            resumeData ? { ...inputData, ...resumeData } : suspend({}),
          ),
        )
        .commit();
      const workflow = register(
        createWorkflow({ id: 'ship-it', ...anything })
          .then(step('analyse', async ({ inputData }) => ({ analysis: `export for ${inputData.ticket}` })))
          .dountil(round, async ({ inputData }) => inputData.approved)
          .then(step('deploy', async ({ inputData }) => ({ csv: inputData.csv }))),
      );
      return async () => {
        const run = await workflow.createRun();
        await run.start({ inputData: { ticket: 'T-1' } });
        await run.resume({ resumeData: { approved: false, note: ' with a header' } });
        const { status, result } = await run.resume({ resumeData: { approved: true } });
        assert.deepEqual([status, result.csv], ['success', 'export for T-1 with a header']);
      };
    },
  };
}
