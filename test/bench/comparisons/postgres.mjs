// Runs on Postgres, against DBOS and against raw commits.
import { startServer as startPostgres } from '../../runtime/postgres/cluster.mjs';
import { ratios, sampler } from '../measure.mjs';
import { chain, SHIP_IT, writeProject } from '../projects.mjs';

/** Remand, DBOS and the floor share one server with its default durability. Each sample has a schema of its own. */
async function onPostgres(folder, files, work, options, unit, least) {
  const sample = sampler(writeProject(folder, files));
  const { url, stop } = await startPostgres();
  const settings = { ...options, url };
  return {
    contestants: {
      Remand: sample('remand', work, settings),
      DBOS: sample('dbos', work, settings),
      Postgres: sample('postgres', 'commits', { url }),
    },
    targets: (medians) => [ratios(medians, unit, 'Remand')('DBOS', { least })],
    stop,
  };
}

export const POSTGRES = {
  'postgres-chain': async (folder) => ({
    title: 'on Postgres, runs, one after another, of 100 durable steps that do nothing',
    ...(await onPostgres(folder, chain(100), 'chain', { length: 100 }, 'steps/s', 3)),
  }),

  'postgres-together': async (folder) => ({
    title: 'on Postgres, 50 runs of 100 steps at once',
    ...(await onPostgres(folder, chain(100), 'chain', { length: 100, together: 50 }, 'steps/s', 5)),
  }),

  'postgres-ship-it': async (folder) => ({
    title: 'on Postgres: start, a no, a yes; one run after another',
    ...(await onPostgres(folder, SHIP_IT, 'shipIt', {}, 'cycles/s', 4)),
  }),
};
