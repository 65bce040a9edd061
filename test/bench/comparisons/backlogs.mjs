// What a full database costs.
import { join } from 'node:path';
import { startServer as startPostgres } from '../../runtime/postgres/cluster.mjs';
import { nodeWithPeak, ratios, sampler } from '../measure.mjs';
import { CLI, SHIP_IT, writeProject } from '../projects.mjs';

/** `storeOf` names the database for so many runs. */
function backlogs(folder, storeOf) {
  const sample = sampler(writeProject(folder, SHIP_IT));
  const backlog = (runs) => {
    sample('remand', 'pause', { ...storeOf(runs), runs })();
    return sample('remand', 'backlog', storeOf(runs));
  };
  return {
    contestants: { '1,000': backlog(1000), '100,000': backlog(100_000) },
    targets: (medians) =>
      Object.keys(medians['1,000']).map((unit) => ratios(medians, unit, '100,000')('1,000', { most: 2 })),
  };
}

export const BACKLOGS = {
  paused: (folder) => ({
    title: 'a database of 100,000 paused runs against one of 1,000',
    ...backlogs(folder, (runs) => ({ db: join(folder, `${runs}.db`) })),
  }),

  async 'postgres-paused'(folder) {
    const { url, stop } = await startPostgres();
    try {
      const title = 'on Postgres, 100,000 paused runs against 1,000';
      return { title, ...backlogs(folder, (runs) => ({ url, schema: `paused_${runs}` })), stop };
    } catch (thrown) {
      await stop();
      throw thrown;
    }
  },

  audit(folder) {
    const project = writeProject(folder, SHIP_IT);
    const formats = ['jsonl', 'csv'];
    const contestants = {};
    for (const runs of [10_000, 100_000]) {
      const db = join(folder, `${runs}.db`);
      sampler(project)('remand', 'pause', { db, runs })();
      for (const format of formats) {
        contestants[`${runs.toLocaleString('en')} as ${format}`] = () => {
          // Without a limit, V8 lets garbage pile up for longer in a longer process. With it, a leak is a crash.
          const flags = ['--max-old-space-size=64', '--max-semi-space-size=4'];
          const words = [...flags, CLI, 'audit', '--db', db, '--format', format];
          const { milliseconds, stdout, MB } = nodeWithPeak(words, project);
          if (stdout.match(/,run,|"type":"run"/g).length !== runs) throw new Error('the export lacks some runs');
          return { 'runs/s': runs / (milliseconds / 1000), MB };
        };
      }
    }
    return {
      title: 'an export of 100,000 paused runs into a pipe, with a heap of 64 MB, against one of 10,000',
      contestants,
      targets: (medians) =>
        formats.map((format) => ratios(medians, 'MB', `100,000 as ${format}`)(`10,000 as ${format}`, { most: 1.25 })),
    };
  },
};
