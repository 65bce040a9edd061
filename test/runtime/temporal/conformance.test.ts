import { afterAll } from 'vitest';
import { createTemporalEngine } from '../../../runtime/temporal/index.js';
import { VALUE_BYTES } from '../../../runtime/temporal/sizes.js';
import { conformance } from '../conformance/index.js';
import { freshQueue, startServer } from './server.js';

const { address, stop } = await startServer();
afterAll(() => stop());

conformance({
  valueBytes: VALUE_BYTES,
  async createStore() {
    const taskQueue = freshQueue();
    return { open: (options) => createTemporalEngine({ ...options, address, taskQueue }) };
  },
});
