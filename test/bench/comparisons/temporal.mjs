// Runs on Temporal, against workflows written for it by hand.
import { join } from 'node:path';
import { ratios, sampler } from '../measure.mjs';
import { chain, SHIP_IT, writeProject } from '../projects.mjs';
import { startServer } from '../temporal-server.mjs';

/** Both contestants share one development server, which keeps its data in a file. */
async function onTemporal(folder, files, work, options) {
  const sample = sampler(writeProject(folder, files));
  const { address, stop } = await startServer(join(folder, 'temporal.db'));
  const settings = { ...options, address, phaseMs: 4000 };
  return {
    contestants: { Remand: sample('remand', work, settings), 'hand-written': sample('temporal', work, settings) },
    stop,
  };
}

export const TEMPORAL = {
  'temporal-chain': async (folder) => ({
    title: 'on Temporal, runs of 50 steps that do nothing, against a workflow of 50 activities',
    ...(await onTemporal(folder, chain(50), 'chain', { length: 50, warmUpLength: 50 })),
    targets: (medians) => [ratios(medians, 'steps/s', 'Remand')('hand-written', { least: 2 })],
  }),

  'temporal-ship-it': async (folder) => ({
    title: 'on Temporal: start, a no, a yes, against a workflow of activities and updates',
    ...(await onTemporal(folder, SHIP_IT, 'shipIt')),
    targets: (medians) => [ratios(medians, 'cycles/s', 'Remand')('hand-written', { least: 1 })],
  }),
};
