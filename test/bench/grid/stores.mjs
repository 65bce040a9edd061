// A store's `start` gives a server, whose `place` is an empty database on it: the options for an engine, the flags for
// a command, and where `remand serve` finds its tokens when it runs in that folder.
// Slower stores get fewer trials to warm up with, fewer calls in a lookup, and fewer starts at once while they fill.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { hasPostgres, startServer as startPostgres } from '../../runtime/postgres/cluster.mjs';
import { hasServer, startServer as startTemporal } from '../temporal-server.mjs';

const unique = () => `grid_${randomUUID().slice(0, 8)}`;

export const STORES = {
  sqlite: {
    warmUps: 3,
    lookups: 50,
    startsAtOnce: 200,
    start: () => ({
      place(folder) {
        const db = join(folder, 'runs.db');
        return { options: { db }, flags: ['--db', db], tokens: join(folder, 'runs.inbox.db') };
      },
    }),
  },

  postgres: {
    warmUps: 2,
    lookups: 50,
    startsAtOnce: 200,
    missing: () => !hasPostgres() && 'the Postgres server is not installed',
    async start() {
      const { url, stop } = await startPostgres();
      return {
        stop,
        place() {
          const schema = unique();
          const db = `${url}?remand_schema=${schema}`;
          return { options: { url, schema }, flags: ['--db', db], tokens: db };
        },
      };
    },
  },

  temporal: {
    warmUps: 1,
    lookups: 3,
    startsAtOnce: 10,
    sizeOf: (feature) => feature.sizeOnTemporal ?? feature.size / 10,
    missing: () => !hasServer() && 'the Temporal CLI, "temporal", is not on PATH',
    async start(root) {
      const { address, stop } = await startTemporal(join(root, 'temporal.db'));
      return {
        stop,
        place(folder) {
          const taskQueue = unique();
          return {
            options: { address, taskQueue },
            flags: ['--temporal', address, '--task-queue', taskQueue],
            tokens: join(folder, '.remand/runs.inbox.db'),
          };
        },
      };
    },
  },
};
