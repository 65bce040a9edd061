import { createTemporalEngine } from '../../../runtime/stores/temporal/index.js';
import { LIMITS } from '../../../runtime/stores/temporal/store.js';
import { conformance } from '../conformance/index.js';
import { freshQueue, serverForThisFile } from './server.js';

const address = await serverForThisFile();

conformance({
  valueBytes: LIMITS.valueBytes,
  async createStore() {
    const taskQueue = freshQueue();
    return { open: (options) => createTemporalEngine({ ...options, address, taskQueue }) };
  },
});
