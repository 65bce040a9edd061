import { randomUUID } from 'node:crypto';
import { importModule } from '../../dist/compiler/index.js';
import { createEngine } from '../../dist/runtime/index.js';

export const loadDefault = async (file) => (await importModule(file)).default;

/** An engine on Temporal, Postgres or SQLite, whichever the options name. */
export async function engineOn({ db, address, taskQueue = randomUUID(), url, schema }, workflows) {
  if (address) {
    const { createTemporalEngine } = await import('../../dist/runtime/stores/temporal/index.js');
    return createTemporalEngine({ workflows, address, taskQueue });
  }
  if (url) {
    const { createPostgresEngine } = await import('../../dist/runtime/stores/postgres/index.js');
    return createPostgresEngine({ workflows, connectionString: url, schema });
  }
  return createEngine({ workflows, db });
}
