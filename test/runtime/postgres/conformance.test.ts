import { describe } from 'vitest';
import { LIMITS } from '../../../runtime/index.js';
import { createPostgresEngine } from '../../../runtime/stores/postgres/index.js';
import { conformance } from '../conformance/index.js';
import { freshUrl, urls } from './server.js';

describe.each(Object.keys(urls))('%s', (route) =>
  conformance({
    prunes: true,
    valueBytes: LIMITS.valueBytes,
    async createStore() {
      const connectionString = freshUrl(urls[route]);
      return { open: (options) => createPostgresEngine({ ...options, connectionString }) };
    },
  }),
);
