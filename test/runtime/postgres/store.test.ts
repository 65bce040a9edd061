import pg from 'pg';
import { describe } from 'vitest';
import { PostgresDatabase } from '../../../runtime/stores/postgres/database.js';
import { PostgresStore } from '../../../runtime/stores/postgres/store.js';
import { storeConformance } from '../store-conformance/index.js';
import { freshUrl, urls } from './server.js';

describe.each(Object.keys(urls))('%s', (route) =>
  storeConformance({
    prunes: true,
    async createStore() {
      const connectionString = freshUrl(urls[route]);
      return { open: () => PostgresStore.open(new PostgresDatabase({ connectionString }, pg)) };
    },
  }),
);
